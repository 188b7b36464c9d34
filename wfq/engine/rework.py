"""Exit criteria, and the iterations that they lead to.

Each iteration of a step is an instance of its own, so nothing is overwritten, and no attempt, key
or approval passes from one to the next. When a loop's last step ends, all its others have: they are
its ancestors. Whatever follows any of them also follows that step, so has not been decided.
"""

from wfq.engine import graph
from wfq.engine.scope import Scope
from wfq.engine.turn import Turn
from wfq.model.conditions import Incomparable
from wfq.model.plan import MAX_INSTANCES, Exit
from wfq.model.references import MissingPath

TOO_MANY = f"the run would have more than {MAX_INSTANCES:,} items and iterations"


def judge(turn: Turn, instance: str, exit: Exit) -> None:
    """End an open instance that has its output."""
    state = turn.edit(instance)
    try:
        if exit.when.holds(Scope(turn, instance).resolve):
            return graph.end(turn, instance, "succeeded")
    except (MissingPath, Incomparable) as error:
        return graph.fail(turn, instance, f"exit: {error}")
    # Already capped, it is being reused by a continuation, for which a person has asked.
    tries = 0 if state.capped else state.reworks + 1
    if tries >= exit.max_iterations:
        state.capped = True
        after = f"{tries} iteration{'s' * (tries > 1)}"
        return graph.fail(turn, instance, f"its exit condition did not hold after {after}")
    if turn.progress.halted:
        return graph.fail(turn, instance, "its exit condition did not hold, and the run is ending")
    if turn.progress.instances + len(turn.plan.loops[state.step]) > MAX_INSTANCES:
        return graph.fail(turn, instance, TOO_MANY)
    graph.end(turn, instance, "succeeded", releasing=False)
    _begin_again(turn, instance, state.step)
    turn.edit(turn.current(state.step)).reworks = tries
    return turn.undecided.append(turn.current(exit.rework))


def _begin_again(turn: Turn, sender: str, last: str) -> None:
    plan, progress = turn.plan, turn.progress
    loop = dict.fromkeys(plan.loops[last])
    counts = progress.iterations or {}
    progress.iterations = counts | {n: counts.get(n, 1) + 1 for n in loop if n in plan.loops}
    progress.instances += len(loop)
    for name in loop:
        state = turn.edit(turn.current(name))
        state.sent_back_by = sender
        state.needs_ended = sum(need not in loop for need in plan.steps[name].needs)
        for step in plan.dependants[name] if name != last else ():
            if step.id not in loop:
                turn.edit(turn.current(step.id)).needs_ended -= 1
