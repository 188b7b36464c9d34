"""Which instances a person means by a name that stands for several.

A step's id, or an iteration of a fan-out, means those of its instances that are in doubt, so that
what is known to be done is not done again. With none in doubt it means the last iteration that has
begun, and of a fan-out, its items only if they all finished.
"""

from collections.abc import Collection

from wfq.engine.decisions import Decisions
from wfq.model.instances import Instance, step_of, whole_of
from wfq.model.plan import Plan
from wfq.model.runs import RunState


def exact_part(decisions: Decisions, plan: Plan) -> Decisions:
    def exact(names: Collection[str]) -> list[str]:
        return [name for name in names if not _is_broad(plan, name)]

    assume = {name: decisions.assume[name] for name in exact(decisions.assume)}
    return Decisions(exact(decisions.rerun), assume, exact(decisions.keep), decisions.within)


def narrowed(decisions: Decisions, plan: Plan, run: RunState, doubts: Collection[str]) -> Decisions:
    def meant(name: str) -> list[str]:
        if not _is_broad(plan, name):
            return [name]
        if doubted := [each for each in doubts if covers(name, each) and plan.step_at(each)]:
            return doubted
        whole = _whole(plan, run, name)
        state = run.steps.get(whole)
        finished = state.items if state and state.output_digest else None
        return [f"{whole}.{index}" for index in range(finished)] if finished else [whole]

    assume = {_whole(plan, run, name): output for name, output in decisions.assume.items()}
    rerun = [each for name in decisions.rerun for each in meant(name)]
    keep = [each for name in decisions.keep for each in meant(name)]
    return Decisions(dict.fromkeys(rerun), assume, dict.fromkeys(keep), decisions.within)


def covers(name: str, instance: str) -> bool:
    return name in (instance, whole_of(instance), step_of(instance))


def _is_broad(plan: Plan, name: str) -> bool:
    step = plan.graph.get(name) or plan.step_at(name)
    return name in plan.loop_of or bool(step and step.for_each and whole_of(name) == name)


def _whole(plan: Plan, run: RunState, name: str) -> str:
    if name not in plan.loop_of:
        return name
    begun = (each for each, state in run.steps.items() if state.idempotency_key)
    own = (Instance.parse(each) for each in (*begun, *run.carried) if step_of(each) == name)
    return str(Instance(name, max((each.iteration or 1 for each in own), default=1)))
