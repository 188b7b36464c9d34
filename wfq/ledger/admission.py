"""The way in for a run, and the request to stop one."""

import json
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from wfq.ledger import lines, records
from wfq.ledger.deployments import limits
from wfq.ledger.store import Argument, Store
from wfq.model import request_ids, values
from wfq.model.errors import MAX_ERROR
from wfq.model.openings import closed, opening
from wfq.model.plan import Plan
from wfq.model.runs import Origin
from wfq.model.slot_keys import key_of
from wfq.model.times import local_now
from wfq.model.values import Json

Verdict = Literal[
    "accepted", "duplicate", "conflict", "too_far", "paused", "all_paused", "budget", "full",
    "busy", "crowded", "held_full", "dropped", "stale",
]  # fmt: skip

# Of one script, during which Redis serves nobody else.
_MOST_RUNS = 200
_MOST_BYTES = 1 << 20


@dataclass(frozen=True)
class Admission:
    verdict: Verdict
    run_id: str = ""


@dataclass(frozen=True)
class Call:
    """A caller's run. `given` is what it sent, which a trigger's `into` made the `input` of."""

    run_id: str
    origin: Origin
    input: Json
    given: Json
    despite_pause: bool = False
    start_at: int | None = None
    slot_key: str = ""


def admit(store: Store, origin: Origin, value: Json, *, slot_key: str = "") -> Admission:
    call = Call(str(uuid.uuid4()), origin, value, value, slot_key=slot_key)
    return next(admit_calls(store, [call]))


def admit_calls(
    store: Store, calls: Iterable[Call], pinned: Plan | None = None
) -> Iterator[Admission]:
    """Ask, in order, for runs of the deployed bundle or, given its plan, of any stored one."""
    batch: list[Argument] = []
    runs = size = 0
    for call in calls:
        options: dict[str, object] = {
            "id": call.run_id,
            "despite_pause": call.despite_pause,
            "start_at": call.start_at or 0,
            "same_input": True,
        }
        if call.given is not call.input:
            options["fingerprint"] = values.fingerprint(call.given)
        if pinned:
            options["pinned"] = limits(pinned)
        arguments = request(call.origin, call.input, options, call.slot_key)
        batch += arguments
        runs, size = runs + 1, size + sum(len(a) for a in arguments if isinstance(a, bytes))
        if runs >= _MOST_RUNS or size >= _MOST_BYTES:
            yield from _ask(store, batch)
            batch, runs, size = [], 0, 0
    if batch:
        yield from _ask(store, batch)


def admit_event(store: Store, origin: Origin, value: Json, plan: Plan) -> Admission:
    """Like `admit`, but where there is no room the run is recorded as dropped."""
    [answer] = _ask(store, droppable(origin, value, plan))
    if answer.verdict != "duplicate" or not request_ids.made_by_this_call(answer.run_id):
        return answer
    line = lines.line_of(store, answer.run_id)
    return Admission(
        "dropped" if line and line["status"] == "dropped" else "accepted", answer.run_id
    )


def admit_delivery(store: Store, origin: Origin, value: Json, plan: Plan) -> Admission:
    """A webhook's event: the fleet's pause keeps it, and where there is no room it is refused."""
    return _ask(store, request(origin, value, {"is_delivery": True}, key_of(plan, value)))[0]


def droppable(
    origin: Origin,
    value: Json,
    plan: Plan,
    why: str = "its workflow had no free slot and no place in its queue",
    mend: str = "Raise its queue_size or max_concurrent_runs.",
) -> list[Argument]:
    """A request that brings the ledger line and the alert for its being dropped."""
    run_id, now = request_ids.new_run_id(), local_now()
    cause = f"The run was dropped: {why}"[:MAX_ERROR]
    line = closed(opening(plan, run_id, origin, now), "dropped", cause, now)
    if_dropped = {
        "line": values.dump(line).decode(),
        "severity": plan.alert,
        "message": f"{cause}. {mend}",
    }
    return request(origin, value, {"id": run_id, "if_dropped": if_dropped}, key_of(plan, value))


def _ask(store: Store, arguments: list[Argument]) -> list[Admission]:
    answers = store.run("admit_run", *arguments)
    return [Admission(*(word.decode() for word in answer)) for answer in answers]


def request(
    origin: Origin, value: Json, options: dict[str, object], slot_key: str = ""
) -> list[Argument]:
    """A new run as the admission script takes it. Its id is made here, so a resend is harmless.

    Where `slot_key` is not by the deployed rule, the run waits for a coordinator to work that out.
    """
    header = {
        "id": request_ids.new_run_id(),
        "workflow": origin.workflow,
        "bundle": origin.bundle,
        "key": origin.occurrence_key,
        "keep_key": origin.trigger == "once",
        "fingerprint": values.fingerprint(value),
        **options,
    }
    if slot_key:
        header["slot_key"] = slot_key
    return [json.dumps(header, ensure_ascii=False), records.encode(origin), values.dump(value)]


def request_stop(store: Store, run_id: str) -> bool:
    """False if the run has already ended."""
    return bool(store.run("request_stop", run_id, request_ids.receipt()))
