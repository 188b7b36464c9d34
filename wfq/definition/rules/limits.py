"""The limits that steps cite."""

import re

from wfq.definition.draft import Draft
from wfq.definition.limit_settings import LIMIT_NAME
from wfq.definition.phrases import quoted
from wfq.model.limits import MOST_CITED

_NO_WORKER = {
    "human": "Cite it on the step that does the work.",
    "wait": "Cite it on the step that does the work.",
    "workflow": "Cite it on the child's steps, or set max_parallel.",
}


def limits_exist(draft: Draft) -> None:
    known = draft.config.limits
    for name, step in draft.steps.items():
        for index, limit in enumerate(step.limit):
            if limit in known or step.kind in _NO_WORKER:
                continue
            if "," in limit:
                mend = f"Write several as a list: [{limit}]."
            elif limit.isdigit() or not re.fullmatch(LIMIT_NAME, limit):
                mend = "Write a name here, and its concurrency or rate under [limits.<name>] there."
            else:
                mend = f"Add [limits.{limit}] there, with a concurrency or a rate."
            draft.findings.error(
                ("steps", name, "limit", *[index] * (len(step.limit) > 1)),
                "unknown-limit",
                f"{name} cites the limit {quoted(limit)}, which is not in wfq.toml.",
                mend if "," in limit else draft.findings.suggest(limit, known, mend),
            )


def limits_have_a_use(draft: Draft) -> None:
    for name, step in draft.steps.items():
        place = ("steps", name, "limit")
        if step.limit and step.kind in _NO_WORKER:
            cause = f"{name} is a {step.kind} step, which no worker runs, so it takes no limit."
            draft.findings.error(place, "conflicting-fields", cause, _NO_WORKER[step.kind])
        elif len(set(step.limit)) > MOST_CITED:
            cause = f"{name} cites {len(set(step.limit))} limits."
            draft.findings.error(place, "out-of-range", cause, f"Cite {MOST_CITED} or fewer.")
