"""One coming of the work to a step: what it can see, and so what it is to do."""

from dataclasses import dataclass, field
from functools import cached_property, partial

from tests.simulation.flows.language import Shape, filled, holds, picks_items, walk
from tests.simulation.truth import ABSENT, Done


@dataclass(eq=False)
class Job:
    """What one attempt would be for: a step with no list, or one item."""

    name: str
    index: int | None
    wanted: bool | None  # None if its `when` fails it
    input: object
    done: Done | None = None


@dataclass(eq=False)
class Visit:
    shape: Shape = field(repr=False)
    id: str
    iteration: int
    run_input: dict = field(repr=False)
    seen: dict = field(repr=False)  # the visit to each step above it
    earlier: dict = field(repr=False)  # each step's visit before its present one
    sender: "Visit | None" = field(repr=False)
    began_at: int
    # Once it has ended:
    status: str | None = None
    output: object = ABSENT  # as later steps see it
    tolerated: bool = False
    approved: bool = False
    blame: str | None = None  # "failure" or "unknown", unless it succeeded or a `when` skipped it

    @property
    def step(self):
        return self.shape.steps[self.id]

    @cached_property
    def name(self):
        return f"{self.id}@{self.iteration}" if self.shape.around(self.id) else self.id

    @cached_property
    def barred_by(self):
        """Why its join keeps it from running, if it does."""
        needs, join = [self.seen[need] for need in self.step["needs"]], self.step["join"]
        if any(need.blame == "unknown" for need in needs):
            return "unknown"
        if join == "all":
            needs = [need for need in needs if need.status != "succeeded" and not need.tolerated]
        elif join == "always" or any(need.status == "succeeded" for need in needs):
            return None
        return needs and ("failure" if any(need.blame for need in needs) else "when")

    @cached_property
    def wanted(self):
        if self.barred_by:
            return False
        return picks_items(self.step) or holds(self.step.get("when"), self.read)

    @cached_property
    def items(self):
        return filled(self.step["for_each"], self.read)

    @cached_property
    def jobs(self):
        if not self.wanted:
            return []
        if "for_each" not in self.step:
            return [self._job(self.name, None)]
        count = len(self.items) if isinstance(self.items, list) else 0
        return [self._job(f"{self.name}.{index}", index) for index in range(count)]

    def _job(self, name, index):
        step, read = self.step, partial(self.read, index=index)
        given = filled(step.get("with", []), read)
        if step["kind"] == "wait":
            given = {key: filled(step[key], read) for key in ("key", "until") if key in step}
        return Job(name, index, holds(step.get("when"), read), given)

    @property
    def people(self):
        return [self.seen[name] for name in self.shape.humans_above(self.id)]

    @property
    def is_approved(self):
        """All the people above approved or were excused, and one was asked in this iteration."""
        around = self.shape.around(self.id)
        near = self.shape.loops[around[0]] if around else self.shape.steps
        content = (p.approved or (p.status == "skipped" and not p.blame) for p in self.people)
        return all(content) and any(p.approved and p.id in near for p in self.people)

    def read(self, path, index=None, own=ABSENT):
        match path.split("."):
            case ["input", *fields]:
                return walk(self.run_input, fields)
            case ["item", *fields]:
                return walk(self.items[index], fields)
            case ["index"]:
                return index
            case ["steps", name, "output", *fields]:
                return walk(own if name == self.id else self.seen[name].output, fields)
            case ["steps", name, "status"]:
                return self.seen[name].status
            case ["steps", name, "error"]:
                return "a line" if self.seen[name].status == "failed" else None
            case ["loop", "iteration"]:
                return self.iteration
            case ["loop", "previous"]:
                return self.sender and self.sender.output
            case ["loop", "steps", name, "output"]:
                return self.earlier[name].output if name in self.earlier else ABSENT
        raise NotImplementedError(f"Teach the simulation to read {path}.")
