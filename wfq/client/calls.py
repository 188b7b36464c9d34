"""What every client does, whichever way it reaches the fleet and whether or not it blocks.

These are coroutines that wait only through a `Pace`. A blocking pace never suspends one, so
`Client` runs them with no event loop.
"""

import math
import secrets
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from wfq.client.arguments import messages_of, starts_of
from wfq.client.channel import Approval, Begun, Channel, Start, When
from wfq.client.pace import Pace
from wfq.client.patience import Patience
from wfq.engine.decisions import Decisions
from wfq.model import request_ids
from wfq.model.decisions import Answer, check_form, this_user
from wfq.model.emissions import Emission, key_or_id
from wfq.model.errors import FleetUnavailable, Refused
from wfq.model.kinds.human import Decision
from wfq.model.messages import Sent
from wfq.model.reports import OUTAGE_SECONDS, Report, output_of
from wfq.model.requests import Duration, checked_key, checked_name, checked_seconds, sendable
from wfq.model.values import Json

Result = TypeVar("Result")

_EARLY_SECONDS = 0.05
_BATCH = 500


class Calls:
    def __init__(self, channel: Callable[[], Channel], pace: Pace, patience: Duration) -> None:
        self._channel = channel
        self._pace = pace
        self._patience = checked_seconds(patience, "patience")
        self._heard_at: float | None = None
        self._found = False

    async def enqueue(self, workflow: str, input: object, key: str | None, when: When) -> Begun:
        [answer] = await self.enqueue_many(workflow, [input], [key], when)
        if isinstance(answer, Refused):
            raise answer
        return answer

    async def enqueue_many(
        self, workflow: str, inputs: Iterable[object], keys: Iterable[str | None] | None, when: When
    ) -> list[Begun | Refused]:
        checked_name(workflow, "a workflow")
        starts = await self._pace.do(partial(starts_of, inputs, keys))
        sound = [start for start in starts if isinstance(start, Start)]
        answers: list[Begun | Refused] = []
        with _naming([start.key if isinstance(start, Start) else None for start in starts]):
            for first in range(0, len(sound), _BATCH):
                batch = sound[first : first + _BATCH]
                answers += await self._ask(partial(_start, workflow, batch, when))
        found = iter(answers)
        return [next(found) if isinstance(start, Start) else start for start in starts]

    async def emit(self, event: str, input: object, id: str | None, key: object) -> Emission:
        checked_name(event, "an event")
        event_id, wait_key = checked_key(id) or str(uuid.uuid4()), key_or_id(key, id)
        value = await self._pace.do(partial(sendable, {} if input is None else input, event))
        with _naming([event_id]):
            return await self._ask(lambda channel: channel.emit(event, value, event_id, wait_key))

    async def send(
        self, queue: str, bodies: Iterable[object], ids: Iterable[str | None] | None
    ) -> list[Sent]:
        checked_name(queue, "a queue")
        messages = await self._pace.do(partial(messages_of, queue, bodies, ids))
        with _naming([id for _, id in messages]):
            return await self._ask(lambda channel: channel.send(queue, messages))

    async def find(self, prefix: str) -> str:
        return await self._ask(lambda channel: channel.find(str(prefix)))

    async def approvals(
        self, workflow: str | None, cursor: str | None
    ) -> tuple[list[Approval], str | None]:
        name = checked_name(workflow, "a workflow") if workflow else None
        return await self._ask(lambda channel: channel.approvals(name, cursor))

    async def approvals_of(self, run_id: str) -> list[Approval]:
        return await self._ask(lambda channel: channel.approvals_of(run_id))

    async def inspect(self, run_id: str, items: bool = False) -> Report:
        return await self._ask(lambda channel: channel.inspect(run_id, items))

    async def stop(self, run_id: str) -> bool:
        return await self._ask(lambda channel: channel.stop(run_id))

    async def decide(
        self,
        run_id: str,
        step: str,
        approved: bool,
        note: str | None,
        output: object,
        by: str | None,
    ) -> Decision:
        def decide(channel: Channel) -> Decision:
            answer = Answer(approved, this_user() if by is None else by, note)
            check_form(answer)
            answer = replace(answer, output=sendable(output, step, "output"))
            return channel.decide(run_id, step, answer)

        checked_name(step, "a step")
        return await self._ask(decide)

    async def retry(
        self, run_id: str, rerun: Collection[str], assume: Mapping[str, object] | None, latest: bool
    ) -> Begun:
        def retry(channel: Channel) -> Begun:
            outputs = Decisions.checked(steps, named).assume
            return _as_at_first(channel.retry(run_id, steps, outputs, bool(latest)), set())

        steps = [checked_name(s, "a step") for s in ([rerun] if isinstance(rerun, str) else rerun)]
        named = {checked_name(step, "a step"): output for step, output in (assume or {}).items()}
        return await self._ask(retry)

    async def has_ended(self, run_id: str, timeout: Duration | None) -> bool:
        seconds = math.inf if timeout is None else checked_seconds(timeout, "timeout")
        if not seconds:
            ended = (await self._ask(lambda channel: channel.ended([run_id], 0))).get(run_id)
        else:
            ended = await self._await_end(run_id, seconds)
        if ended is False:
            await self.inspect(run_id)  # which says why the run is unknown
        return ended is not None

    def early_output(self, run_id: str, timeout: Duration | None) -> list[Json]:
        """In one round trip, for a run that has only just begun. It blocks for a moment."""
        if timeout is None or checked_seconds(timeout, "timeout") >= 1:
            with suppress(FleetUnavailable):
                return self._channel().output(run_id, _EARLY_SECONDS)
        return []

    async def output(
        self, run_id: str, timeout: Duration | None, kept: list[Report], known: list[Json]
    ) -> Json:
        """`known` keeps it for the next call, as `kept` does a report."""
        if not (kept or known):
            await self._insist_on_end(run_id, timeout)
            known += await self._ask(lambda channel: channel.output(run_id))
            if not known:
                await self._fetch(run_id, kept)
        return known[0] if known else output_of(kept[0])

    async def result(self, run_id: str, timeout: Duration | None, kept: list[Report]) -> Report:
        if not kept:
            await self._insist_on_end(run_id, timeout)
            await self._fetch(run_id, kept)
        return kept[0]

    async def _insist_on_end(self, run_id: str, timeout: Duration | None) -> None:
        if not await self.has_ended(run_id, timeout):
            seconds = checked_seconds(timeout, "timeout")
            raise TimeoutError(f"Run {run_id} has not ended after {seconds:g}s. It goes on.")

    async def _fetch(self, run_id: str, kept: list[Report]) -> None:
        """A run's report goes into `kept` before the fleet is told to delete its values."""
        report = await self._ask(lambda channel: channel.result(run_id))
        confidential = report.pop("values_kept", False)
        kept.append(report)
        if confidential:
            with suppress(FleetUnavailable):  # They expire all the same.
                await self._ask(lambda channel: channel.release(run_id))

    async def _await_end(self, run_id: str, seconds: float) -> bool | None:
        give_up = time.monotonic() + seconds
        patience = Patience(max(self._patience, OUTAGE_SECONDS))
        while True:
            try:
                return await self._pace.await_end(self._ended, run_id, give_up)
            except FleetUnavailable as error:
                pause = patience.pause_after(error, self._heard_at)
            await self._pace.sleep(max(0, min(pause, give_up - time.monotonic())))
            if time.monotonic() >= give_up:
                return None

    def _ended(self, run_ids: Sequence[str], seconds: float) -> dict[str, bool]:
        found = self._channel().ended(run_ids, seconds)
        self._heard_at = time.monotonic()
        return found

    async def _find_fleet(self) -> None:
        """Apart from the tries, since no patience mends a wrong URL or a home with no fleet."""
        if not self._found:
            await self._pace.do(self._channel)
            self._found = True

    async def _ask(self, call: Callable[[Channel], Result]) -> Result:
        request_id, patience = secrets.token_hex(16), Patience(self._patience)

        def try_once() -> Result:
            with request_ids.asked_as(request_id):
                return call(self._channel())

        await self._find_fleet()
        while True:
            try:
                return await self._pace.do(try_once)
            except FleetUnavailable as error:
                pause = patience.pause_after(error)
            await self._pace.sleep(pause)


@contextmanager
def _naming(keys: list[str | None]) -> Iterator[None]:
    try:
        yield
    except FleetUnavailable as error:
        error.keys = keys
        raise


def _start(
    workflow: str, starts: list[Start], when: When, channel: Channel
) -> list[Begun | Refused]:
    seen: set[str] = set()
    answers = channel.start(workflow, starts, when)
    return [each if isinstance(each, Refused) else _as_at_first(each, seen) for each in answers]


def _as_at_first(begun: Begun, seen: set[str]) -> Begun:
    """What an earlier try of this call started is no duplicate, unless the call has it twice."""
    own = request_ids.made_by_this_call(begun.run_id) and begun.run_id not in seen
    seen.add(begun.run_id)
    return begun._replace(duplicate=begun.duplicate and not own)
