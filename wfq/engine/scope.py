"""What references mean to one step instance."""

from wfq.engine.turn import Turn
from wfq.model.instances import UNDO, Instance, whole_of
from wfq.model.into import trigger_fields
from wfq.model.references import MissingPath, follow, substitute
from wfq.model.runs import StepState
from wfq.model.values import Json


class Scope:
    """With no instance, the result's. An undo sees the run as the instance that it reverses did."""

    def __init__(self, turn: Turn, instance: str = "") -> None:
        self.turn = turn
        self.instance = instance
        self._iterations = turn.progress.iterations
        if instance.endswith(UNDO):
            self._iterations = self._state(instance.removesuffix(UNDO)).iterations

    @property
    def own(self) -> Instance:
        return Instance.parse(self.instance)

    def instance_of(self, step: str) -> str:
        return self.turn.plan.instance_of(step, self._iterations)

    def state_of(self, step: str) -> StepState:
        return self._state(self.instance_of(step))

    def value_of(self, mapping: Json) -> Json:
        """Raises MissingPath."""
        return substitute(mapping, self.resolve)

    def resolve(self, reference: str) -> Json:
        match segments := reference.split("."):
            case ["input", *_]:
                return follow(self.turn.run.input, segments, 1)
            case ["steps", step, "output", *_]:
                return follow(self._output_of(step, reference), segments, 3)
            case ["steps", step, "status"]:
                return self.state_of(step).status
            case ["steps", step, "error"]:
                state = self.state_of(step)
                return state.error if state.status == "failed" else None
            case ["item", *_]:
                return follow(self._item(), segments, 1)
            case ["index"]:
                return self.own.item
            case ["loop", "iteration"]:
                return self.own.iteration
            case ["loop", "previous", *_]:
                sender = self._state(whole_of(self.instance)).sent_back_by
                return follow(self._earlier_output(sender, reference), segments, 2)
            case ["loop", "steps", step, "output", *_]:
                before = (Instance.parse(self.instance_of(step)).iteration or 1) - 1
                instance = str(Instance(step, before)) if before else None
                return follow(self._earlier_output(instance, reference), segments, 4)
        run = self.turn.run
        fields = {**trigger_fields(run.origin), "run_id": run.origin.first_run or run.id}
        return follow(fields, segments, 1)

    def _state(self, instance: str) -> StepState:
        return self.turn.peek(instance) or StepState(instance)

    def _output_of(self, step: str, reference: str) -> Json:
        if self.instance.startswith(step) and self.own.step == step:  # in its exit, or its undo
            return self._state(self.instance.removesuffix(UNDO)).output
        if not (state := self.state_of(step)).has_output:
            fate = "failed" if state.status == "failed" else "was skipped"
            raise MissingPath(f"{reference} is missing: step {step} {fate}")
        return state.output

    def _earlier_output(self, instance: str | None, reference: str) -> Json:
        if instance is None:
            raise MissingPath(f"{reference} is missing: this is the first iteration")
        if not (state := self._state(instance)).has_output:
            raise MissingPath(f"{reference} is missing: step {instance} gave no output")
        return state.output

    def _item(self) -> Json:
        own = self.own
        fan_out = self.turn.plan.steps[own.step].for_each
        assert fan_out is not None
        assert own.item is not None
        items = fan_out.items
        while not isinstance(items, list):
            try:
                return self.resolve(items["$ref"])[own.item]
            except MissingPath:
                items = items["default"]
        return self.value_of(items[own.item])  # The whole list for each item would be quadratic.
