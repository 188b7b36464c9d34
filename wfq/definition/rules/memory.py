"""What the `store` and `sync` actions ask of a definition, beyond their schemas."""

from collections.abc import Callable

from wfq.definition.draft import Draft
from wfq.definition.format.steps import ActionStep
from wfq.definition.rules.builtin.users import is_spelt
from wfq.model.times import parse_duration, parse_instant


def _is_of_memory(draft: Draft, action: str) -> bool:
    return (package := draft.actions.get(action)) is not None and package.runtime == "memory"


def _times_can_be_read(draft: Draft) -> None:
    for name, step in draft.steps_of(ActionStep):
        if not (_is_of_memory(draft, step.uses) and is_spelt(step.mapping)):
            continue
        at, ttl, since = ("steps", name, "with"), step.mapping.get("ttl"), step.mapping.get("since")
        if isinstance(ttl, str) and not _reading(parse_duration, ttl):
            cause = f"The ttl of {name} is not a duration above zero."
            mend = "Write one like 10m, 12h or 90d."
            draft.findings.error((*at, "ttl"), "invalid-value", cause, mend)
        forms = (parse_instant, parse_duration)
        if isinstance(since, str) and all(_reading(form, since) is None for form in forms):
            cause = f"The since of {name} is neither an ISO time with an offset nor a duration."
            mend = "Write an age like 30d, or refer to the now of an earlier sync.watermark step."
            draft.findings.error((*at, "since"), "invalid-value", cause, mend)


def _reading(parse: Callable[[str], int], text: str) -> int | None:
    try:
        return parse(text)
    except ValueError:
        return None


RULES: tuple[Callable[[Draft], None], ...] = (_times_can_be_read,)
