"""From a claim to a job: its bundle, the checks that may refuse it, and what its step is given."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from wfq.ledger import runs
from wfq.ledger.attempts import Claim
from wfq.ledger.bundles import Bundles
from wfq.ledger.outages import Result, persist
from wfq.ledger.store import Store
from wfq.model.errors import FleetUnavailable, WfqError
from wfq.model.instances import Instance, whole_of
from wfq.model.outcome import Outcome
from wfq.model.plan import Plan
from wfq.model.runs import AttemptId, StepState
from wfq.steps.job import Job
from wfq.steps.provisions import Provisions
from wfq.steps.shared_files import check_files
from wfq.tasks.artifacts import worker_shelf
from wfq.tasks.budget import FleetBudget
from wfq.tasks.disk import BundleCache, Scratch
from wfq.tasks.grants import refusal_of
from wfq.tasks.key_values import fleet_key_values
from wfq.tasks.trust import Trust, Untrusted


class Jobs:
    """Each call waits out an outage of Redis, and raises FleetUnavailable once `ending` is set."""

    def __init__(
        self,
        store: Store,
        worker: str,
        cache: Path,
        scratch: Scratch,
        trust: Trust,
        ending: threading.Event,
    ) -> None:
        self._store = store
        self._worker = worker
        self._bundles = Bundles(store)
        self._cache = BundleCache(self._bundles, cache)
        self._scratch = scratch
        self._trust = trust
        self._ending = ending

    def prepare(
        self, attempt: AttemptId, claim: Claim, claimed: float
    ) -> tuple[Plan | None, Job | Outcome]:
        """The plan, if it could be read, and the job or the outcome of an attempt with none."""
        store, trust = self._store, self._trust
        plan: Plan | None = None

        def unpack() -> tuple[Plan, Path]:
            nonlocal plan
            trust.check(claim.bundle)
            plan = self._bundles.manifest(claim.bundle).plan
            return plan, self._cache.root(claim.bundle)

        try:
            plan, root = self._persist(unpack)
        except FleetUnavailable:
            raise
        except Untrusted as refusal:
            return plan, Outcome("failed", error=str(refusal))
        except (WfqError, OSError) as error:
            cause = f"worker {self._worker} could not unpack the bundle: {error}"
            return plan, Outcome("failed", error=cause)

        if (step := plan.steps.get(claim.step)) is None:
            return plan, Outcome("failed", error=f"its bundle has no step {claim.step!r}")
        if refused := self._persist(partial(refusal_of, store, trust, plan, step)):
            return plan, refused
        own = Instance.parse(attempt.instance)
        job = Job(
            run_id=attempt.run,
            workflow=plan.name,
            occurrence_key=claim.occurrence_key,
            step=step,
            index=own.item,
            iteration=own.iteration,
            attempt=attempt.number,
            idempotency_key=claim.idempotency_key,
            worker=self._worker,
            input=claim.input,
            root=root,
            folder=plan.definition_path.rpartition("/")[0] or ".",
            workdir=self._scratch.of(attempt.run),
            secrets=plan.secrets,
            deadline=claimed + step.timeout_ms / 1000,
            trigger=claim.trigger,
            instance=attempt.instance,
            fan_out=plan.steps[whole_of(step.id)].for_each,
            shelf=lambda: self._persist(partial(worker_shelf, store, trust, attempt.run)),
            provisions=Provisions(
                lambda: self._persist(trust.config),
                fleet_key_values(store, plan),
                FleetBudget(store, self._bundles, attempt.run, self._ending),
            ),
        )
        return plan, check_files(plan, job, partial(self._states, attempt.run)) or job

    def _states(self, run_id: str) -> list[StepState]:
        """Less those that other workers made."""
        stored = self._persist(partial(runs.read, self._store, run_id))
        states = stored.state.steps.values() if stored else ()
        return [s for s in states if s.reused_from or s.worker == self._worker]

    def _persist(self, call: Callable[[], Result]) -> Result:
        return persist(call, self._ending, quiet=True)
