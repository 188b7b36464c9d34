"""Validation: every issue of a definition, in one pass.

It reads files and the environment. It imports no action, starts no process and calls no network.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from wfq.definition.draft import Draft
from wfq.definition.home import SUFFIX, Home
from wfq.definition.issues import Findings, Issue
from wfq.definition.phrases import absolute, as_typed
from wfq.definition.planning import time_triggers
from wfq.definition.reader import read_yaml
from wfq.definition.rules import RULES
from wfq.definition.runnable import unrunnable_parts
from wfq.definition.shipping import files_to_ship
from wfq.definition.source import Unreadable
from wfq.definition.structure import read_definition
from wfq.model.config import Config
from wfq.model.plan import TimeTrigger


@dataclass(frozen=True)
class Verdict:
    name: str  # by the file's place, so a broken file has one too
    path: Path
    issues: list[Issue]
    warnings: list[Issue] = field(default_factory=list)
    unrunnable: list[Issue] = field(default_factory=list)
    time_triggers: tuple[TimeTrigger, ...] = ()
    files: tuple[str, ...] = ()  # what its bundle holds, as paths from its home
    draft: Draft | None = field(default=None, repr=False, compare=False)

    @property
    def valid(self) -> bool:
        return not self.issues


def validate(home: Home, path: Path, config: Config) -> Verdict:
    shown, file = as_typed(path), home.place_of(path)
    name = (file or path.name).removesuffix(SUFFIX)
    try:
        source, text = home.read(path)
        document = read_yaml(text)
    except Unreadable as error:
        return Verdict(name, path, [error.issue(shown)])
    findings = Findings(shown, document.spots)
    definition = read_definition(document, findings)
    if definition is None:
        return Verdict(name, path, findings.errors)
    if file is None:
        home, file = _own_home(home, absolute(path), definition.top.name)

    top, steps, triggers = definition.top, definition.steps, definition.triggers
    draft = Draft(home, config, file, source, top, steps, triggers, findings)
    for rule in RULES:
        rule(draft)
    files = files_to_ship(draft)
    return Verdict(
        name=file.removesuffix(SUFFIX),
        path=path,
        issues=_in_order(findings.errors, shown),
        warnings=_in_order(findings.warnings, shown),
        unrunnable=_in_order(unrunnable_parts(draft), shown),
        time_triggers=() if findings.errors else time_triggers(draft),
        files=tuple(files),
        draft=draft,
    )


def _own_home(home: Home, path: Path, name: str) -> tuple[Home, str]:
    """The home of a file from elsewhere: as many folders up as its name has."""
    root = path.parents[min(name.count("/"), len(path.parents) - 1)]
    return Home(root, home.overlay, home.host_actions), path.relative_to(root).as_posix()


def _in_order(issues: Iterable[Issue], first_file: str) -> list[Issue]:
    return sorted(
        dict.fromkeys(issues),
        key=lambda issue: (issue.file != first_file, issue.file, issue.line, issue.column),
    )
