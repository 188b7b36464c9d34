"""The store of runs with no fleet: `runs.jsonl`, and `claims/` and `parked.sqlite` beside it."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO, cast

from wfq.ledger import claims, line_file
from wfq.ledger.claims import Claim, claims_beside
from wfq.ledger.line_file import LineFile
from wfq.ledger.parked_file import ParkedFile
from wfq.ledger.renames import current_name, path_beside, read_renames
from wfq.model.effects import LedgerLine
from wfq.model.errors import WfqError
from wfq.model.openings import Opening, closed
from wfq.model.times import format_instant, local_now, parse_instant
from wfq.model.values import dump

_ABANDONED = "The run's process ended before the run did, so what its steps did is unknown"


class FileStore:
    """Processes may share one. `path` is that of a `runs.jsonl`."""

    def __init__(self, path: str | Path) -> None:
        self.ledger = Path(path).absolute()
        self._claims = claims_beside(self.ledger)
        self._held: dict[str, tuple[str, BinaryIO]] = {}  # by run, each with its root's id
        self._parked = ParkedFile(self.ledger)

    def claim(self, run: Mapping[str, Any]) -> str | None:
        known = {name: run[name] for name in Claim.__dataclass_fields__ if name in run}
        claim = Claim(**known, at=parse_instant(run["started_at"]), pid=os.getpid())
        with _opened(self.ledger) as lines:
            first = self._first_run(lines, claim.workflow, claim.occurrence_key)
            if first is None:
                held = claims.take(self._claims, claim)
                self._held[claim.run_id] = claim.root_run_id or claim.run_id, held
                claims.sweep(self._claims)
        return first

    def record(self, run: Mapping[str, Any]) -> None:
        try:
            with _opened(self.ledger) as lines:
                # The line of a parked run may come again, from whoever takes over after a crash.
                if run["run_id"] in self._held or not lines.lines_with("run_id", run["run_id"]):
                    lines.append([dump(dict(run))])
                claims.release(self._claims, run["run_id"])
        finally:
            if held := self._held.pop(run["run_id"], None):
                held[1].close()

    def load_parked(self, run_id: str) -> Mapping[str, Any] | None:
        return self._parked.load(run_id)

    def swap_parked(
        self, run_id: str, revision: str | None, record: Mapping[str, Any] | None
    ) -> bool:
        if swapped := self._parked.swap(run_id, revision, record):
            # The run and its children now outlive this process.
            for name, (root, _) in self._held.copy().items():
                if root == run_id and (held := self._held.pop(name, None)):
                    claims.release(self._claims, name)
                    held[1].close()
        return swapped

    def due_parked(self, now: int) -> list[str]:
        return self._parked.due(now)

    def list_parked(self) -> Iterator[Mapping[str, Any]]:
        return self._parked.live()

    def _first_run(self, lines: LineFile, workflow: str, key: str) -> str | None:
        renames = read_renames(path_beside(self.ledger))
        for line in lines.lines_with("occurrence_key", key):
            if current_name(renames, line["workflow"], _began(line)) == workflow:
                return line["run_id"]
        for name in {workflow, *(rename.old for rename in renames)}:
            for claim in claims.claims_on(self._claims, name, key):
                if current_name(renames, name, claim.at) == workflow:
                    return claim.run_id
        return None


def record_abandoned(ledger: Path, before: Callable[[LedgerLine], object] | None = None) -> None:
    """Give each run whose process was killed its ledger line. `before` is told of each first."""
    folder = claims_beside(ledger)
    for claim in claims.dead_claims(folder):
        if ParkedFile(ledger).load(claim.root_run_id or claim.run_id):
            claims.release(folder, claim.run_id)
            continue
        line = _abandoned(claim)
        with _opened(ledger) as lines:
            recorded = lines.lines_with("run_id", claim.run_id)
        if before and not recorded:
            before(line)  # Without the lock, since it may start a run.
        with _opened(ledger) as lines:
            if not lines.lines_with("run_id", claim.run_id):
                lines.append([dump(line)])
            claims.release(folder, claim.run_id)


@contextmanager
def _opened(ledger: Path) -> Iterator[LineFile]:
    for path in (ledger, claims_beside(ledger)):
        if os.path.realpath(ledger.parent) != str(Path(os.path.realpath(path)).parent):
            raise WfqError(f"{path} is a link that leads out of its folder. Remove the link.")
    try:
        with line_file.locked(ledger) as lines:
            yield lines
    except OSError as error:
        place = error.filename or ledger
        raise WfqError(f"Cannot keep the ledger in {place}: {error.strerror}.") from None


def _began(line: LedgerLine) -> int:
    with suppress(ValueError):
        return parse_instant(str(line.get("started_at")))
    return 0


def _abandoned(claim: Claim) -> LedgerLine:
    known = asdict(claim) | {"started_at": format_instant(claim.at)}
    opening = cast(Opening, {name: known[name] for name in Opening.__annotations__})
    line = closed(opening, "abandoned", _ABANDONED, local_now())
    if claim.parent_run_id and claim.parent_step:
        line["parent_run_id"], line["parent_step"] = claim.parent_run_id, claim.parent_step
    return line
