"""Fan-outs: a step's *whole*, and an instance for each of its items.

The list is read where it already is, and an item has no state until its turn comes, so an item's
end costs the same in a list of any length. Only staggered items are lined up beforehand.
"""

from wfq.engine import gathering, graph, joins, lists, starting
from wfq.engine.scope import Scope
from wfq.engine.turn import Turn
from wfq.model import values
from wfq.model.effects import SetTimer
from wfq.model.plan import FanOut
from wfq.model.references import MissingPath


def begin(turn: Turn, whole: str, fan_out: FanOut) -> None:
    state, scope = turn.edit(whole), Scope(turn, whole)
    step, carried = turn.plan.steps[state.step], turn.run.carried.get(whole)
    if carried and carried.assumed:
        return starting.reuse(turn, whole, carried)
    try:
        items = scope.value_of(fan_out.items)
    except MissingPath as missing:
        return graph.fail(turn, whole, f"for_each: {missing}")
    if refusal := lists.refusal_of(scope, step, items):
        return graph.fail(turn, whole, refusal)
    state.status, state.started_at, state.items = "fanned", turn.now, len(items)
    state.capped = carried is not None and carried.capped
    state.next_item = 0 if items else None
    turn.progress.instances += len(items)
    if fan_out.stagger_ms:
        _line_up(turn, whole, items, fan_out.stagger_ms)
    turn.stirred[whole] = None
    return None


def move(turn: Turn, whole: str) -> None:
    """Start the items that may start, and end the whole if none is left."""
    state = turn.edit(whole)
    step = turn.plan.steps[state.step]
    if state.status != "fanned" or (fan_out := step.for_each) is None:
        return
    while (index := state.next_item) is not None and turn.may_start(step):
        if state.items_open >= fan_out.max_parallel:
            return
        item = turn.edit(name := f"{whole}.{index}")
        if item.retry_at is not None and item.retry_at > turn.now:
            _rest(turn, whole, item.retry_at)
            return
        following = index + 1 if index + 1 != state.items else None
        state.next_item = item.next_item if fan_out.stagger_ms else following
        state.items_open += 1
        item.retry_at = item.next_item = None
        if not step.picks_items or joins.passes(turn, name, step.when):
            starting.dispatch(turn, name)
    if state.items_open == 0:
        gathering.close(turn, whole, step)


def wake(turn: Turn, whole: str) -> None:
    """A staggered item is due."""
    state = turn.edit(whole)
    state.retry_at = None
    if state.placed or turn.plan.steps[state.step].work.kind == "wait":
        turn.stirred[whole] = None
    else:
        graph.ask_for_place(turn, whole)


def _line_up(turn: Turn, whole: str, items: list[values.Json], window: int) -> None:
    """An item keeps its offset from run to run, wherever it stands in the list."""
    state = turn.edit(whole)

    def offset(index: int) -> int:
        if f"{whole}.{index}" in turn.run.carried:
            return 0
        return int(values.fingerprint([state.step, items[index]]), 16) % window

    behind = None
    for delay, index in sorted(((offset(i), i) for i in range(len(items))), reverse=True):
        item = turn.edit(f"{whole}.{index}")
        item.retry_at, item.next_item = turn.now + delay, behind
        state.next_item = behind = index


def _rest(turn: Turn, whole: str, until: int) -> None:
    state = turn.edit(whole)
    if state.retry_at != until:
        state.retry_at = until
        turn.emit(SetTimer(graph.RETRY + whole, until))
    if state.items_open == 0:
        graph.give_up_place(turn, state)
