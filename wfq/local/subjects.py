"""The workflows that a test runs: the one that was named, and the children that it calls."""

from dataclasses import dataclass, field, replace

from wfq.definition.home import Home
from wfq.definition.phrases import listed
from wfq.definition.planning import compile_plan
from wfq.definition.validate import Verdict, validate
from wfq.local.drafts import valid_draft
from wfq.local.pinning import pinned
from wfq.model.bundle import Manifest
from wfq.model.config import Config
from wfq.model.kinds.action import Action, is_of_memory
from wfq.model.kinds.wait import event_of
from wfq.model.kinds.workflow import Child
from wfq.model.plan import Plan, Step


@dataclass(frozen=True)
class Subject:
    home: Home
    config: Config
    plan: Plan
    unrunnable: frozenset[str]  # step ids
    children: dict[str, "Subject"]  # by step id
    writers: frozenset[str]  # the ids of steps that declare `write`
    manifests: dict[str, Manifest] = field(default_factory=dict)  # of the one that was named

    def why_stubbed(self, step: Step) -> str | None:
        """Why the step may not really run in a test, as the rest of a sentence about it."""
        if step.gated_effects:
            return f"has the effect {listed(step.gated_effects)}, so a test never runs it"
        if step.is_undo:
            return "is an undo, so a test never runs it"
        if step.work.kind in ("model", "agent", "judgment", "human"):
            return f"is of kind {step.work.kind}, so a test never runs it"
        if event := event_of(step.work):
            return f"waits for the event {event}, which a test never sends"
        if isinstance(step.work, Action) and "llm" in step.work.requires:
            return "uses an action that calls a model, so a test never runs it"
        if step.id in self.unrunnable and not isinstance(step.work, Child):
            return "uses an action that wfq cannot run"
        return None


def subject_of(verdict: Verdict, config: Config) -> Subject:
    """Raises Refused if the workflow, or one that it calls, is not valid."""
    manifests = pinned(verdict, valid_draft)
    return replace(_subject(verdict, config, {}), manifests=manifests)


def _subject(verdict: Verdict, config: Config, known: dict[str, Subject]) -> Subject:
    draft = valid_draft(verdict)
    home, plan = draft.home, compile_plan(draft, config)
    children = {}
    for step in plan.steps.values():
        if isinstance(step.work, Child):  # Validation has ruled out cycles.
            if (name := step.work.workflow) not in known:
                known[name] = _subject(validate(home, home.path_of(name), config), config, known)
            children[step.id] = known[name]
    paths = (issue.path.split(".") for issue in verdict.unrunnable)
    unrunnable = frozenset(".".join(path[1:-1]) for path in paths if path[0] == "steps")
    writers = frozenset(n for n, step in draft.steps.items() if "write" in draft.effects_of(step))
    # A test's memory is its own.
    writers -= {n for n, step in plan.steps.items() if is_of_memory(step.work)}
    return Subject(home, config, plan, unrunnable, children, writers)
