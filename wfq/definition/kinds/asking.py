"""Model and judgment steps, and the lanes that any step calls."""

from collections.abc import Callable, Iterator

from wfq.definition.draft import Draft
from wfq.definition.format.steps import ActionStep, AgentStep, JudgmentStep, ModelStep, Step
from wfq.definition.issues import Place
from wfq.definition.judgments import judgment_of, outputs_can_fit
from wfq.definition.prompts import prompt_of
from wfq.model.extras import has_extra
from wfq.model.kinds.asking import Judgment, Model
from wfq.model.lane_uses import lanes_of
from wfq.model.lanes import Lane, how_to_configure
from wfq.model.prices import is_priced


def work(draft: Draft, step: ModelStep | JudgmentStep) -> Model | Judgment:
    if isinstance(step, ModelStep):
        return Model(step.lane, prompt_of(draft, step))
    return judgment_of(step, step.output)


def lane_needs(draft: Draft, step: Step) -> list[str]:
    """What a worker must offer to reach the lanes that the step uses."""
    names = (name for _, name in _lanes_of(draft, step))
    lanes = draft.config.lanes
    return [f"mac.subscription:{name}" for name in names if lanes.get(name, Lane()).command]


def lanes_used(draft: Draft) -> dict[str, tuple[Place, str]]:
    """Each known lane that the workflow calls, with the first place and part that do."""
    uses: dict[str, tuple[Place, str]] = {}
    for user, step in draft.steps.items():
        for field, name in _lanes_of(draft, step):
            uses.setdefault(name, (("steps", user, field), user))
    if draft.top.evaluate:
        uses.setdefault(draft.top.evaluate.lane, (("evaluate", "lane"), "evaluate"))
    return {name: use for name, use in uses.items() if name in draft.lanes}


def _lanes_of(draft: Draft, step: Step) -> Iterator[tuple[str, str]]:
    """Each with the field that leads to it."""
    actions: list[tuple[str, str]] = []
    if isinstance(step, ModelStep | AgentStep):
        yield "lane", step.lane
    if isinstance(step, JudgmentStep):
        asked = Judgment(step.question, step.caller)
        yield from (("caller", name) for name in lanes_of(asked, draft.config))
    elif isinstance(step, ActionStep):
        actions = [("uses", step.uses)]
    elif isinstance(step, AgentStep):
        actions = [("tools", tool) for tool in step.tools]
    for field, action in actions:
        if (package := draft.actions.get(action)) and not package.errors:
            yield from ((field, name) for name in lanes_of(package.work, draft.config))


def _lanes_are_configured(draft: Draft) -> None:
    for name, (place, user) in lanes_used(draft).items():
        if not draft.config.lanes.get(name, Lane()).is_configured:
            cause = f"{user} calls the lane {name}, which is not configured."
            draft.findings.warn(place, "lane-unconfigured", cause, f"{how_to_configure(name)}.")


def _budgeted_lanes_are_priced(draft: Draft) -> None:
    if draft.top.budget_usd_month is None:
        return
    for name in lanes_used(draft):
        lane = draft.config.lanes.get(name, Lane())
        if not lane.is_configured or lane.usd_per_million_in is not None:
            continue
        cause = f"The lane {name} has no known prices, so the budget does not count its calls."
        if lane.url and not has_extra("models"):
            cause = f"The lane {name} has no prices, and wfq[models] is not here to look them up."
        elif is_priced(lane):
            continue
        mend = f"Give [lanes.{name}] usd_per_million_in and usd_per_million_out, 0 if it is free."
        draft.findings.warn(("budget_usd_month",), "unpriced-lane", cause, mend)


RULES: tuple[Callable[[Draft], None], ...] = (
    _lanes_are_configured,
    _budgeted_lanes_are_priced,
    outputs_can_fit,
)
