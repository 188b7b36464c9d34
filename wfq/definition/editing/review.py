"""Judging changes by the home that they would make, before any is written."""

from collections.abc import Sequence

from wfq.definition.editing.commit import target_of
from wfq.definition.editing.edit import Change, Edit, InvalidEdit
from wfq.definition.editing.mentions import others_naming
from wfq.definition.editing.original import Data, Original, version_of
from wfq.definition.home import Home
from wfq.definition.issues import Issue
from wfq.definition.phrases import as_typed, listed
from wfq.definition.validate import validate
from wfq.model.config import Config


def revised(home: Home, original: Original, data: Data, *remarks: str) -> Edit:
    """The edit that makes one file hold this data."""
    try:
        return reviewed(home, original.name, [original.changed_to(data)], remarks)
    except InvalidEdit as error:
        if version_of(data) != 1:
            raise
        mend = f"It is in format v1: for the fields of v2, run `wfq migrate {original.name}` first."
        raise InvalidEdit(f"{error} {mend}", error.issues, error.changes) from None


def reviewed(home: Home, name: str, changes: Sequence[Change], remarks: Sequence[str] = ()) -> Edit:
    """The first change must leave `name` valid, and none may break a workflow that names it."""
    config, after = home.config(), home_after(home, changes)
    verdict = validate(after, changes[0].path, config)
    if verdict.issues:
        raise refusal(f"{name} would not be valid", verdict.issues, changes)
    for other, _ in others_naming(after, name):
        if issues := _new_issues(home, after, other, config):
            raise refusal(f"That would break {other.name}, which names {name}", issues, changes)
    warnings = (*verdict.warnings, *verdict.unrunnable)
    return Edit(home, name, tuple(changes), warnings, tuple(remarks), draft=verdict.draft)


def home_after(home: Home, changes: Sequence[Change]) -> Home:
    for change in changes:
        if change.before != change.after:
            target_of(home, change)
    overlay = {**home.overlay, **{change.path: change.after for change in changes}}
    return Home(home.root, overlay, home.host_actions)


def refusal(cause: str, issues: list[Issue], changes: Sequence[Change] = ()) -> InvalidEdit:
    report = "\n".join(map(str, issues))
    edited = (as_typed(change.path) for change in changes if change.before != change.after)
    if cited := [file for file in edited if file in report]:
        report += f"\nLine numbers in {listed(cited)} are those of the edited text."
    return InvalidEdit(f"{report}\n{cause}, so nothing was written.", issues, changes)


def _new_issues(home: Home, after: Home, other: Original, config: Config) -> list[Issue]:
    issues = validate(after, other.path, config).issues
    before = validate(home, other.path, config).issues if issues else ()
    known = {(issue.path, issue.code) for issue in before}
    return [issue for issue in issues if (issue.path, issue.code) not in known]
