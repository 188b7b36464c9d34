"""Validation: every issue of a definition, in one pass.

It reads files and the environment. It imports no action, starts no process and calls no network.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from wfq.definition.connections.neighbours import one_pass
from wfq.definition.draft import Draft
from wfq.definition.home import SUFFIX, Home, name_of
from wfq.definition.issues import Findings, Issue
from wfq.definition.older.moves import OlderFindings
from wfq.definition.older.reading import Format, check_name, format_of, read_older
from wfq.definition.phrases import absolute, as_typed
from wfq.definition.reader import read_yaml
from wfq.definition.rules import RULES
from wfq.definition.runnable import unrunnable_parts
from wfq.definition.shipping import files_to_ship
from wfq.definition.source import Unreadable
from wfq.definition.structure import read_definition
from wfq.definition.trigger_plans import time_triggers
from wfq.model.config import Config
from wfq.model.triggers import TimeTrigger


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
    format: Format = "v2"  # as written; the draft is always version 2

    @property
    def valid(self) -> bool:
        return not self.issues


def validate(home: Home, path: Path, config: Config) -> Verdict:
    shown, file = as_typed(path), home.place_of(path)
    name = name_of(file or path.name) or path.stem
    try:
        source, text = home.read(path)
        document = read_yaml(text)
    except Unreadable as error:
        return Verdict(name, path, [error.issue(shown)])
    written = format_of(document.value)
    findings = (Findings if written == "v2" else OlderFindings)(shown, document.spots)
    if isinstance(findings, OlderFindings):
        definition = read_older(document, findings)
    else:
        definition = read_definition(document, findings)
    if definition is None:
        return Verdict(name, path, findings.errors)
    if file is None:
        home, file = _own_home(home, absolute(path), definition.top.name)

    top, steps, triggers = definition.top, definition.steps, definition.triggers
    findings.config_note = home.misplaced_config()
    draft = Draft(home, config, file, source, top, steps, triggers, findings)
    if written != "v2":
        check_name(top.name, name_of(file), findings)
        name = top.name if findings.readable(("name",)) else name
    for rule in RULES:
        rule(draft)
    files = files_to_ship(draft)
    return Verdict(
        name=name_of(file) or name,
        path=path,
        issues=_in_order(findings.errors, shown),
        warnings=_in_order(findings.warnings, shown),
        unrunnable=_in_order(unrunnable_parts(draft), shown),
        time_triggers=() if findings.errors else time_triggers(draft),
        files=tuple(files),
        draft=draft,
        format=written,
    )


def validate_each(home: Home, paths: Iterable[Path], config: Config) -> list[Verdict]:
    """In one pass, so that a workflow which many others lead to is read once."""
    with one_pass():
        return [validate(home, path, config) for path in paths]


def validate_home(home: Home, config: Config) -> list[Verdict]:
    return validate_each(home, map(home.path_of, home.names()), config)


def _own_home(home: Home, path: Path, name: str) -> tuple[Home, str]:
    """The home of a file from elsewhere: as many folders up as its name has."""
    is_pipeline = not path.name.endswith(SUFFIX) and name_of(f"{path.parent.name}/{path.name}")
    root = path.parents[min(1 if is_pipeline else name.count("/"), len(path.parents) - 1)]
    return Home(root, home.overlay, home.host_actions), path.relative_to(root).as_posix()


def _in_order(issues: Iterable[Issue], first_file: str) -> list[Issue]:
    return sorted(
        dict.fromkeys(issues),
        key=lambda issue: (issue.file != first_file, issue.file, issue.line, issue.column),
    )
