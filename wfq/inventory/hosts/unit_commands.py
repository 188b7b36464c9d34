"""What a systemd service runs, put as a shell would run it."""

import re
import shlex
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from wfq.inventory.hosts.masking import masked, masked_environment
from wfq.inventory.hosts.survey import Survey
from wfq.inventory.hosts.units import Unit
from wfq.model.host_jobs import Call, Launch

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_COMMANDS = ("ExecStartPre", "ExecStart", "ExecStartPost")
_CARRIED = (*_COMMANDS, "Type", "User", "Environment", "EnvironmentFile", "WorkingDirectory")
_STREAMS = {"StandardInput": "<", "StandardOutput": ">", "StandardError": "2>"}
_WORD = re.compile(r"""(?:\\.|"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|\S)+""")
_PIECE = re.compile(r"""\\x[0-9a-fA-F]{2}|\\.|.""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "s": " ", "\\": "\\", '"': '"', "'": "'", ";": ";"}


def launch_of(survey: Survey, service: Unit, per_user: bool) -> tuple[str, Launch]:
    """With its commands as one line to read."""
    lines = [setting.value for key in _COMMANDS for setting in service.every("Service", key)]
    survey.require_room("".join(lines))
    fill = Specifiers(survey, service.name, per_user)
    scripts, calls, left_out = [], [], []
    for words in (command for line in lines for command in _commands(line)):
        prefix = words[0][: len(words[0]) - len(words[0].lstrip("-@:+!"))]
        argv = [fill(word) for word in (words[0][len(prefix) :], *words[1 + ("@" in prefix) :])]
        script = shlex.join(argv) if ":" in prefix else " ".join(map(_for_a_shell, argv))
        expands = script != shlex.join(argv)
        scripts.append(script := masked(script))
        argv = ["/bin/sh", "-c", script] if expands else shlex.split(script)
        calls.append(Call(tuple(argv), may_fail="-" in prefix))
        if set(prefix) & set("+!") and service.last("Service", "User"):
            left_out.append(f"{argv[2].split()[0] if expands else argv[0]} ran as root.")
    variables = {"PATH": _PATH}
    for setting in service.every("Service", "Environment"):
        pairs = (fill(_unquoted(word)).partition("=") for word in _WORD.findall(setting.value))
        variables |= {name: value for name, equals, value in pairs if equals}
    for setting in service.every("Service", "EnvironmentFile"):
        left_out.append(
            f"It read variables from {masked(fill(setting.value.lstrip('-')))}. Give them to the "
            "worker, and list them under the step's env."
        )
    folder = fill(service.last("Service", "WorkingDirectory").lstrip("-")) or (
        "~" if per_user else "/"
    )
    redirections = _redirections(service, fill)
    others = {
        setting.key
        for setting in service.settings
        if (setting.section == "Service" and setting.key not in (*_CARRIED, *redirections))
        or re.match("Condition|Assert|Requires$|Wants$|OnFailure|OnSuccess", setting.key)
    }
    if others:
        left_out.append(f"These settings are not carried over: {', '.join(sorted(others))}.")
    if fill.unknown:
        left_out.append(f"Write out what systemd gave for {', '.join(sorted(fill.unknown))}.")
    return "; ".join(scripts), Launch(
        calls=tuple(calls),
        folder=None if folder == "~" else masked(folder),
        redirections=masked(" ".join(redirections.values())),
        environment=masked_environment(variables),
        left_out=tuple(left_out),
    )


class Specifiers:
    """Fills in %i and its kin, and remembers those that it could not."""

    def __init__(self, survey: Survey, name: str, per_user: bool) -> None:
        stem = name.rpartition(".")[0]
        prefix, _, instance = stem.partition("@")
        self.unknown: set[str] = set()
        self._values = {"%": "%", "n": name, "N": stem, "p": prefix, "l": survey.host}
        if not stem.endswith("@"):
            self._values |= {"i": instance, "I": _unquoted(instance.replace("-", "/"))}
        if per_user:
            self._values |= {"u": survey.user, "h": str(Path.home())}
        else:
            self._values |= {"u": "root", "h": "/root", "t": "/run", "S": "/var/lib", "E": "/etc"}

    def __call__(self, text: str) -> str:
        self.unknown |= {
            f"%{key}" for key in re.findall("%([A-Za-z%])", text) if key not in self._values
        }
        return re.sub("%(.)", lambda found: self._values.get(found[1], found[0]), text)


def _commands(line: str) -> Iterator[list[str]]:
    for is_separator, words in groupby(_WORD.findall(line), lambda word: word == ";"):
        if not is_separator:
            yield list(map(_unquoted, words))


def _unquoted(word: str) -> str:
    text, quote = [], ""
    for piece in _PIECE.findall(word):
        if piece == quote or (not quote and piece in "'\""):
            quote = "" if quote else piece
        elif len(piece) == 4:
            text.append(chr(int(piece[2:], 16)))
        else:
            text.append(_ESCAPES.get(piece[1:], piece))
    return "".join(text)


def _for_a_shell(word: str) -> str:
    """systemd splits a word that is just $NAME, and fills in ${NAME} anywhere."""
    if re.fullmatch(r"\$[A-Za-z_]\w*", word):
        return word
    parts = re.split(r"(\$\$|\$\{[A-Za-z_]\w*\})", word)
    quoted = (
        shlex.quote(part) if not index % 2 else "'$'" if part == "$$" else f'"{part}"'
        for index, part in enumerate(parts)
        if part
    )
    return "".join(quoted) or "''"


def _redirections(service: Unit, fill: Specifiers) -> dict[str, str]:
    found = {}
    for key, operator in _STREAMS.items():
        how, _, path = service.last("Service", key).partition(":")
        if how in ("file", "append", "truncate"):
            found[key] = operator + ">" * (how == "append") + shlex.quote(fill(path))
    if "StandardOutput" in found and not service.last("Service", "StandardError"):
        found["StandardError"] = "2>&1"
    return found
