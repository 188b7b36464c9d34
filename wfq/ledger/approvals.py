"""Human steps: attempts that wait for a person, and for no worker.

The attempt's record decides the race between two people, max_wait and a stop. What is being
approved is fixed when the attempt is parked, so what a person is shown is what they decide on.
Parked attempts are numbered in order, so that deciding some moves no page of the rest.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from wfq.ledger import records
from wfq.ledger.deployments import known_workflows
from wfq.ledger.store import Argument, Store
from wfq.model import request_ids
from wfq.model.effects import Dispatch
from wfq.model.kinds.human import Decision
from wfq.model.outcome import Outcome, details_of
from wfq.model.runs import AttemptId, Origin, RunState
from wfq.model.values import dump


@dataclass(frozen=True)
class Parked:
    attempt: AttemptId
    origin: Origin
    step: str
    since: int
    expires_at: int | None
    input_bytes: int


def parking(run: RunState, dispatch: Dispatch) -> tuple[Argument, ...]:
    """The commit's operation."""
    wait = "" if dispatch.max_wait_ms is None else dispatch.max_wait_ms
    about = (records.encode(run.origin), dispatch.step.id, dispatch.input)
    return "park", str(dispatch.attempt), run.origin.workflow, wait, *about


def page(
    store: Store, workflows: Sequence[str | None], after: int, limit: int
) -> dict[AttemptId, int]:
    """The oldest parked attempts past a number, each with its own. None is every workflow."""
    span = (f"({after}", "+inf", "WITHSCORES", "LIMIT", 0, limit)
    replies = store.call_each(("ZRANGEBYSCORE", _index(store, name), *span) for name in workflows)
    pairs = (pair for each in replies for pair in zip(map(int, each[1::2]), each[::2], strict=True))
    return {AttemptId.parse(name.decode()): number for number, name in sorted(pairs)[:limit]}


def count(store: Store, workflow: str | None = None) -> int:
    return int(store.call("ZCARD", _index(store, workflow)))


def counts(store: Store) -> dict[str, int]:
    """Of each workflow that has any."""
    names = known_workflows(store)
    sizes = store.call_each(("ZCARD", _index(store, name)) for name in names)
    return {name: size for name, size in zip(names, sizes, strict=True) if size}


def parked(store: Store, attempts: Sequence[AttemptId]) -> list[Parked]:
    """Those of these attempts that still wait for a person."""
    keys = [store.key("attempt", str(attempt)) for attempt in attempts]
    names = ("queue", "origin", "step", "dispatched_at", "max_wait")
    replies = store.call_each(
        [*(("HMGET", key, *names) for key in keys), *(("HSTRLEN", key, "input") for key in keys)]
    )
    found = zip(attempts, replies, replies[len(keys) :], strict=False)
    return [
        Parked(
            attempt,
            records.decode_origin(origin),
            step.decode(),
            int(since),
            int(since) + int(wait) if wait else None,
            size,
        )
        for attempt, (queue, origin, step, since, wait), size in found
        if queue == b"people"
    ]


def inputs(store: Store, attempts: Sequence[AttemptId]) -> dict[AttemptId, bytes]:
    """An attempt that has just ended has none."""
    replies = store.call_each(("HGET", store.key("attempt", str(a)), "input") for a in attempts)
    return {attempt: data for attempt, data in zip(attempts, replies, strict=True) if data}


def decision_on(store: Store, attempt: AttemptId) -> Decision | None:
    """One that was made in the last minutes, which the run's state may not have yet."""
    stored = store.call("HGET", store.key("attempt", str(attempt)), "decision")
    return json.loads(stored) if stored else None


def own_decision(store: Store, attempt: AttemptId) -> Decision | None:
    """One that an earlier try of this call made."""
    receipt, stored = store.call("HMGET", store.key("attempt", str(attempt)), "receipt", "decision")
    return json.loads(stored) if receipt == request_ids.receipt().encode() else None


def own_attempt(store: Store, alias: str) -> AttemptId | None:
    """The one that an earlier try of this call decided under a name that was not its own."""
    found = store.call("GET", store.key("decided", alias, request_ids.receipt()))
    return AttemptId.parse(found.decode()) if found else None


def decide(store: Store, attempt: AttemptId, outcome: Outcome, at: int, alias: str = "") -> str:
    """Gives `recorded`, or else `decided`, `expired`, `stopped`, `timed_out` or `gone`."""
    entry = {
        "at": at,
        "event": "decision",
        "instance": attempt.instance,
        "decision": outcome.decision,
    }
    verdict: bytes = store.run(
        *("decide_attempt", str(attempt), request_ids.receipt(), outcome.output, outcome.stderr),
        *map(dump, (details_of(outcome), outcome.decision, entry)),
        alias,
    )
    return verdict.decode()


def _index(store: Store, workflow: str | None) -> str:
    return store.key("approvals", workflow) if workflow else store.key("approvals")
