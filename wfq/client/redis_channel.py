"""A client's calls, made straight on the fleet's Redis."""

from collections.abc import Mapping, Sequence

from wfq.client import approvals, approving, events, queues, retrying
from wfq.client.calls import Calls
from wfq.client.channel import Approval, Begun, Start, When
from wfq.client.client import Run
from wfq.client.live_runs import Onlooker
from wfq.client.pace import Blocking
from wfq.client.reports import plain_output, release_values, report_on
from wfq.client.starting import Request, Starter
from wfq.engine.decisions import Decisions
from wfq.ledger import admission, endings, runs
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.decisions import Answer
from wfq.model.emissions import Emission
from wfq.model.errors import Refused
from wfq.model.kinds.human import Decision
from wfq.model.messages import Sent
from wfq.model.reports import Report
from wfq.model.values import Json

_PAGE = 200


class RedisChannel:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._bundles = Bundles(store)
        self._starter = Starter(store, self._bundles)

    def start(self, workflow: str, starts: Sequence[Start], when: When) -> list[Begun | Refused]:
        at = self.store.now() + when.delay if when.delay else when.at
        requests = (Request(start.input, start.key, start_at=at) for start in starts)
        return [
            answer if isinstance(answer, Refused) else Begun(answer.run_id, answer.duplicate)
            for answer in self._starter.start_many(workflow, requests)
        ]

    def emit(self, event: str, value: Json, event_id: str, key: str | None) -> Emission:
        return events.emit(self.store, self._bundles, event, value, event_id, key)

    def send(self, queue: str, messages: Sequence[tuple[Json, str]]) -> list[Sent]:
        return queues.send_many(self.store, queue, messages)

    def find(self, prefix: str) -> str:
        return runs.find(self.store, prefix)

    def ended(self, run_ids: Sequence[str], seconds: float) -> dict[str, bool]:
        return endings.await_any(self.store, run_ids, seconds)

    def inspect(self, run_id: str, items: bool = False) -> Report:
        return report_on(self.store, self._bundles, run_id, items=items)

    def output(self, run_id: str, seconds: float = 0) -> list[Json]:
        return plain_output(self.store, self._bundles, run_id, seconds)

    def result(self, run_id: str) -> Report:
        return report_on(self.store, self._bundles, run_id, hand_over=True, keep=True)

    def release(self, run_id: str) -> None:
        release_values(self.store, run_id)

    def stop(self, run_id: str) -> bool:
        return admission.request_stop(self.store, run_id)

    def retry(
        self, run_id: str, rerun: list[str], assume: Mapping[str, Json], latest: bool
    ) -> Begun:
        if first := retrying.continued_by(self.store, run_id):
            return Begun(first, duplicate=True)
        decisions = Decisions(rerun, assume)
        retry = retrying.prepare(self.store, self._bundles, run_id, decisions, latest=latest)
        return Begun(*retrying.start(self.store, retry, despite_pause=False))

    def decide(self, run_id: str, step: str, answer: Answer) -> Decision:
        return approving.Decider(self.store, self._bundles).decide(run_id, step, answer)[1]

    def approvals(
        self, workflow: str | None, cursor: str | None
    ) -> tuple[list[Approval], str | None]:
        rows, last = approvals.page(self.store, self._bundles, workflow, int(cursor or 0), _PAGE)
        return rows, None if last is None else str(last)

    def approvals_of(self, run_id: str) -> list[Approval]:
        return approvals.of_run(self.store, self._bundles, run_id)

    def close(self) -> None:
        self.store.close()


class _Following(RedisChannel):
    def __init__(self, store: Store, run_id: str) -> None:
        super().__init__(store)
        self._onlookers = {run_id: Onlooker(store, self._bundles, run_id)}

    def inspect(self, run_id: str, items: bool = False) -> Report:
        onlooker = self._onlookers.get(run_id)
        return report_on(self.store, self._bundles, run_id, items=items, onlooker=onlooker)


def run_on(store: Store, run_id: str) -> Run:
    """For a command, which says at once that the fleet does not answer."""
    channel = _Following(store, run_id)
    return Run(Calls(lambda: channel, Blocking(), patience=0), run_id)
