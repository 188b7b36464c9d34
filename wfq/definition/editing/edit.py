"""An edit that has been worked out and not yet written."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wfq.definition.draft import Draft
from wfq.definition.home import Home
from wfq.definition.issues import Issue
from wfq.model.bundle import content_hash
from wfq.model.errors import WfqError


class StaleEdit(WfqError):
    """A file is no longer the one that the edit started from."""


class InvalidEdit(WfqError):
    """The edit would leave a definition with these issues."""

    def __init__(self, message: str, issues: list[Issue], changes: Sequence["Change"] = ()) -> None:
        super().__init__(message)
        self.issues = issues
        self.changes = changes


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None  # None where there must be no file yet
    after: bytes | None  # None deletes the file
    moved_from: Path | None = None  # the file whose mode a new one takes


@dataclass(frozen=True)
class Edit:
    home: Home
    name: str
    changes: tuple[Change, ...]  # the named workflow's own comes first
    warnings: tuple[Issue, ...] = ()
    remarks: tuple[str, ...] = ()  # sentences on what else was done, or is left to do
    former_name: str = ""  # of a renamed workflow
    repointed: tuple[str, ...] = ()  # the other workflows that a rename rewrites
    draft: Draft | None = field(default=None, repr=False, compare=False)  # as it would be

    @property
    def path(self) -> Path:
        return self.changes[0].path

    @property
    def hash(self) -> str | None:
        content = self.changes[0].after
        return None if content is None else content_hash(content)

    @property
    def changed(self) -> bool:
        return any(change.before != change.after for change in self.changes)
