"""A run with no fleet, seen from another process: through its claim, and then its ledger line."""

import time
from pathlib import Path

from wfq.ledger import jsonl
from wfq.ledger.claims import Claim, claims_beside, live_claims
from wfq.ledger.file_store import record_abandoned
from wfq.model.plan import Plan
from wfq.model.reports import Report, ended_report, live_report
from wfq.model.runs import Origin, Progress, RunState

_POLL_SECONDS = 0.05


def stop_request(ledger: Path, run_id: str) -> Path:
    """A file, and not a signal, since the run's process may be a host application."""
    return ledger.with_name("live") / f"{run_id}.stop"


class RunElsewhere:
    def __init__(self, ledger: Path, prefix: str) -> None:
        self._ledger = ledger
        start = prefix.strip().lower()
        live = [claim.run_id for claim in self._live() if start and claim.run_id.startswith(start)]
        record_abandoned(ledger)
        self.id = live[0] if len(live) == 1 else jsonl.find(ledger, prefix)["run_id"]

    def has_ended(self, timeout: float | None = 0) -> bool:
        give_up = time.monotonic() + (float("inf") if timeout is None else timeout)
        while self._claim():
            if time.monotonic() >= give_up:
                return False
            time.sleep(_POLL_SECONDS)
        return True

    def inspect(self, *, items: bool = False) -> Report:
        if (claim := self._claim()) is None:
            record_abandoned(self._ledger)
            return ended_report(jsonl.find(self._ledger, self.id))
        origin = Origin(claim.workflow, "", claim.occurrence_key, claim.trigger)
        run = RunState(self.id, origin, None, Progress(started_at=claim.at))
        report = live_report(Plan(claim.workflow, {}), run, lambda *_: {})
        return report | {"status": "running", "values_shown": False}

    def wait(self) -> Report:
        self.has_ended(None)
        return self.inspect()

    def stop(self) -> bool:
        if live := self._claim() is not None:
            stop_request(self._ledger, self.id).touch()
        return live

    def _claim(self) -> Claim | None:
        return next((claim for claim in self._live() if claim.run_id == self.id), None)

    def _live(self) -> list[Claim]:
        return list(live_claims(claims_beside(self._ledger)))
