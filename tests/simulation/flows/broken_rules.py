"""The engine's rules of flow, each broken on purpose, with the promise that must notice."""

from copy import copy
from dataclasses import replace

from wfq.engine import approvals, gates, graph, remains, rules, starting, successes, undoing

_APPROVAL = "an_effect_has_an_approval_of_its_iteration_and_of_every_item"
_BOUNDS = "concurrency_and_max_parallel_bound_the_attempts"
_ENDS = "a_step_ends_as_its_definition_says"
_UNDO = "only_finished_work_is_undone_and_dependants_first"


def carry_the_first_approval(sound, scope, step):
    first = copy(scope)
    first._iterations = None
    return sound(scope, step) and sound(first, step)


def let_one_item_approve(sound, turn, instance, output):
    state = turn.edit(instance)
    state.approved |= any(turn.peek(f"{instance}.{n}").approved for n in range(state.items or 0))
    sound(turn, instance, output)


def reverse_the_results(sound, turn, instance, output):
    sound(turn, instance, output[::-1] if turn.peek(instance).items else output)


def rest_in_a_place(sound, turn, state):
    if state.status != "fanned":
        sound(turn, state)


def undo_all_at_once(sound, turn):
    while turn.progress.last_done:
        before, turn.progress.undos_open = turn.progress.undos_open, 0
        sound(turn)
        turn.progress.undos_open += before


def undo_when_abandoned(sound, turn):
    return sound(turn) or (turn.progress.last_done and turn.progress.status == "abandoned")


def keep_the_key_of_an_undone_step(sound, run, *rest):
    return sound(replace(run, undone={}), *rest)


def overlook_what_was_undone(sound, old, plan, run, carried, altered):
    return sound(old, plan, run, carried, set())


def forget_the_items(sound, old):
    carried, unknown = sound(old)
    return {name: each for name, each in carried.items() if "." not in name}, unknown


def call_a_stop_a_failure(sound, turn, status, error):
    sound(turn, "failed" if status == "stopped" else status, error)


def misread(part, **fields):
    def misreading(sound, plan, *rest):
        steps = {
            name: replace(step, **{part: replace(getattr(step, part), **fields)})
            for name, step in plan.steps.items()
            if getattr(step, part)
        }
        return sound(replace(plan, steps=plan.steps | steps), *rest)

    return misreading


def ignore_concurrency(sound, plan, *rest):
    return sound(replace(plan, concurrency=9), *rest)


BROKEN_RULES = [
    (_APPROVAL, gates, "lack_of_approval", lambda *_: None),
    (_APPROVAL, gates, "lack_of_approval", carry_the_first_approval),
    (_APPROVAL, successes, "succeed", let_one_item_approve),
    ("an_approval_is_for_one_effect", approvals, "drop_answers", overlook_what_was_undone),
    (_ENDS, successes, "succeed", reverse_the_results),
    (_ENDS, rules, "advance", misread("exit", max_iterations=4)),
    ("a_job_is_wanted_and_gets_its_own_values", rules, "advance", misread("when", test="exists")),
    (_BOUNDS, rules, "advance", misread("for_each", max_parallel=16)),
    (_BOUNDS, rules, "advance", ignore_concurrency),
    ("a_step_waits_only_for_steps_that_work", graph, "give_up_place", rest_in_a_place),
    (
        "staggered_items_start_within_their_window",
        rules,
        "advance",
        misread("for_each", stagger_ms=9000),
    ),
    (_UNDO, undoing, "go_on", undo_all_at_once),
    (_UNDO, undoing, "is_due", undo_when_abandoned),
    ("a_run_that_does_not_succeed_undoes_all_that_it_finished", undoing, "is_due", lambda *_: 0),
    ("finished_work_stands_until_it_is_undone", remains, "outputs_of", forget_the_items),
    (
        "a_key_changes_only_with_the_input_or_an_undo",
        starting,
        "idempotency_key",
        keep_the_key_of_an_undone_step,
    ),
    (
        "the_line_has_the_worst_status_and_the_last_iterations",
        graph,
        "worsen",
        call_a_stop_a_failure,
    ),
]
