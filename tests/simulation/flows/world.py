"""A world whose workflow is a written definition, and the moves that only it has."""

from dataclasses import replace

from tests.simulation.flows.definitions import random_definition
from tests.simulation.flows.language import Shape
from tests.simulation.flows.promises import in_flows
from tests.simulation.flows.truth import FlowRun
from tests.simulation.moves import move
from tests.simulation.plans import PLANTED, is_human, is_wait
from tests.simulation.retrying import unrecovered
from tests.simulation.truth import ABSENT, Done
from tests.simulation.world import World
from wfq.engine.continuation import continuation_of
from wfq.engine.decisions import Decisions
from wfq.engine.doubts import Undecided
from wfq.model.bundle import Manifest
from wfq.model.outcome import Outcome
from wfq.model.runs import Origin, RunState
from wfq.model.values import dump


class FlowWorld(World):
    kind = "flows"
    roughness = 0.35  # A run has more attempts here, and would seldom come to its later steps.

    def first_run(self):
        self.written, plan, refused = random_definition(self.chance)
        self.manifests = {"w": Manifest(plan, {})}
        self.approvals = {}  # by run and instance, the answers that an effect started on
        self.seen.update(f"refused: {code}" for code in refused)
        state = RunState("r0", Origin("w", "w", "key"), self.random_value())
        return FlowRun(plan, state, "r0", shape=Shape(self.written["steps"]))

    def describe(self):
        steps = self.written["steps"]
        return [f"  {name}: {dump(step).decode()}" for name, step in steps.items()]

    def random_value(self, depth=1):
        chance = self.chance
        value = {"flag": chance.random() < 0.7, "n": chance.randint(0, 3)}
        if depth:
            items = [self.random_value(0) for _ in range(chance.choice([0, 1, 2, 3, 3]))]
            value |= {"value": PLANTED, "list": items}
        return value

    def success(self, attempt):
        step = attempt.dispatch.step
        if is_human(step):
            approved = self.chance.random() < 0.85
            return Outcome("succeeded", dump({"approved": approved}), approved=approved)
        misfit = self.chance.random() < 0.02 and not step.is_undo
        return Outcome("succeeded", dump(PLANTED if misfit else self.random_value()))


@in_flows
@move(8, lambda world: [each for each in world.open if is_wait(each.dispatch.step)], owed=True)
def send_the_event(world, attempt):
    attempt.claimed_at = world.now
    world.report(attempt, world.success(attempt))


@in_flows
@move(5, unrecovered, owed=True)
def retry_a_flow(world, run_id):
    """The person decides what wfq asks about, and now and then has finished work done again."""
    chance, old = world.chance, world.runs[run_id]
    run, assume, keep = old.successor(), {}, []
    rerun = [name for name in run.inherited if chance.random() < 0.03]
    while True:
        decisions = Decisions(rerun, assume, keep)
        try:
            made = continuation_of(
                world.stored(old.id), old.plan, "w", "w", (), decisions, old.plan
            )
            break
        except Undecided as refusal:
            for name in refusal.steps:
                assert name not in decisions.steps, f"{name} was decided, and is asked again"
                world.seen["decision asked for an item"] += "." in name
                world.seen["decision asked for an undo"] += name in run.undo_in_doubt
                if chance.random() < 0.5 or is_human(old.plan.step_at(name)):
                    rerun.append(name)
                elif name in run.inherited:
                    keep.append(name)
                else:
                    assume[name] = world.random_value()
    world.story.append(f"      {decisions}")

    run.in_doubt -= {*decisions.steps}
    for name in rerun:
        run.inherited.pop(name, None)
        run.effected.discard(name)
        run.undone[name] += name in run.undo_in_doubt
    run.inherited |= {name: replace(run.inherited[name], input=ABSENT) for name in keep}
    run.inherited |= {name: Done(output) for name, output in assume.items()}
    run.state = replace(made.run, id=f"r{len(world.runs)}")
    world.admit(run)
