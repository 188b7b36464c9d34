"""Why a fan-out may not begin on a list."""

from wfq.engine import gates, rework, starting
from wfq.engine.scope import Scope
from wfq.engine.turn import Turn
from wfq.model import values
from wfq.model.instances import Instance, whole_of
from wfq.model.plan import MAX_INSTANCES, MAX_ITEMS, Step
from wfq.model.references import MissingPath
from wfq.model.schema_types import type_of


def refusal_of(scope: Scope, step: Step, items: values.Json) -> str | None:
    if not isinstance(items, list):
        return f"for_each takes a list, and was given {type_of(items)}"
    if len(items) > MAX_ITEMS:
        mend = "Hand it over in parts, each to a child workflow"
        return f"for_each has {len(items):,} items, and the limit is {MAX_ITEMS:,}. {mend}"
    if scope.turn.progress.instances + len(items) > MAX_INSTANCES:
        return rework.TOO_MANY
    lack = gates.lack_of_approval(scope, step) if items and not step.picks_items else None
    return lack or _moved_items(scope.turn, scope.instance, step, len(items))


def _moved_items(turn: Turn, whole: str, step: Step, count: int) -> str | None:
    """Before any item starts: one that has taken effect may now be at another's index."""
    refusal = None
    for name, carried in sorted(turn.run.carried.items()) if turn.plan.is_binding(step) else ():
        if whole_of(name) != whole or name == whole or carried.idempotency_key is None:
            continue
        key = _key_now(turn, name, step) if (Instance.parse(name).item or 0) < count else None
        if key != carried.idempotency_key and (
            cause := starting.changed_since(turn.plan, step, carried)
        ):
            item = turn.edit(name)
            item.status, item.idempotency_key = "skipped", key or "none"
            refusal = refusal or f"the input of {name} {cause}"
    return refusal


def _key_now(turn: Turn, item: str, step: Step) -> str | None:
    try:
        return starting.idempotency_key(turn.run, item, Scope(turn, item).value_of(step.mapping))
    except MissingPath:
        return None
