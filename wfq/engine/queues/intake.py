"""The loop that makes runs of plain Celery applications' tasks.

A producer hears no answer, so whatever time can mend is waited for: room, a pause, a budget and
memory. Such a task moves to its workflow's own list, where it holds up no other workflow's.
"""

import contextlib
import logging
import time
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from wfq.engine.queues.celery_tasks import BadTask, Task, read_task
from wfq.ledger import deployments, intake, versions
from wfq.ledger.admission import Call
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.intake import Entry
from wfq.ledger.store import Store
from wfq.model import values
from wfq.model.errors import FleetUnavailable, Refused
from wfq.model.plan import Plan
from wfq.model.requests import caller_input, checked_start, origin_of
from wfq.model.slot_keys import key_of, lack_of_key
from wfq.model.times import local_now

log = logging.getLogger(__name__)

_PARTITION = 0  # Its holder reads the lists. That saves work, and guards nothing.
_MOST_IN_A_ROW = 100
_IDLE_SECONDS = 1.0
_WAITING_SECONDS = 0.2
_LONGEST_REST_SECONDS = 30.0
_MENDABLE = ("undeployed", "input", "fault")
_CAUSES = {
    "conflict": "Its key has already started a run with a different input.",
    "too_far": "Its eta is further off than delay_days in [ceilings] of wfq.toml allows.",
}


class Intake:
    def __init__(self, store: Store, held: Callable[[], Collection[int]]) -> None:
        self._store = store
        self._bundles = Bundles(store)
        self._held = held
        self._next_try: dict[str, float] = {}  # of each waiting list, by the monotonic clock

    def work(self) -> float:
        if _PARTITION not in self._held():
            return _WAITING_SECONDS
        if not self.take():
            # A wait can fail where the next read will not: that one mends a key of the wrong type.
            with contextlib.suppress(FleetUnavailable):
                seconds = _WAITING_SECONDS if self._next_try else _IDLE_SECONDS
                intake.await_entry(self._store, seconds)
                return 0
            return _WAITING_SECONDS
        return 0

    def take(self) -> int:
        """Make one pass. Gives how many entries left their lists."""
        taken, lists = 0, intake.waiting_lists(self._store)
        self._next_try = {each: self._next_try.get(each, 0) for each in lists}
        for due in [each for each, at in self._next_try.items() if at <= time.monotonic()]:
            began = time.thread_time()
            taken += (moved := self._take_from([due]))
            if not moved:
                # Trying in vain gets a tenth of a core, however many wait and however large.
                rest = min((time.thread_time() - began) * 10 * len(lists), _LONGEST_REST_SECONDS)
                self._next_try[due] = time.monotonic() + max(rest, _WAITING_SECONDS)
        return taken + self._take_from(intake.LISTS)

    def _take_from(self, lists: Sequence[str]) -> int:
        for taken in range(_MOST_IN_A_ROW):
            entry = intake.next_entry(self._store, lists)
            if entry is None or not self._settle(entry):
                return taken
        return _MOST_IN_A_ROW

    def _settle(self, entry: Entry) -> bool:
        """False if it must wait on where it is."""
        task = None
        try:
            task = read_task(entry.text)
            call = self._call(entry, task)
            if call is None and entry.waits_for is None:
                intake.park(self._store, entry, task.workflow)
            verdict = intake.admit(self._store, entry, call) if call else "waits"
            if verdict in _CAUSES:
                raise BadTask("conflict" if verdict == "conflict" else "invalid", _CAUSES[verdict])
            return verdict != "waits" or entry.waits_for is None
        except BadTask as bad:
            refusal = bad
        except FleetUnavailable:
            raise
        except Exception as error:  # whose message may quote a value
            log.error("A Celery producer's task raised %s.", type(error).__name__)
            refusal = BadTask("fault", f"wfq raised {type(error).__name__} on it.")
        task_id, workflow = (task.id, task.workflow) if task else (refusal.task_id, "")
        keep = bool(workflow) and refusal.reason in _MENDABLE
        cause = str(refusal) + f" `wfq intake --resend {workflow}` tries it again." * keep
        intake.refuse(self._store, entry, task_id, workflow, refusal.reason, cause, keep=keep)
        return True

    def _call(self, entry: Entry, task: Task) -> Call | None:
        """None while it takes a deployment to go on: after a rename, or of a damaged bundle."""
        now, run_id = local_now(), str(uuid.uuid4())
        if task.expires is not None and task.expires <= max(now, task.eta or 0):
            raise BadTask("expired", "It passed its expires before it could start.")
        name = (
            versions.last_name_of(self._store, entry.waits_for)
            if entry.waits_for
            else task.workflow
        )
        if not (bundle := deployments.deployed_bundle(self._store, name)):
            if name != (entry.waits_for or name):
                return None
            raise BadTask("undeployed", f"No workflow named {name} is deployed.")
        try:
            plan = self._bundles.manifest(bundle).plan
        except DamagedBundle:
            return None
        origin = origin_of(name, bundle, task.key, "manual", now)
        try:
            start_at = checked_start(task.eta)
            given, value = caller_input(plan, task.input, origin)
        except Refused as refusal:
            cause = _unfit(plan, task) if refusal.reason == "input" else str(refusal)
            raise BadTask(refusal.reason, cause) from None
        if start_at and start_at > now:
            origin = replace(origin, scheduled_for=start_at)
        return Call(run_id, origin, value, given, start_at=start_at, slot_key=key_of(plan, value))


def _unfit(plan: Plan, task: Task) -> str:
    """What a caller is told may quote the input, so this is said in its place."""
    try:
        values.encode(task.input)
    except values.NotJson as error:
        return f"Its input cannot be sent: {error}."
    if plan.manual and plan.manual.into is not None:
        return f"The manual trigger's into makes nothing of its input that fits {plan.name}."
    misfit = plan.input.misfit(task.input, "input")
    if not misfit and (lack := lack_of_key(plan, task.input)):
        return f"Its input {lack}."
    return (
        f"Its input does not fit the schema of {plan.name}{f': {misfit.line}' if misfit else ''}."
    )
