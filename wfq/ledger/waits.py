"""Event waits: attempts that wait for an event with their key, and events that came early.

The attempt's record decides the race between an event, max_wait and a stop. A wait begins in the
coordinator's commit, which looks for a kept event, and an emit looks for waits as it keeps its
event. Each is one script, so whichever is second finds the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from wfq.ledger.store import Argument, Reply, Store
from wfq.model import request_ids
from wfq.model.effects import Dispatch
from wfq.model.emissions import Woken
from wfq.model.kinds import wait
from wfq.model.plan import Plan
from wfq.model.runs import AttemptId, RunState

Verdict = Literal["kept", "large", "full", "copies"]

PAGE = 5000  # of the waits for one key


@dataclass(frozen=True)
class Waking:
    verdict: Verdict
    kept_until: int | None
    waits: list[Woken]


@dataclass(frozen=True)
class Listening:
    key: str
    since: int
    expires_at: int | None


def listening(run: RunState, dispatch: Dispatch) -> tuple[Argument, ...]:
    """The commit's operation."""
    event, key = str(wait.event_of(dispatch.step.work)), wait.key_in(dispatch.input)
    which = (str(dispatch.attempt), run.origin.workflow, wait.topic_of(event, key))
    max_wait = "" if dispatch.max_wait_ms is None else dispatch.max_wait_ms
    return "listen", *which, max_wait, int(dispatch.confidential), key


def parts_of(plan: Plan) -> set[str]:
    """Its bundle's lists of kept events: the fleet's, and those of the namespaces around it."""
    events = {event for step in plan.steps.values() if (event := wait.event_of(step.work))}
    folders = plan.name.split("/")
    namespaces = ["/".join(folders[:depth]) for depth in range(len(folders))]
    return {_part(namespace, event) for namespace in namespaces for event in events}


def is_awaited(store: Store, event: str, namespace: str | None = None) -> bool:
    """Whether any bundle that the fleet has, and so any run, can wait for the event."""
    return bool(store.call("HEXISTS", store.key("part-users"), _part(namespace or "", event)))


def awaited_events(store: Store) -> set[str]:
    start, parts = _part("", ""), map(bytes.decode, store.call("HKEYS", store.key("part-users")))
    return {part.removeprefix(start) for part in parts if part.startswith(start)}


def wake(
    store: Store, event: str, key: str, event_id: str, payload: bytes, namespace: str | None
) -> Waking:
    """An id counts within its key and its namespace, so no sender can use up another's."""
    scope, receipt = namespace or "", request_ids.receipt()
    names = (event, scope, wait.topic_of(event, key), wait.topic_of(event, key, scope, event_id))
    limits = (wait.MOST_KEPT_BYTES, wait.MOST_COPIED_BYTES, wait.MOST_KEPT_PER_KEY)
    verdict: Reply = b"more"
    while verdict == b"more":
        verdict, kept_until, woken = store.run(
            "emit_event", *names, payload, receipt, *limits, PAGE
        )
    waits = []
    for name, by, workflow in sorted(each.decode().split(" ") for each in woken):
        run, instance, _ = AttemptId.parse(name)
        waits.append(Woken(workflow, "woken" if by == receipt else "duplicate", run, instance))
    return Waking(verdict.decode(), kept_until if verdict == b"kept" else None, waits)


def standings(store: Store, attempts: Sequence[AttemptId]) -> dict[str, Listening]:
    """By instance, those of these attempts that still wait for an event."""
    names = ("topic", "key", "dispatched_at", "max_wait")
    replies = store.call_each(("HMGET", store.key("attempt", str(a)), *names) for a in attempts)
    return {
        attempt.instance: Listening(
            key.decode(), int(since), int(since) + int(most) if most else None
        )
        for attempt, (topic, key, since, most) in zip(attempts, replies, strict=True)
        if topic
    }


def counts(store: Store, workflows: Sequence[str]) -> dict[str, int]:
    sizes = store.call_each(("SCARD", store.key("waits-in", name)) for name in workflows)
    return dict(zip(workflows, sizes, strict=True))


def _part(namespace: str, event: str) -> str:
    return f"events:{namespace}:{event}"
