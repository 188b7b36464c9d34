"""Takes in the runs that a fleet did not make or has lost, so that no key is used again."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from wfq.ledger import jsonl
from wfq.ledger.claims import Claim
from wfq.ledger.foreign_lines import tidied
from wfq.ledger.renames import Rename, current_name
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.times import parse_instant

_PAGE = 200
_PAGE_CHARACTERS = 1 << 21
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(frozen=True, slots=True)
class Offer:
    """A run as `take_in_runs.lua` reads it."""

    id: str
    workflow: str
    key: str
    keep_key: bool
    at: int
    ended: int = 0
    line: str = ""
    retry_of: str = ""


class Fate(NamedTuple):
    run: Offer
    key: str  # restored, present, expired or reused
    line: str  # restored, present, expired or live
    other_run: str  # that reused the key


def take_in_lines(store: Store, path: Path, renames: Sequence[Rename], *, keep: bool) -> None:
    """Take in the file's keys and, to `keep` them, its lines. It resumes where it last stopped."""
    if not path.exists():
        return
    bookmarks, inode = store.key("taken-in-files"), path.stat().st_ino
    name = bytes(path.resolve())
    read_inode, offset = map(int, (store.call("HGET", bookmarks, name) or b"0 0").split())
    offset = offset if read_inode == inode else 0

    def runs() -> Iterator[Offer]:
        nonlocal offset
        for line, end in jsonl.read_from(path, offset):
            offset = end
            yield offer_of(line, renames, with_line=keep)

    for _ in send(store, runs()):
        pass
    store.call("HSET", bookmarks, name, f"{inode} {offset}")


def take_in_claims(store: Store, claims: Iterable[Claim], renames: Sequence[Rename]) -> None:
    offers = (
        Offer(c.run_id, current_name(renames, c.workflow, c.at), c.occurrence_key, c.lasts, c.at)
        for c in claims
    )
    for _ in send(store, offers):
        pass


def offer_of(line: LedgerLine, renames: Sequence[Rename], *, with_line: bool) -> Offer:
    began, ended = parse_instant(line["started_at"]), parse_instant(line["finished_at"])
    claim = Claim(
        line["workflow"], line["occurrence_key"], line["run_id"], began, 0, line["trigger"]
    )
    name = current_name(renames, claim.workflow, began)
    text = _encode(tidied(line)) if with_line else ""
    which = (claim.run_id, name, claim.occurrence_key)
    return Offer(*which, claim.lasts, began, ended, text, line.get("retry_of", ""))


def send(store: Store, runs: Iterable[Offer], **options: int) -> Iterator[Fate]:
    """The options are `dry_run`, and `keys` and `ledger` in place of the fleet's own periods."""
    for page in _pages(runs):
        rows = [{name: getattr(run, name) for name in Offer.__slots__} for run in page]
        text = json.dumps(rows, ensure_ascii=False).encode(errors="replace")
        for run, fate in zip(
            page, store.run("take_in_runs", text, json.dumps(options)), strict=True
        ):
            yield Fate(run, *(word.decode() for word in fate))


def _pages(runs: Iterable[Offer]) -> Iterator[list[Offer]]:
    page, size = [], 0
    for run in runs:
        page.append(run)
        size += len(run.line)
        if len(page) == _PAGE or size > _PAGE_CHARACTERS:
            yield page
            page, size = [], 0
    if page:
        yield page
