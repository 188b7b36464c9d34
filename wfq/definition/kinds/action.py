"""Action steps."""

from collections.abc import Callable

from wfq.definition.draft import Draft
from wfq.definition.format.steps import ActionStep, Step
from wfq.definition.phrases import listed
from wfq.model.kinds.action import Action
from wfq.model.values import Json

_PACING = {"retry_delay_ms", "retry_backoff", "retry_delay_max_ms", "retry_on_timeout"}


def work(draft: Draft, step: ActionStep) -> Action:
    return draft.actions[step.uses].work


def with_retry_pacing(draft: Draft, step: Step) -> Step:
    """The step, with its action's word on whatever it leaves unsaid about how it is retried."""
    if (manifest := draft.manifest_of(step)) is None:
        return step
    unsaid = _PACING - step.model_fields_set
    if not manifest.vouches_for(step):
        unsaid.discard("retry_on_timeout")
    said: dict[str, Json] = manifest.model_dump(include=unsaid, exclude_none=True)
    return step.model_copy(update=said)


def _steps_declare_their_actions_effects(draft: Draft) -> None:
    for name, step in draft.steps_of(ActionStep):
        manifest = draft.manifest_of(step)
        if step.side_effects is None or manifest is None:
            continue
        stated = ("none", *step.side_effects)
        if omitted := [each for each in manifest.side_effects or () if each not in stated]:
            whole = ", ".join(each for each in (*step.side_effects, *omitted) if each != "none")
            draft.findings.error(
                ("steps", name, "side_effects"),
                "undeclared-side-effect",
                f"{name} leaves out the effect {listed(omitted)}, which {step.uses} has.",
                f"Write side_effects: [{whole}], or remove the line to take the action's.",
            )


def _retry_policies_apply(draft: Draft) -> None:
    for name, step in draft.steps_of(ActionStep):
        manifest = draft.manifest_of(step)
        silent = step.retries is None and step.idempotent is None
        if manifest and manifest.retries and silent and not manifest.vouches_for(step):
            draft.findings.warn(
                ("steps", name, "side_effects"),
                "idempotent-required",
                f"{name} has an effect that {step.uses} does not declare, so it does not take "
                "that action's retries.",
                "Write idempotent: true if a repeat is harmless, or give it retries: 0.",
            )


def _lanes_exist(draft: Draft) -> None:
    lanes = draft.lanes
    for name, step in draft.steps_of(ActionStep):
        if (manifest := draft.manifest_of(step)) and manifest.lane and manifest.lane not in lanes:
            mend = f"Add [lanes.{manifest.lane}] to wfq.toml."
            draft.findings.error(
                ("steps", name, "uses"),
                "unknown-lane",
                f"The manifest of {step.uses} names the lane {manifest.lane}, and there is none.",
                draft.findings.suggest(manifest.lane, lanes, mend),
            )


RULES: tuple[Callable[[Draft], None], ...] = (
    _steps_declare_their_actions_effects,
    _retry_policies_apply,
    _lanes_exist,
)
