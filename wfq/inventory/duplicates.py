"""The same work, scheduled on two runtimes: by its command, or else by its name."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import takewhile

from wfq.inventory.outlines import Outline
from wfq.inventory.records import Finding
from wfq.model.host_jobs import MASK, HostJob

_Mark = tuple[str, ...]

_WRAPPER = re.compile(r"(?:ba|z|da)?sh|python[0-9.]*|node|bun|env|exec|nice|nohup|\w+=.*|-.*")
_TRIVIAL = re.compile(
    r"echo|printf|true|false|sleep|date|cd|test|command|export|set|source|[\[:.]?"
)


def duplicates(workflows: Mapping[str, Outline], jobs: Iterable[HostJob]) -> Iterator[Finding]:
    """Among workflows and jobs that are all scheduled and live."""
    if not (jobs := list(jobs)):
        return
    owners: dict[_Mark, str] = {}
    for name, outline in workflows.items():
        marks = [_named(name), ("wfq", "run", name)]
        marks += [mark for argv in outline.commands for mark in _marks(argv)]
        owners |= dict.fromkeys(marks, name)
    peers: dict[tuple[str, _Mark], HostJob] = {}
    for job in jobs:
        marks = [mark for call in job.launch.calls for mark in _marks(call.argv)]
        marks.append(_named(job.name))
        seen = (peers.setdefault((job.host, mark), job) for mark in marks)
        others = [each.id for each in seen if each.runtime != job.runtime]
        if workflow := next((owners[mark] for mark in marks if mark in owners), None):
            yield _finding(workflow, job.id)
        elif others:
            yield _finding(others[0], job.id)


def _finding(one: str, other: str) -> Finding:
    message = f"{one} and {other} seem to do the same work, and both are scheduled. Turn one off."
    return Finding("possible-duplicate", "medium", one, message, other=other)


def _named(name: str) -> _Mark:
    last = re.split(r"[./]", re.sub(r"(\.timer|-[0-9a-f]{6})$", "", name))[-1]
    return "", re.sub(r"[\W_]", "", last.lower())


@lru_cache(maxsize=16_384)
def _marks(argv: tuple[str, ...]) -> list[_Mark]:
    """Each command in it, without the folders, wrappers and redirections that vary."""
    is_script = len(argv) >= 3 and argv[0].endswith("sh") and re.fullmatch(r"-l?c", argv[1])
    return [
        mark for words in (_commands(argv[2]) if is_script else [argv]) if (mark := _mark(words))
    ]


def _commands(script: str) -> list[list[str]]:
    lines = script.replace("\\\n", " ").replace("\n", "\n; ")
    lexer = shlex.shlex(lines, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word in (";", "&&", "||"):
                commands.append([])
            else:
                commands[-1].append(word)
    except ValueError:
        return [script.split()]
    return commands


def _mark(words: Sequence[str]) -> _Mark:
    plain = list(takewhile(lambda word: not re.fullmatch(r"[<>|&]+", word), words))
    if len(plain) < len(words) and plain[-1:] == ["2"]:
        plain.pop()
    while plain and _WRAPPER.fullmatch(plain[0].rpartition("/")[2]):
        plain.pop(0)
    if not plain or _TRIVIAL.fullmatch(program := plain[0].rpartition("/")[2]):
        return ()
    if program == "wfq" and "run" in plain:
        return "wfq", *plain[plain.index("run") :][:2]
    return program, *(MASK if MASK in word or "$" in word else word for word in plain[1:])
