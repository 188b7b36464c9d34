"""What a slot does with a hint: claim, execute, report. It decides nothing."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from wfq.ledger import attempts
from wfq.ledger.attempts import Claim
from wfq.ledger.members import Member
from wfq.ledger.outages import Result, persist
from wfq.ledger.seats import Taken, now
from wfq.ledger.store import Store
from wfq.model.errors import WfqError
from wfq.model.outcome import Outcome
from wfq.model.runs import AttemptId
from wfq.steps.executors import Executors
from wfq.steps.job import Cancel
from wfq.tasks.attempt_log import AttemptLog
from wfq.tasks.awake import Awake
from wfq.tasks.disk import Scratch
from wfq.tasks.jobs import Jobs
from wfq.tasks.leases import Leases
from wfq.tasks.log_sender import LogSender
from wfq.tasks.trust import Trust

log = logging.getLogger(__name__)
successes = logging.getLogger("wfq.successes")  # A log for people leaves these out.

_SIGNAL_SPREAD_SECONDS = 0.5

Report = Callable[[str, str, Outcome], str]  # an attempt, its token and its outcome, to a verdict


@dataclass(slots=True)
class _Held:
    attempt: AttemptId
    claim: Claim
    asked: tuple[float, float]  # when the claim was sent, by the monotonic and the wall clock
    claimed: float
    cancel: Cancel
    stderr: AttemptLog
    workflow: str | None = None  # known once the bundle has been read


class Slots:
    """Shared by all of a worker's slot threads."""

    def __init__(
        self,
        store: Store,
        worker: Member,
        executors: Executors,
        cache: Path,
        scratch: Scratch,
        trust: Trust,
    ) -> None:
        self.leases = Leases(store, worker)
        self.draining = threading.Event()
        self._store = store
        self._worker = worker
        self._executors = executors
        self._jobs = Jobs(store, worker.name, cache, scratch, trust, self.leases.dropping)
        self._awake = Awake()
        self._logs = LogSender(store, worker.name)
        threading.Thread(target=self._logs.serve, args=(self.leases.dropping,), daemon=True).start()

    def perform(self, attempt: str) -> Outcome | None:
        """None if the attempt was not there to be claimed."""
        token, asked = secrets.token_hex(16), now()
        try:
            claim = self._persist(lambda: attempts.claim(self._store, attempt, token, self._worker))
        except WfqError:
            raise
        except Exception as error:
            return _fault(attempt, error)
        if claim is None:
            return None
        report = partial(attempts.report, self._store)
        return self.run(Taken(attempt, token, claim, asked), report, lambda label: None)

    def run(self, taken: Taken, report: Report, began: Callable[[str], object]) -> Outcome:
        """`began` is told the step's label, as a hint would have it."""
        cancel = self.leases.hold(taken.attempt, taken.token)
        try:
            return self._run(taken, cancel, report, began)
        except WfqError:
            raise
        except Exception as error:
            return _fault(taken.attempt, error)
        finally:
            self.leases.release(taken.token)

    def _run(
        self, taken: Taken, cancel: Cancel, report: Report, began: Callable[[str], object]
    ) -> Outcome:
        attempt, token, claim, asked = taken
        ids = AttemptId.parse(attempt)
        with self._awake.held(), self._logs.sending(ids) as stderr:
            held = _Held(ids, claim, asked, time.monotonic(), cancel, stderr)
            outcome = self._execute(held, began)
            seconds = time.monotonic() - held.claimed

            def finish() -> str:
                self._logs.finish(stderr)
                return report(attempt, token, outcome)

            verdict = self._persist(finish)
        self._log_end(held, outcome, seconds, verdict)
        return outcome

    def _log_end(self, held: _Held, outcome: Outcome, seconds: float, verdict: str) -> None:
        attempt, status = held.attempt, outcome.status
        logger = successes if (status, verdict) == ("succeeded", "recorded") else log
        if not logger.isEnabledFor(logging.INFO):
            return
        about = {
            "workflow": held.workflow,
            "run_id": attempt.run,
            "step": attempt.instance,
            "attempt": attempt.number,
            "worker": self._worker.name,
            "status": status,
            "duration_ms": round(seconds * 1000),
            "report": verdict,
        }
        cause = f": {outcome.error}" if outcome.error else ""
        logger.info("Attempt %s %s%s (report %s)", attempt, status, cause, verdict, extra=about)

    def _execute(self, held: _Held, began: Callable[[str], object]) -> Outcome:
        plan, job = self._jobs.prepare(held.attempt, held.claim, held.claimed)
        held.workflow = plan.name if plan else None
        began(f"{held.workflow or '?'}/{held.claim.step}")
        if isinstance(job, Outcome):
            return job
        # Last, since all before it may have waited for Redis. Both clocks count, since the
        # monotonic one stands still while a Mac sleeps.
        age = max(time.monotonic() - held.asked[0], time.time() - held.asked[1])
        if age > held.claim.lease_ms / 3000:
            self._persist(self.leases.renew)
        if held.cancel.is_set():
            return Outcome("dropped")

        quiet = plan and plan.confidential
        outcome = self._executors.run(job, held.cancel, None if quiet else held.stderr.write)
        if self._ended_by_shutdown(outcome):
            outcome = Outcome("dropped", error=f"worker {job.worker} shut down while it ran")
        return replace(outcome, stderr="") if quiet else outcome

    def _ended_by_shutdown(self, outcome: Outcome) -> bool:
        """A machine that shuts down signals every process, and the worker may be the last."""
        if outcome.signalled:
            return self.draining.wait(_SIGNAL_SPREAD_SECONDS)
        return outcome.status == "dropped" and self.leases.dropping.is_set()

    def _persist(self, call: Callable[[], Result]) -> Result:
        return persist(call, self.leases.dropping, quiet=True)


def _fault(attempt: str, error: Exception) -> Outcome:
    """Raised, its message and any value in it would go to Flower."""
    log.exception("Attempt %s met a fault in wfq itself, and is given up.", attempt)
    return Outcome("dropped", error=f"wfq raised {type(error).__name__}; see the log")
