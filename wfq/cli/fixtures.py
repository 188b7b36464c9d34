"""`wfq test`."""

import textwrap
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from wfq.cli.output import Reply
from wfq.cli.step_rows import abridged
from wfq.cli.validate import issue_rows
from wfq.definition.home import Home, fixtures_path
from wfq.definition.issues import Issue
from wfq.definition.phrases import as_typed, listed, plural
from wfq.definition.validate import validate
from wfq.local.fixtures import read_fixtures
from wfq.local.subjects import Subject, subject_of
from wfq.local.trials import Trial, try_fixture
from wfq.model.errors import WfqError
from wfq.model.settings import Settings
from wfq.steps.executors import Executors

_STDERR_LINES = 10


def test(args: Namespace) -> Reply:
    home = Home(Settings.read(args.dir).home)
    definition, config = home.find(args.workflow), home.config()
    verdict = validate(home, definition, config)
    if not verdict.valid:
        return _mistakes(verdict.issues)
    subject, path = subject_of(verdict, config), fixtures_path(definition)
    if not path.exists():
        raise WfqError(_how_to_begin(path, subject))
    file = read_fixtures(path, subject)
    if file.issues:
        return _mistakes(file.issues)
    chosen = [fixture for fixture in file.fixtures if (args.only or "") in fixture.name]
    if not chosen:
        names = listed(repr(fixture.name) for fixture in file.fixtures)
        raise WfqError(f"No fixture's name holds {args.only!r}. There are {names}.")

    with closing(Executors()) as executors:
        trials = [try_fixture(subject, fixture, executors.run) for fixture in chosen]
    failed = sum(bool(trial.failures) for trial in trials)
    data: dict[str, object] = {
        "name": verdict.name,
        "path": str(path),
        "passed": len(trials) - failed,
        "failed": failed,
        "results": [_result(trial) for trial in trials],
    }
    total = plural(len(trials), "fixture")
    summary = f"{failed} of {total} failed." if failed else f"{total} passed."
    if failed:
        data["error"] = summary
    return Reply(data, "\n".join([*map(_describe, trials), summary]), ok=not failed)


def _result(trial: Trial) -> dict[str, object]:
    run = {key: trial.report[key] for key in ("status", "output", "error", "steps")}
    return {"name": trial.name, "ok": not trial.failures, "failures": trial.failures, **run}


def _describe(trial: Trial) -> str:
    if not trial.failures:
        return f"ok    {trial.name}"
    lines = list(trial.failures)
    if (error := trial.report["error"]) and not error.endswith("it has no stub"):
        lines.append(f"The run's error: {error}")
    for step in abridged(trial.report["steps"]).values():
        if step["status"] == "failed" and step["stderr"]:
            lines += (f"| {line}" for line in step["stderr"].splitlines()[-_STDERR_LINES:])
    return f"FAIL  {trial.name}\n" + textwrap.indent("\n".join(lines), " " * 6)


def _mistakes(issues: list[Issue]) -> Reply:
    return Reply.failure("\n".join(map(str, issues)), issues=issue_rows(issues), results=[])


def _how_to_begin(path: Path, subject: Subject) -> str:
    stubs = []
    for step in filter(subject.why_stubbed, subject.plan.steps.values()):
        output = "{ approved: true }" if step.work.kind == "human" else "{}"
        stubs.append(f"      {step.id}: {{ output: {output} }}")
    return "\n".join(
        [
            f"{subject.plan.name} has no fixtures. Create {as_typed(path)}, starting from this:",
            "",
            "fixtures:",
            "  - name: the usual case",
            "    input: {}",
            *(["    steps:", *stubs] if stubs else []),
            "    expect: { status: succeeded }",
        ]
    )
