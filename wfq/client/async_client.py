"""`wfq.AsyncClient`: `Client`'s methods, for asyncio."""

from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from datetime import datetime
from pathlib import Path

from wfq.client.arguments import checked_when
from wfq.client.async_pace import OnLoop
from wfq.client.calls import Calls
from wfq.client.channel import Approval, Whereabouts
from wfq.client.patience import USUAL_SECONDS
from wfq.client.per_process import PerProcess
from wfq.model.emissions import Emission
from wfq.model.errors import Refused
from wfq.model.kinds.human import Decision
from wfq.model.messages import Sent
from wfq.model.reports import Report
from wfq.model.requests import Duration
from wfq.model.settings import Settings
from wfq.model.values import Json


class AsyncClient:
    """As `Client`, but it looks for its fleet on first use, since that may block.

    Cancelling a call ends its waiting and its tries. One that had been sent may still take effect.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        ca_file: str | Path | None = None,
        allow_http: bool = False,
        prefix: str | None = None,
        home: str | Path | None = None,
        patience: Duration = USUAL_SECONDS,
    ) -> None:
        where = Whereabouts(Settings.read(home), url, token, prefix, ca_file, allow_http)
        self._channel = PerProcess(where.open)
        self._pace = OnLoop()
        self._calls = Calls(self._channel.get, self._pace, patience)

    async def enqueue(
        self,
        workflow: str,
        input: object = None,
        *,
        key: str | None = None,
        delay: Duration | None = None,
        start_at: datetime | None = None,
    ) -> "AsyncRun":
        """Start a run, or give back the one that this key has already started. Raises Refused."""
        when = checked_when(start_at, delay)
        return AsyncRun(self._calls, *await self._calls.enqueue(workflow, input, key, when))

    async def enqueue_many(
        self,
        workflow: str,
        inputs: Iterable[object],
        *,
        keys: Iterable[str | None] | None = None,
        delay: Duration | None = None,
        start_at: datetime | None = None,
    ) -> "list[AsyncRun | Refused]":
        """For each input in order, its run or else its refusal, which is not raised."""
        when = checked_when(start_at, delay)
        answers = await self._calls.enqueue_many(workflow, inputs, keys, when)
        return [
            each if isinstance(each, Refused) else AsyncRun(self._calls, *each) for each in answers
        ]

    async def emit(
        self,
        event: str,
        input: object = None,
        *,
        id: str | None = None,
        key: str | int | None = None,
    ) -> Emission:
        """Start the event's workflows, and wake the steps that wait for `key`: once for an `id`."""
        return await self._calls.emit(event, input, id, key)

    async def send(self, queue: str, body: object, *, id: str | None = None) -> Sent:
        """Add a message to a queue, unless it has had one with this id. Raises Refused."""
        return (await self.send_many(queue, [body], ids=[id]))[0]

    async def send_many(
        self, queue: str, bodies: Iterable[object], *, ids: Iterable[str | None] | None = None
    ) -> list[Sent]:
        """Up to 1,000 messages, in order, and all or none."""
        return await self._calls.send(queue, bodies, ids)

    async def get_run(self, run_id: str) -> "AsyncRun":
        """The run with this id, or whose id starts with this. Raises UnknownRun."""
        return AsyncRun(self._calls, await self._calls.find(run_id))

    async def approvals(self, workflow: str | None = None) -> AsyncIterator[Approval]:
        """The steps that wait for a person, oldest first. They are read a page at a time."""
        cursor: str | None = ""
        while cursor is not None:
            rows, cursor = await self._calls.approvals(workflow, cursor)
            for row in rows:
                yield row

    async def close(self) -> None:
        def close_channel() -> None:
            if channel := self._channel.take():
                channel.close()

        await self._pace.close(then=close_channel)

    async def __aenter__(self) -> "AsyncClient":
        await self._pace.do(self._channel.get)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncRun:
    """A run on the fleet. `AsyncClient` makes these."""

    def __init__(self, calls: Calls, id: str, duplicate: bool = False) -> None:
        self.id = id
        self.duplicate = duplicate
        self._calls = calls
        self._handed_over: list[Report] = []
        self._output: list[Json] = []

    def __repr__(self) -> str:
        return f"AsyncRun(id={self.id!r}, duplicate={self.duplicate})"

    async def result(self, timeout: Duration | None = None) -> Json:
        """The run's output. Raises RunFailed, or TimeoutError after `timeout` seconds."""
        return await self._calls.output(self.id, timeout, self._handed_over, self._output)

    async def wait(self, timeout: Duration | None = None) -> Report:
        """The report of the run once it has ended, however it did. Raises TimeoutError."""
        return await self._calls.result(self.id, timeout, self._handed_over)

    async def has_ended(self, timeout: Duration | None = 0) -> bool:
        """Whether the run has ended, waiting up to `timeout` seconds for it to."""
        return await self._calls.has_ended(self.id, timeout)

    async def inspect(self, *, items: bool = False) -> Report:
        """The run's steps, and what each waits for. With `items`, every item of its fan-outs."""
        return await self._calls.inspect(self.id, items)

    async def stop(self) -> bool:
        """Ask for the run to stop. False if it has already ended."""
        return await self._calls.stop(self.id)

    async def approvals(self) -> list[Approval]:
        """What waits for a person in this run and its children, with the whole of each input."""
        return await self._calls.approvals_of(self.id)

    async def approve(
        self, step: str, *, note: str | None = None, output: object = None, by: str | None = None
    ) -> Decision:
        """Raises Refused if the step does not wait, or the output does not fit."""
        return await self._calls.decide(self.id, step, True, note, output, by)

    async def decline(
        self, step: str, *, note: str | None = None, output: object = None, by: str | None = None
    ) -> Decision:
        """As `approve`. It needs no output, whatever the step's schema."""
        return await self._calls.decide(self.id, step, False, note, output, by)

    async def retry(
        self,
        *,
        rerun: Collection[str] = (),
        assume: Mapping[str, object] | None = None,
        latest: bool = False,
    ) -> "AsyncRun":
        """Continue this ended run, or give back the continuation that it has. Raises Refused."""
        return AsyncRun(self._calls, *await self._calls.retry(self.id, rerun, assume, latest))
