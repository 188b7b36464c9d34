"""Moving one queue on by one batch. Any number of coordinators may do so at once."""

import contextlib
import random
import uuid
from collections.abc import Sequence
from dataclasses import replace

from wfq.engine.queues import judging
from wfq.ledger import batches, deployments, lines, queues
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.queues import Entry, Listener, Look
from wfq.ledger.store import Store
from wfq.model import values
from wfq.model.into import mapped, trigger_fields
from wfq.model.messages import Batch, Death, Message
from wfq.model.plan import Plan
from wfq.model.references import MissingPath
from wfq.model.runs import Origin
from wfq.model.slot_keys import lack_of_key
from wfq.model.triggers import QueueTrigger
from wfq.model.values import Json


class _Misfit(Exception):
    """The message is a clause that quotes no value."""


class Delivery:
    def __init__(self, store: Store, bundles: Bundles, queue: str, look: Look) -> None:
        self._store = store
        self._bundles = bundles
        self._queue = queue
        self._look = look

    def advance(self) -> bool:
        """Gives whether anything moved, so that there may be more to do."""
        due = next(
            iter(batches.read(self._store, [self._look.due] if self._look.due else [])), None
        )
        if due and due.state == "ended":
            self._judge(due)
            return True
        if due and due.state != "waiting":
            return True
        ready = [each for each in self._look.listeners if each.ready]
        random.shuffle(ready)
        if due:  # It goes to another workflow only if its own no longer listens.
            listeners = self._look.listeners
            heirs = [each for each in listeners if each.workflow == due.workflow] or listeners
            if any(self._deliver_again(due, each) for each in ready if each in heirs):
                return True
            ready = [each for each in ready if each not in heirs]
        return self._look.waiting > 0 and any(map(self._deliver_new, ready))

    def _judge(self, batch: Batch) -> None:
        store, line = self._store, lines.line_of(self._store, batch.run)
        plan = Plan(batch.workflow, {})  # With no plan to say otherwise, every step is unsafe.
        with contextlib.suppress(DamagedBundle):
            plan = self._bundles.manifest(batch.bundle).plan
        death = judging.judge(batch, plan, line, deployments.setting(store, "ceilings.deliveries"))
        if death is None:
            first_ms = deployments.setting(store, "periods.redeliver_after")
            batches.postpone(store, batch, judging.backoff(first_ms, batch.tries))
            return
        if judging.has_spent_its_keys(plan, line):
            batch = replace(batch, first_key="")
        batches.bury(store, batch, (), plan, death)

    def _deliver_again(self, batch: Batch, listener: Listener) -> bool:
        messages = batches.messages_of(self._store, batch)
        try:
            return self._offer(batch, messages, (), listener)
        except _Misfit as misfit:
            batches.bury(self._store, batch, (), self._plan(listener), Death("misfit", str(misfit)))
            return True

    def _deliver_new(self, listener: Listener) -> bool:
        entries = queues.oldest(self._store, self._queue, self._trigger(listener).batch_size)
        if unreadable := [entry for entry in entries if entry.fault]:
            for entry in unreadable:
                self._bury(entry, listener, Death("unreadable", entry.fault))
            return True
        while entries:
            try:
                return self._offer(self._new(), [e.message for e in entries], entries, listener)
            except _Misfit:
                if sum(self._bury_if_misfit(entry, listener) for entry in entries):
                    return True
                entries = entries[: len(entries) // 2]  # They fit one by one.
        return True

    def _bury_if_misfit(self, entry: Entry, listener: Listener) -> bool:
        try:
            self._run(self._new(), [entry.message], listener)
        except _Misfit as misfit:
            self._bury(entry, listener, Death("misfit", str(misfit)))
            return True
        return False

    def _bury(self, entry: Entry, listener: Listener, death: Death) -> None:
        batches.bury(self._store, self._new(), [entry], self._plan(listener), death)

    def _offer(
        self, batch: Batch, messages: list[Message], entries: Sequence[Entry], listener: Listener
    ) -> bool:
        run = self._run(batch, messages, listener)
        verdict = batches.deliver(self._store, batch, entries, self._plan(listener), run)
        return verdict in ("accepted", "moved")

    def _run(
        self, batch: Batch, messages: list[Message], listener: Listener
    ) -> tuple[str, Origin, Json]:
        run_id, trigger = str(uuid.uuid4()), self._trigger(listener)
        if len(messages) > trigger.batch_size:
            raise _Misfit(f"it has more messages than the batch_size of {listener.workflow}")
        if batch.confidential and not self._plan(listener).confidential:
            raise _Misfit(f"it is confidential, and {listener.workflow} is not")
        origin = _origin(batch, listener)
        fields = {**trigger_fields(origin), "run_id": origin.first_run or run_id}
        try:
            value = mapped(trigger.into, {"messages": messages}, fields)
            values.encode(value)
        except (MissingPath, values.NotJson) as error:
            raise _Misfit(f"into cannot make an input of it: {error}") from None
        if misfit := self._plan(listener).input.misfit(value, "input"):
            raise _Misfit(f"it does not fit the schema of {listener.workflow}: {misfit.line}")
        if lack := lack_of_key(self._plan(listener), value):
            raise _Misfit(f"it {lack}")
        return run_id, origin, value

    def _new(self) -> Batch:
        return Batch(batches.new_id(), self._queue)

    def _plan(self, listener: Listener) -> Plan:
        return self._bundles.manifest(listener.bundle).plan

    def _trigger(self, listener: Listener) -> QueueTrigger:
        return next(each for each in self._plan(listener).queues if each.queue == self._queue)


def _origin(batch: Batch, listener: Listener) -> Origin:
    key = f"queue:{batch.queue}:{batch.id}:{batch.deliveries + 1}"
    origin = Origin(listener.workflow, listener.bundle, key, "queue")
    if not batch.first_key:
        return origin
    return replace(
        origin,
        first_key=batch.first_key,
        first_run=batch.first_run,
        first_workflow=batch.first_workflow,
    )
