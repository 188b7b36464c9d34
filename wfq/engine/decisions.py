"""What a person says of the steps of a run that is to be continued."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from wfq.model import values
from wfq.model.errors import Refused
from wfq.model.instances import step_of, whole_of
from wfq.model.misfits import Misfit
from wfq.model.plan import Plan, Step
from wfq.model.runs import Carried
from wfq.model.schemas import Schema
from wfq.model.values import Json

_LIST = Schema({"type": "array"})


@dataclass(frozen=True)
class Decisions:
    rerun: Collection[str] = ()
    assume: Mapping[str, Json] = field(default_factory=dict)  # each step's output
    keep: Collection[str] = ()  # assumed, with the output that the step gave
    within: str = ""  # what a person types before the name of a step, if the run is a child

    @staticmethod
    def checked(rerun: Collection[str], assume: Mapping[str, object]) -> "Decisions":
        outputs = {}
        for name, output in assume.items():
            try:
                outputs[name] = values.as_json(output)
            except values.NotJson as error:
                raise Refused("input", f"The output for {name} is not JSON: {error}.") from None
        return Decisions(rerun, outputs)

    @property
    def steps(self) -> list[str]:
        return [*self.rerun, *self.assume, *self.keep]

    def check_against(self, plan: Plan, unknown: Collection[str]) -> None:
        """A step whose outcome is `unknown` needs a decision even if the plan has lost it."""
        known = dict.fromkeys((*plan.graph, *unknown))
        for name in self.steps:
            step = plan.graph.get(name) or plan.step_at(str(name))
            path, assumed = f"{self.within}{name}", name in self.assume or name in self.keep
            if step is None and name not in known:
                near = get_close_matches(str(name), known, n=1)
                hint = f"Did you mean {self.within}{near[0]}?" if near else ""
                mend = hint or "`wfq inspect` lists the steps."
                raise Refused("invalid", f"The run has no step {path!r}. {mend}")
            if assumed and name in self.rerun:
                cause = f"Step {path} cannot be both rerun and assumed."
                raise Refused("invalid", f"{cause} Choose one.")
            if assumed and step and step.work.kind == "human":
                raise Refused(
                    "invalid",
                    f"Step {path} is a person's to decide, so it cannot be assumed. Leave that "
                    "out: the retry asks again, unless an approval still stands.",
                )

    def assumed(self, plan: Plan, known: Mapping[str, Carried], run_id: str) -> dict[str, Carried]:
        """The outputs that the plan's steps are to have, whatever their input."""
        found = {name: _kept(name, known) for name in self.keep}
        found |= {name: Carried(v, run_id, assumed=True) for name, v in self.assume.items()}
        found = {name: each for name, each in found.items() if plan.step_at(name)}
        for name, each in found.items():
            if misfit := misfit_of(plan.steps[step_of(name)], name, each.output):
                cause = misfit.detail.rstrip(".") if name in self.assume else misfit.line
                raise Refused("input", f"The output for {name} does not fit its schema: {cause}.")
        return found


def misfit_of(step: Step, instance: str, output: Json) -> Misfit | None:
    if step.for_each is None or whole_of(instance) != instance:
        return step.output.misfit(output, "output")
    if misfit := _LIST.misfit(output, "output"):
        return misfit
    given = (result for result in output if result is not None or not step.picks_items)
    return next(filter(None, (step.output.misfit(result, "output") for result in given)), None)


def _kept(name: str, known: Mapping[str, Carried]) -> Carried:
    if name not in known or known[name].error is not None:
        raise Refused("invalid", f"Step {name} gave no output to assume. Give one with --output.")
    return replace(known[name], idempotency_key=None, assumed=True)
