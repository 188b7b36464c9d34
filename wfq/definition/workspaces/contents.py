"""The files that make up a set of workflows."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from wfq.definition.draft import Draft
from wfq.definition.format.steps import WorkflowStep
from wfq.definition.format.triggers import AfterTrigger
from wfq.definition.globs import is_private
from wfq.definition.home import fixtures_path
from wfq.definition.phrases import absolute
from wfq.definition.prompts import markdown_files
from wfq.definition.source import is_file
from wfq.definition.validate import Verdict
from wfq.model.errors import Refused

# It grants authorities, which are for each home's owner to give.
_STAYS = "wfq.toml"


def files_of(verdicts: Iterable[Verdict]) -> set[str]:
    """Paths from the workflows' home."""
    files: set[str] = set()
    for verdict in verdicts:
        assert verdict.draft is not None
        packages = verdict.draft.actions.values()
        built_in = {file for package in packages for file in package.built_in_files}
        files |= {*verdict.files, *_companions(verdict.draft)} - built_in
    return {file for file in files if file.lower() != _STAYS}


def linked_to(verdict: Verdict) -> set[str]:
    if (draft := verdict.draft) is None:
        return set()
    called = {step.workflow for _, step in draft.steps_of(WorkflowStep)}
    return called | {trigger.workflow for _, trigger in draft.triggers_of(AfterTrigger)}


def require_valid(verdicts: Iterable[Verdict], consequence: str) -> None:
    if issues := dict.fromkeys(str(issue) for verdict in verdicts for issue in verdict.issues):
        raise Refused("invalid", "\n".join([*issues, consequence]))


def _companions(draft: Draft) -> Iterator[str]:
    """What belongs to a workflow though no worker needs it."""
    root = draft.home.root
    named = [*markdown_files(draft), draft.top.sop, str(fixtures_path(Path(draft.file)))]
    for file in filter(None, named):
        path = absolute(root / file)
        if path.is_relative_to(root) and is_file(path) and not is_private(path, root):
            yield path.relative_to(root).as_posix()
