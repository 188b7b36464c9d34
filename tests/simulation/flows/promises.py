"""What must hold of lists, branches, rework, waits and undos."""

import json
from collections import Counter
from functools import partial

from tests.simulation.flows.language import filled, is_binding, is_timed, needs_a_person
from tests.simulation.promises import at_dispatch, at_every_event, at_the_end, only_in
from tests.simulation.truth import ABSENT
from wfq.model.effects import Dispatch, SetTimer
from wfq.model.values import digest

in_flows = only_in("flows")


@in_flows
@at_every_event
def a_step_ends_as_its_definition_says(world, turn):
    """It comes first, since the others judge by what it has followed."""
    run = turn.run
    was_held = {name: run.is_held_back(step) for name, step in run.shape.steps.items()}
    if not (run.lines or run.broken_off):
        run.follow(turn.change, world.now, world.seen)
    for dispatch in turn.of(Dispatch):
        assert not (dispatch.attempt.number == 1 and was_held.get(dispatch.step.id)), "halted"


def gated_visit(run, name):
    """The instance's visit, if what the instance does needs a person."""
    visit, _ = run.job_of(name)
    work = visit.step["undo"] if name.endswith(".undo") else visit.step
    return visit if needs_a_person(work) else None


@in_flows
@at_dispatch
def an_effect_has_an_approval_of_its_iteration_and_of_every_item(world, run, dispatch):
    name = dispatch.attempt.instance
    if (visit := gated_visit(run, name)) is not None:
        assert visit.is_approved, name
        world.seen["effect approved"] += 1
        world.seen["effect approved in a later iteration"] += visit.iteration > 1
        world.seen["effect approved item by item"] += any(len(p.jobs) > 1 for p in visit.people)
        world.seen["undo approved"] += name.endswith(".undo")


@in_flows
@at_dispatch
def an_approval_is_for_one_effect(world, run, dispatch):
    name = dispatch.attempt.instance
    if (visit := gated_visit(run, name)) is not None:
        answers = {job.done.by for person in visit.people for job in person.jobs if job.done}
        world.approvals[run.id, name] = answers
        for before in world.runs.values():
            last = before.attempts.get(name, [None])[-1]
            if last and last.heard == "succeeded":
                assert not answers & world.approvals[before.id, name], name
                world.seen["effect approved anew"] += 1


@in_flows
@at_dispatch
def a_job_is_wanted_and_gets_its_own_values(world, run, dispatch):
    name = dispatch.attempt.instance
    visit, job = run.job_of(name)
    given = job.input
    if name.endswith(".undo") and job.done:
        read = partial(visit.read, index=job.index, own=job.done.output)
        given = filled(visit.step["undo"]["with"], read)
    assert job.wanted, name
    assert json.loads(dispatch.input) == given, name
    _count(world.seen, run, visit)


@in_flows
@at_dispatch
def finished_work_stands_until_it_is_undone(world, run, dispatch):
    name = dispatch.attempt.instance
    if done := run.inherited.get(name):
        assert done.input not in (ABSENT, json.loads(dispatch.input)), name
        assert not is_binding(run.job_of(name)[0].step), name
    world.seen["undone step done again"] += bool(run.undone[name])


@in_flows
@at_dispatch
def a_key_changes_only_with_the_input_or_an_undo(world, run, dispatch):
    name, key = dispatch.attempt.instance, dispatch.idempotency_key
    owner = name, dispatch.input, run.undone[name.removesuffix(".undo")]
    assert world.keys.setdefault(owner, key) == key
    assert world.keys.setdefault(key, owner) == owner


@in_flows
@at_every_event
def concurrency_and_max_parallel_bound_the_attempts(world, turn):
    run = turn.run
    out = [a.dispatch for a in run.every_attempt() if not a.heard] + turn.of(Dispatch)
    counts = Counter(run.job_of(dispatch.attempt.instance)[0] for dispatch in out)
    assert sum(visit.step["kind"] != "wait" for visit in counts) <= world.written["concurrency"]
    for visit, count in counts.items():
        assert count <= visit.step.get("max_parallel", len(visit.jobs)), visit.name
        world.seen["max_parallel reached"] += count == visit.step.get("max_parallel") == 2


