"""A person who continues the runs that did not succeed, and the promises that bind wfq then."""

import json
from dataclasses import replace

from tests.simulation.moves import move
from tests.simulation.plans import PLANTED, is_human
from tests.simulation.promises import at_dispatch, in_plain
from tests.simulation.truth import ABSENT, Done
from wfq.engine.continuation import continuation_of
from wfq.engine.decisions import Decisions
from wfq.engine.doubts import Undecided
from wfq.engine.resuming import resume

_LONGEST_CHAIN = 5
_ASSUMED = {"flag": True, "value": f"{PLANTED} assumed"}


def unrecovered(world):
    roots = [run for run in world.runs.values() if not run.waiter]
    failed = not world.live() and roots[-1].lines[0]["status"] != "succeeded"
    return [roots[-1].id] if failed and len(roots) < _LONGEST_CHAIN else []


@in_plain
@move(5, unrecovered, owed=True)
def retry(world, run_id):
    """The person decides what wfq asks about, and now and then something else too."""
    chance, old = world.chance, world.runs[run_id]
    run, alone = old.successor(), len(world.manifests) == 1
    revised = [name for name in old.plan.steps if alone and chance.random() < 0.04]  # by --latest
    asked = [path for path in _paths(run) if chance.random() < 0.06]
    rerun, assume, keep = [], {}, []
    while True:
        for path in asked:
            assert path not in (*rerun, *assume, *keep), f"{path} was decided, and is asked again"
            owner, name = _owner(run, path)
            if chance.random() < 0.6 or is_human(owner.plan.steps[name]):
                rerun.append(path)
            elif name in owner.inherited and chance.random() < 0.5:
                keep.append(path)
            else:
                assume[path] = _ASSUMED
        decisions, stored = Decisions(rerun, assume, keep), world.stored(old.id)
        try:
            if alone:
                made = continuation_of(stored, old.plan, "w", "w", revised, decisions, old.plan)
            else:
                made = resume(world.records, stored, "w", decisions, "w")
            break
        except Undecided as refusal:
            asked = refusal.steps
            world.seen["decision asked for"] += 1
            world.seen["decision asked for in a child"] += any("/" in path for path in asked)
    world.story.append(f"      {decisions}, revised={revised}")

    run.inherited = {
        name: done for name, done in run.inherited.items() if name not in revised or name in keep
    }
    for path in (*rerun, *assume, *keep):
        owner, name = _owner(run, path)
        known = owner.inherited.pop(name, None)
        owner.in_doubt.discard(name)
        if path in rerun:
            owner.effected.discard(name)
        else:
            owner.inherited[name] = replace(known, input=ABSENT) if path in keep else Done(_ASSUMED)
    run.state = replace(made.run, id=f"r{len(world.runs)}")
    world.seen["step reused"] += len(made.reused)
    world.admit(run)


def _paths(run):
    """A step with an unfinished child stands for that child's steps."""
    for name in run.plan.steps:
        heir = run.heirs.get(name)
        yield from (f"{name}/{path}" for path in _paths(heir)) if heir else [name]


def _owner(run, path):
    *calls, name = path.split("/")
    for call in calls:
        run = run.heirs[call]
    return run, name


@in_plain
@at_dispatch
def a_finished_step_is_not_run_again(world, run, dispatch):
    done = run.inherited.get(dispatch.step.id)
    assert not done or done.input not in (ABSENT, json.loads(dispatch.input))


@at_dispatch
def an_unknown_outcome_waits_for_a_person(world, run, dispatch):
    assert dispatch.attempt.instance not in run.in_doubt


@at_dispatch
def a_gated_effect_is_had_again_only_on_request(world, run, dispatch):
    assert dispatch.attempt.instance not in run.effected
