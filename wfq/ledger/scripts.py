"""The Lua scripts in `lua/`, each joined with the shared parts that it names by `--@use`.

Redis builds every function of a script anew at each call, which can cost more than the script's
own work. So the functions that a script cannot reach are left out.
"""

import hashlib
import re
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from wfq.model.config import Config

FORMAT = 2  # of everything in Redis; docs/internals.md lays it out

# With any flags, a Redis that takes no writes refuses a script before it starts. With this one,
# `maxmemory` refuses none, and admission is what holds memory down.
FLAGS = "#!lua flags=allow-oom"
_FOLDER = Path(__file__).with_name("lua")
_USE = re.compile(r"^--@use (\w+)$", re.MULTILINE)
_COMMENT = re.compile(r"^ *--.*\n", re.MULTILINE)
_STATEMENT = re.compile(r"^(?=\w)(?!end\b)", re.MULTILINE)  # at the top level, by its indentation
_FUNCTION = re.compile(r"local function (\w+)|function operations\.(\w+)")


class Script(NamedTuple):
    source: str
    sha: str


def numeric_settings(config: Config) -> dict[str, int]:
    """The configuration as the scripts read it, such as `periods.attempt_lease`."""
    tables = {"periods": config.periods, "retention": config.retention, "ceilings": config.ceilings}
    limits = config.limits.items()
    return {
        "schedules.max_waiting": config.schedules.max_waiting,
        "schedules.run_on_resume": config.schedules.run_on_resume,
        **{
            f"limits.{name}.concurrency": each.concurrency
            for name, each in limits
            if each.concurrency
        },
        **{f"limits.{name}.gap_us": round(each.gap * 1e6) for name, each in limits if each.rate},
    } | {
        f"{name}.{key}": value
        for name, table in tables.items()
        for key, value in asdict(table).items()  # type: ignore[call-overload]
    }


@cache
def load(name: str, operations: frozenset[str] | None = None) -> Script:
    """`operations` are those of its `operations` table that will be called, if not all are."""
    source = f"{FLAGS}\n{_reachable(joined(name), operations)}"
    return Script(source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest())


def joined(name: str) -> str:
    parts: dict[str, str] = {}

    def add(path: str) -> None:
        text = (_FOLDER / f"{path}.lua").read_text(encoding="utf-8")
        for used in _USE.findall(text):
            add(f"shared/{used}")
        parts.setdefault(path, text)

    add("shared/prelude")
    add(name)
    defaults = ", ".join(f"['{key}'] = {n}" for key, n in numeric_settings(Config()).items())
    constants = f"local FORMAT, DEFAULTS = {FORMAT}, {{ {defaults} }}"
    return "\n".join([constants, *parts.values()])


def _reachable(source: str, operations: frozenset[str] | None) -> str:
    """One pass from the end is enough, since Lua sees a local function only from there on."""
    kept: list[str] = []
    words: set[str] = set()
    for statement in reversed(_STATEMENT.split(_COMMENT.sub("", source))):
        local, operation = found.groups() if (found := _FUNCTION.match(statement)) else ("", "")
        if local and local not in words:
            continue
        if operation and operations is not None and operation not in operations:
            continue
        kept.append(statement)
        words.update(re.findall(r"(?<![\w'])\w+", statement))
    return "".join(reversed(kept))
