"""`wfq.Client`: start runs from another service, and follow them."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path

from wfq.client.arguments import checked_when
from wfq.client.calls import Calls
from wfq.client.channel import Approval, Whereabouts
from wfq.client.pace import Blocking, finish
from wfq.client.patience import USUAL_SECONDS
from wfq.model.emissions import Emission
from wfq.model.errors import Refused
from wfq.model.kinds.human import Decision
from wfq.model.messages import Sent
from wfq.model.reports import Report
from wfq.model.requests import Duration
from wfq.model.settings import Settings
from wfq.model.values import Json

_NEW_SECONDS = 20  # A run's end is signalled for longer than this.


class Client:
    """A fleet: the one at `url`, else at WFQ_URL or WFQ_REDIS_URL, else the home's `wfq up`.

    A call that gets no answer is tried again for `patience` seconds, and takes effect once. One
    client may be shared by threads and across a fork.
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
        channel = self._channel = where.open()
        self._calls = Calls(lambda: channel, Blocking(), patience)

    def enqueue(
        self,
        workflow: str,
        input: object = None,
        *,
        key: str | None = None,
        delay: Duration | None = None,
        start_at: datetime | None = None,
    ) -> "Run":
        """Start a run, or give back the one that this key has already started. Raises Refused."""
        when = checked_when(start_at, delay)
        run = Run(self._calls, *finish(self._calls.enqueue(workflow, input, key, when)))
        run._new_until = 0 if run.duplicate else time.time() + _NEW_SECONDS
        return run

    def enqueue_many(
        self,
        workflow: str,
        inputs: Iterable[object],
        *,
        keys: Iterable[str | None] | None = None,
        delay: Duration | None = None,
        start_at: datetime | None = None,
    ) -> "list[Run | Refused]":
        """For each input in order, its run or else its refusal, which is not raised."""
        when = checked_when(start_at, delay)
        answers = finish(self._calls.enqueue_many(workflow, inputs, keys, when))
        return [each if isinstance(each, Refused) else Run(self._calls, *each) for each in answers]

    def emit(
        self,
        event: str,
        input: object = None,
        *,
        id: str | None = None,
        key: str | int | None = None,
    ) -> Emission:
        """Start the event's workflows, and wake the steps that wait for `key`: once for an `id`."""
        return finish(self._calls.emit(event, input, id, key))

    def send(self, queue: str, body: object, *, id: str | None = None) -> Sent:
        """Add a message to a queue, unless it has had one with this id. Raises Refused."""
        return self.send_many(queue, [body], ids=[id])[0]

    def send_many(
        self, queue: str, bodies: Iterable[object], *, ids: Iterable[str | None] | None = None
    ) -> list[Sent]:
        """Up to 1,000 messages, in order, and all or none."""
        return finish(self._calls.send(queue, bodies, ids))

    def get_run(self, run_id: str) -> "Run":
        """The run with this id, or whose id starts with this. Raises UnknownRun."""
        return Run(self._calls, finish(self._calls.find(run_id)))

    def approvals(self, workflow: str | None = None) -> Iterator[Approval]:
        """The steps that wait for a person, oldest first. They are read a page at a time."""
        cursor: str | None = ""
        while cursor is not None:
            rows, cursor = finish(self._calls.approvals(workflow, cursor))
            yield from rows

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Run:
    """A run on the fleet. `Client` makes these."""

    def __init__(self, calls: Calls, id: str, duplicate: bool = False) -> None:
        self.id = id
        self.duplicate = duplicate
        self._calls = calls
        self._handed_over: list[Report] = []
        self._output: list[Json] = []
        self._new_until = 0.0

    def __repr__(self) -> str:
        return f"Run(id={self.id!r}, duplicate={self.duplicate})"

    def result(self, timeout: Duration | None = None) -> Json:
        """The run's output. Raises RunFailed, or TimeoutError after `timeout` seconds."""
        if time.time() < self._new_until and not self._handed_over:
            self._new_until = 0
            self._output += self._calls.early_output(self.id, timeout)
        return finish(self._calls.output(self.id, timeout, self._handed_over, self._output))

    def wait(self, timeout: Duration | None = None) -> Report:
        """The report of the run once it has ended, however it did. Raises TimeoutError."""
        return finish(self._calls.result(self.id, timeout, self._handed_over))

    def has_ended(self, timeout: Duration | None = 0) -> bool:
        """Whether the run has ended, waiting up to `timeout` seconds for it to."""
        return finish(self._calls.has_ended(self.id, timeout))

    def inspect(self, *, items: bool = False) -> Report:
        """The run's steps, and what each waits for. With `items`, every item of its fan-outs."""
        return finish(self._calls.inspect(self.id, items))

    def stop(self) -> bool:
        """Ask for the run to stop. False if it has already ended."""
        return finish(self._calls.stop(self.id))

    def approvals(self) -> list[Approval]:
        """What waits for a person in this run and its children, with the whole of each input."""
        return finish(self._calls.approvals_of(self.id))

    def approve(
        self, step: str, *, note: str | None = None, output: object = None, by: str | None = None
    ) -> Decision:
        """Raises Refused if the step does not wait, or the output does not fit."""
        return finish(self._calls.decide(self.id, step, True, note, output, by))

    def decline(
        self, step: str, *, note: str | None = None, output: object = None, by: str | None = None
    ) -> Decision:
        """As `approve`. It needs no output, whatever the step's schema."""
        return finish(self._calls.decide(self.id, step, False, note, output, by))

    def retry(
        self,
        *,
        rerun: Collection[str] = (),
        assume: Mapping[str, object] | None = None,
        latest: bool = False,
    ) -> "Run":
        """Continue this ended run, or give back the continuation that it has. Raises Refused."""
        return Run(self._calls, *finish(self._calls.retry(self.id, rerun, assume, latest)))
