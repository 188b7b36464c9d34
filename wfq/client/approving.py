"""Deciding a human step. A name with no item or iteration means the one that waits."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from wfq.client.approvals import parked_under
from wfq.client.undecidable import TOO_LATE, not_waiting, too_late
from wfq.ledger import approvals, runs
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model import decisions
from wfq.model.decisions import Answer
from wfq.model.errors import Refused
from wfq.model.kinds.human import Decision
from wfq.model.runs import AttemptId
from wfq.model.typed_names import meant_by, several_wait


@dataclass(frozen=True)
class Decider:
    """A name may be a path into child runs. `check` is given each run before it is touched."""

    store: Store
    bundles: Bundles
    check: Callable[[str], object] = bool

    def decide(self, run_id: str, name: str, answer: Answer) -> tuple[str, Decision]:
        """Gives the instance too. Raises Refused, and then nothing was recorded."""
        exact, alias = self._attempt_at(run_id, name), f"{run_id}:{name}"
        if approvals.parked(self.store, [exact]):
            return name, self._settle(exact, answer)
        # A repeat of this call must not go on to whichever instance waits by then.
        if earlier := approvals.own_attempt(self.store, alias):
            return earlier.instance, self._settle(earlier, answer)
        waiting = self._waiting(run_id, name)
        if len(waiting) > 1:
            raise several_wait(name, run_id[:8], list(waiting))
        for path, attempt in waiting.items():
            return path, self._settle(attempt, answer, alias)
        return name, self._settle(exact, answer)

    def decide_all(self, run_id: str, name: str, answer: Answer) -> dict[str, Decision]:
        """Those that wait now. Raises Refused if none was decided."""
        decided, refusal = {}, None
        for path, attempt in self._waiting(run_id, name).items():
            try:
                decided[path] = self._settle(attempt, answer)
            except Refused as error:
                refusal = error
        if not decided:
            raise refusal or not_waiting(self.store, self.bundles, self._attempt_at(run_id, name))
        return decided

    def _attempt_at(self, run_id: str, name: str) -> AttemptId:
        call, _, rest = name.partition("/")
        if rest and (state := runs.read_step(self.store, run_id, call)) and state.child_run:
            self.check(state.child_run)
            return self._attempt_at(state.child_run, rest)
        return AttemptId(run_id, name, 1)  # A person is asked only once about an instance.

    def _waiting(self, run_id: str, name: str) -> dict[str, AttemptId]:
        stored = runs.read(self.store, run_id)
        found = parked_under(self.store, stored.state) if stored else {}
        meant = {path: found[path].attempt for path in meant_by(name, found)}
        for run in {attempt.run for attempt in meant.values()} - {run_id}:
            self.check(run)
        return meant

    def _settle(self, attempt: AttemptId, answer: Answer, alias: str = "") -> Decision:
        store, bundles = self.store, self.bundles
        found, data = approvals.parked(store, [attempt]), approvals.inputs(store, [attempt])
        if not (found and data):
            own = approvals.own_decision(store, attempt)
            if own and own["approved"] is answer.approved:
                return own
            raise not_waiting(store, bundles, attempt)
        step = bundles.manifest(found[0].origin.bundle).plan.steps[found[0].step]
        now = store.now()
        outcome = decisions.decide(step, json.loads(data[attempt]), answer, now)
        verdict = approvals.decide(store, attempt, outcome, now, alias)
        if verdict in TOO_LATE:
            raise too_late(attempt, TOO_LATE[verdict])
        if verdict != "recorded":
            raise not_waiting(store, bundles, attempt)
        assert outcome.decision
        return outcome.decision
