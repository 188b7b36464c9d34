"""Takes in the runs that a home made without this fleet, so that their keys are not used again."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from wfq.ledger import jsonl
from wfq.ledger.claims import Claim
from wfq.ledger.renames import Rename, current_name
from wfq.ledger.store import Store
from wfq.model.times import parse_instant

_PAGE = 500


def take_in_lines(store: Store, path: Path, renames: Sequence[Rename], *, keep: bool) -> None:
    """Take in the file's keys and, to `keep` them, its lines. It resumes where it last stopped."""
    if not path.exists():
        return
    bookmarks, file = store.key("taken-in-files"), f"{path.resolve()} {path.stat().st_ino}"
    offset = int(store.call("HGET", bookmarks, file) or 0)

    def runs() -> Iterator[dict[str, object]]:
        nonlocal offset
        for line, end in jsonl.read_from(path, offset):
            offset = end
            at = parse_instant(line["started_at"])
            claim = Claim(line["workflow"], line["occurrence_key"], line["run_id"], at)
            yield _run(claim, renames) | ({"line": json.dumps(line)} if keep else {})

    _send(store, runs())
    store.call("HSET", bookmarks, file, offset)


def take_in_claims(store: Store, claims: Iterable[Claim], renames: Sequence[Rename]) -> None:
    _send(store, (_run(claim, renames) for claim in claims))


def _run(claim: Claim, renames: Sequence[Rename]) -> dict[str, object]:
    return {
        "id": claim.run_id,
        "workflow": current_name(renames, claim.workflow, claim.at),
        "key": claim.occurrence_key,
        "keep_key": claim.occurrence_key.startswith("once:"),
        "at": claim.at,
    }


def _send(store: Store, runs: Iterator[dict[str, object]]) -> None:
    while page := list(islice(runs, _PAGE)):
        store.run("take_in_runs", json.dumps(page, ensure_ascii=False).encode(errors="replace"))