@in_flows
@at_every_event
def a_step_waits_only_for_steps_that_work(world, turn):
    """So no place is held by a wait, nor by a list between its staggered items."""
    run, told = turn.run, turn.run.state.steps | turn.change.steps
    if run.lines or run.broken_off or turn.change.progress.started_at is None:
        return
    begun = {name for name, state in told.items() if state.status in ("dispatched", "delayed")}
    working, waiting = 0, []
    for visit in (visit for visit in run.present.values() if not visit.status):
        if visit.step["kind"] != "wait" and any(job.name in begun for job in visit.jobs):
            working += 1
        elif visit.name not in told or told[visit.name].status in ("pending", "ready"):
            waiting.append(visit.name)
    assert not waiting or working == world.written["concurrency"], waiting


@in_flows
@at_every_event
def staggered_items_start_within_their_window(world, turn):
    for timer in turn.of(SetTimer):
        visit = turn.run.visits.get(name := timer.timer.removeprefix("retry:"))
        if visit and "for_each" in visit.step:
            assert "stagger" in visit.step, name
            assert timer.at < turn.change.steps[name].started_at + 1000, name
            world.seen["item staggered"] += 1


@in_flows
@at_dispatch
def only_finished_work_is_undone_and_dependants_first(world, run, dispatch):
    name = dispatch.attempt.instance
    if not name.endswith(".undo"):
        assert not run.ending, name
        return
    visit, job = run.job_of(name)
    assert run.ending in ("failed", "stopped", "timed_out"), name
    assert job.done, name
    visits = list(run.visits.values())
    for later in visits[visits.index(visit) + 1 :]:
        if "undo" in later.step and visit.id in (later.id, *run.shape.above[later.id]):
            for undo in (f"{each.name}.undo" for each in later.jobs if each.done):
                assert _is_over(run, later, undo), f"{name} starts before {undo} has ended"
                world.seen["undo after a dependant's"] += 1
    world.seen["item undone"] += job.index is not None
    world.seen["iteration undone"] += visit.iteration > 1


@in_flows
@at_the_end
def a_run_that_does_not_succeed_undoes_all_that_it_finished(world, run, line):
    if run.broken_off or run.ending in ("succeeded", "abandoned"):
        assert run.broken_off or "undo" not in line
        return
    visits = (visit for visit in run.visits.values() if "undo" in visit.step)
    undos = {f"{job.name}.undo": visit for visit in visits for job in visit.jobs if job.done}
    assert all(_is_over(run, visit, undo) for undo, visit in undos.items())
    fates = {run.attempts[undo][-1].heard if undo in run.attempts else None for undo in undos}
    verdict = "succeeded" if fates == {"succeeded"} else "failed" if fates else None
    assert line.get("undo") == verdict
    world.seen[f"undo {verdict}"] += 1


@in_flows
@at_the_end
def the_line_has_the_worst_status_and_the_last_iterations(world, run, line):
    if not run.broken_off:
        assert line["status"] == run.ending
        for name, visit in run.present.items():
            assert line["steps"][name]["status"] == visit.status, name
        result = filled(
            world.written["result"], lambda path: run.present[path.split(".")[1]].output
        )
        assert line["output_digest"] == (digest(result) if run.ending == "succeeded" else None)


def _is_over(run, visit, undo):
    """It has been tried, unless it lacks an approval or a value."""
    if attempts := run.attempts.get(undo):
        return attempts[-1].heard is not None
    _, job = run.job_of(undo)
    read = partial(visit.read, index=job.index, own=job.done.output)
    sure = visit.is_approved and all(person.approved for person in visit.people)
    refused = needs_a_person(visit.step["undo"]) and not sure
    return refused or filled(visit.step["undo"]["with"], read) is ABSENT


def _count(seen, run, visit):
    step, text = visit.step, json.dumps(visit.step.get("when"))
    past = any(visit.seen[need].status != "succeeded" for need in step["needs"])
    seen[f"join {step['join']} past a gap"] += past
    seen["join always in a halted run"] += run.halted and not run.ending
    seen["default for a step"] += any(
        each.output is ABSENT and f'{each.id}.output"' in json.dumps(step.get("with"))
        for each in visit.seen.values()
        if each.id in run.shape.above[visit.id]
    )
    seen["fanned-out human"] += step["kind"] == "human" and "for_each" in step
    seen["fanned-out wait"] += step["kind"] == "wait" and "for_each" in step and not is_timed(step)
    seen.update(f"when {test}" for test in TESTS if f'"{test}":' in text)


TESTS = ("equals", "not_equals", "in", "exists", "gt", "gte", "lt", "lte", "all", "any")
