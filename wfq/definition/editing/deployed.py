"""Changing one time trigger of a deployed bundle, and nothing else in it.

It needs no checkout. Steps are not compiled again, so neither today's files nor today's `wfq.toml`
can slip into the new version.
"""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from wfq.definition import trigger_plans
from wfq.definition.draft import Draft
from wfq.definition.editing.edit import InvalidEdit
from wfq.definition.editing.original import Data, Original
from wfq.definition.editing.triggers import triggers_in, with_triggers
from wfq.definition.format.triggers import TimedTrigger
from wfq.definition.home import Home
from wfq.definition.issues import Issue
from wfq.definition.validate import Verdict, validate
from wfq.model.bundle import Bundle, BundleFile, content_hash
from wfq.model.config import Config
from wfq.model.errors import WfqError
from wfq.model.plan import SCORER, Plan
from wfq.model.triggers import identity_of


class NotEditable(WfqError):
    """The deployed text cannot be changed this way without changing something else."""


@dataclass(frozen=True)
class Revision:
    bundle: Bundle
    old: Data | None
    new: Data | None
    identity: str | None  # of the new trigger
    remarks: list[str]


def definition_of(bundle: Bundle) -> bytes:
    return bundle.contents[bundle.plan.definition_hash]


def revise(bundle: Bundle, config: Config, identity: str | None, fields: Data | None) -> Revision:
    """With no identity it adds, and with no fields it deletes. None in a field clears it.

    A scorer must be among the bundle's pinned ones. Raises InvalidEdit or NotEditable.
    """
    plan = bundle.plan
    original = Original(plan.name, Path(plan.definition_path), definition_of(bundle))
    data = original.data()
    triggers = triggers_in(original, data)
    before = _judged(plan, original.content, config)
    if before.draft is None or _with_triggers_of(before.draft, plan) != plan:
        raise NotEditable(
            f"This wfq reads the triggers of {plan.name} differently from the one that deployed "
            f"it, so an edit would change more than one. Deploy {plan.name} again first."
        )
    index = len(triggers) if identity is None else _index_of(before.draft, identity)
    old = None if identity is None else triggers[index]
    new = fields and {k: v for k, v in ((old or {}) | fields).items() if v is not None}
    triggers[index : index + 1] = [new] if new else []
    content = original.changed_to(with_triggers(data, triggers)).after or b""

    after = _judged(plan, content, config)
    own = index if new else None
    issues = _fresh(before.issues + before.unrunnable, after.issues + after.unrunnable, own)
    if issues or after.draft is None:
        raise InvalidEdit(" ".join(issue.message for issue in issues), issues)
    remarks = [issue.message for issue in _fresh(before.warnings, after.warnings, own)]
    if not triggers:
        remarks.append(f"{plan.name} has no trigger left, which stands for a manual one.")
    now = _identities(after.draft)[index] if new else None
    return Revision(_rebuilt(bundle, after.draft), old, new, now, remarks)


def _judged(plan: Plan, content: bytes, config: Config) -> Verdict:
    """Alone in its home it lacks its scripts and its neighbours, so only new issues count."""
    path = Path(os.devnull, plan.definition_path)
    return validate(Home(Path(os.devnull), {path: content}), path, config)


def _fresh(before: list[Issue], after: list[Issue], index: int | None) -> list[Issue]:
    known = {(issue.path, issue.code) for issue in before}

    def is_fresh(issue: Issue) -> bool:
        section, _, rest = issue.path.partition(".")
        if section == "triggers" and rest:  # The others may have moved, but have not changed.
            return rest.partition(".")[0] == str(index)
        return (issue.path, issue.code) not in known

    return list(filter(is_fresh, after))


def _identities(draft: Draft) -> dict[int, str]:
    timed = ((i, each) for i, each in draft.triggers.items() if isinstance(each, TimedTrigger))
    return {index: identity_of(trigger_plans.time_trigger(each)) for index, each in timed}


def _index_of(draft: Draft, identity: str) -> int:
    found = [index for index, each in _identities(draft).items() if each == identity]
    if len(found) != 1:
        raise NotEditable(
            f"{draft.top.name} has this trigger {len(found)} times. Leave one in its file, and "
            "deploy that first."
        )
    return found[0]


def _with_triggers_of(draft: Draft, plan: Plan) -> Plan:
    return replace(
        plan,
        triggers=trigger_plans.time_triggers(draft),
        disabled_triggers=trigger_plans.disabled_time_triggers(draft),
        manual=trigger_plans.manual(draft),
    )


def _rebuilt(bundle: Bundle, draft: Draft) -> Bundle:
    """As a deploy of the edited file would build it, so that one finds nothing to change."""
    digest, old = content_hash(draft.source), bundle.manifest
    plan = replace(_with_triggers_of(draft, old.plan), definition_hash=digest)
    files = old.files | {plan.definition_path: BundleFile(digest)}
    contents = bundle.contents | {digest: draft.source}
    kept = {file.hash: contents[file.hash] for file in files.values()}
    rebuilt = Bundle(replace(old, plan=plan, files=files), kept)
    if scorer := next((each for each in bundle.pinned if each.plan.gives_score), None):
        manifest = replace(scorer.manifest, plan=replace(scorer.plan, definition_hash=digest))
        return rebuilt.pinning({SCORER: Bundle(manifest, {})})
    return rebuilt
