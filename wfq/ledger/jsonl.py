"""Reading `runs.jsonl`, a line at a time. It takes no lock, and the file may change meanwhile."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from wfq.model.effects import LedgerLine
from wfq.model.errors import UnknownRun
from wfq.model.times import parse_instant

_BLOCK = 1 << 18
_ABSENT = dict.fromkeys(n for n in LedgerLine.__annotations__ if n in LedgerLine.__required_keys__)


def decode(text: bytes, *, whole: bool = True) -> LedgerLine:
    """Raises ValueError with the cause. Other tools write this format too, and leave fields out.

    A line that is not `whole` says no more than which run used which key.
    """
    try:
        line = json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("it is not whole JSON") from None
    if not isinstance(line, dict):
        raise ValueError("it is not a JSON object")
    times = ("started_at", "finished_at") * whole
    for name in ("run_id", "workflow", "occurrence_key", *("status",) * whole, *times):
        if not (isinstance(line.get(name), str) and line[name]):
            raise ValueError(f"it has no {name}")
    if line["workflow"].split() != [line["workflow"]]:
        raise ValueError("its workflow is not a name")
    for name in times:
        try:
            parse_instant(line[name])
        except ValueError:
            raise ValueError(f"its {name} is not an ISO time with an offset") from None
    if not isinstance(line.get("retry_of", ""), str):
        del line["retry_of"]
    steps = line["steps"] if isinstance(line.get("steps"), dict) else {}
    return cast(LedgerLine, _ABSENT | line | {"steps": steps})


def parse(text: bytes, *, whole: bool = True) -> LedgerLine | None:
    try:
        return decode(text, whole=whole)
    except ValueError:
        return None


def read_newest_first(path: Path, since: int = 0) -> Iterator[LedgerLine]:
    """The ledger lines after this offset, passing over any text that is not one."""
    if path.exists():
        with path.open("rb") as file:
            yield from filter(None, map(parse, backwards(file.fileno(), since)))


def read_from(path: Path, offset: int) -> Iterator[tuple[LedgerLine, int]]:
    """The whole lines from this offset on, each with the offset after it."""
    with path.open("rb") as file:
        offset = file.seek(offset if offset <= path.stat().st_size else 0)
        for text in file:
            offset += len(text)
            if line := parse(text):
                yield line, offset


def find(path: Path, prefix: str) -> LedgerLine:
    """The line of the one run whose id starts with this prefix: its last, if it ended twice."""
    start, found = prefix.strip().lower(), {}
    needle = json.dumps(start)[:-1].encode()
    if path.exists():
        with path.open("rb") as file:
            for line in (parse(text) for text in file if needle in text):
                if line and line["run_id"].startswith(start):
                    found[line["run_id"]] = line
                    if len(found) > 1:
                        break
    if len(found) != 1:
        which = "more than one run" if found else "no run"
        cause = f"{path} has {which} whose id starts with {prefix!r}, and no fleet is up."
        raise UnknownRun(f"{cause} `wfq runs` lists the ids.")
    return found.popitem()[1]


def backwards(descriptor: int, since: int = 0) -> Iterator[bytes]:
    """The texts between newlines, last first. The first is empty if the file ends as it should."""
    end, pieces = os.fstat(descriptor).st_size, []
    while end > since:
        start = max(since, end - _BLOCK)
        *earlier, last = os.pread(descriptor, end - start, start).split(b"\n")
        pieces.append(last)
        for text in reversed(earlier):
            yield b"".join(reversed(pieces))
            pieces = [text]
        end = start
    yield b"".join(reversed(pieces))
