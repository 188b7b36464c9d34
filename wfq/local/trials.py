"""One fixture tried: what its run did, against what it expects."""

import difflib
import json
from dataclasses import dataclass

from wfq.local.fixtures import Fixture
from wfq.local.jobs import Execute
from wfq.local.rehearsal import Rehearsal
from wfq.local.subjects import Subject
from wfq.model.reports import Report
from wfq.model.values import Json, equal


@dataclass(frozen=True)
class Trial:
    name: str
    failures: list[str]  # each a sentence, and perhaps a diff on the lines after it
    report: Report
    held: str | None = None  # a step that would have written, so that nothing was shown


def try_fixture(
    subject: Subject, fixture: Fixture, execute: Execute, *, read_only: bool = False
) -> Trial:
    rehearsal = Rehearsal(execute, subject, fixture.stubs, read_only)
    for seed in fixture.memory:
        seed.sow(rehearsal.memories)
    report = rehearsal.run(fixture.input)
    expect = fixture.expect
    failing = {name for name, step in expect["steps"].items() if step.get("status") == "failed"}
    # A bad stub fails its step. Only a fixture that asks for that very failure may pass on it.
    misfits = [
        sentence
        for path, sentence in rehearsal.misfits.items()
        if path[0] not in failing and "error_contains" not in expect
    ]
    if faults := [*rehearsal.unstubbed.values(), *misfits]:
        return Trial(fixture.name, faults, report)
    if rehearsal.held:
        return Trial(fixture.name, [], report, rehearsal.held[0])

    failures = []
    status = expect.get("status", None if failing or "error_contains" in expect else "succeeded")
    if status:
        failures += _difference("status", status, report["status"])
    for name, wanted in expect["steps"].items():
        step = report["steps"][name] | {"input": rehearsal.inputs.get(name)}
        for key, value in wanted.items():
            failures += _difference(f"steps.{name}.{key}", value, step[key])
    if "output" in expect and (report["success"] or not failures):
        failures += _difference("output", expect["output"], report["output"])
    if "error_contains" in expect and not _mentions(report, expect["error_contains"]):
        failures.append(f"error: expected it to contain {_compact(expect['error_contains'])}")
    return Trial(fixture.name, failures, report)


def _mentions(report: Report, text: str) -> bool:
    """A program's own words are in its stderr, since an error line quotes no value."""
    failed = [step for step in report["steps"].values() if step["status"] == "failed"]
    said = [report["error"], *(step[key] for step in failed for key in ("error", "stderr"))]
    return any(text in each for each in said if each)


def _difference(subject: str, wanted: Json, found: Json) -> list[str]:
    if equal(wanted, found):
        return []
    sides = [
        json.dumps(side, indent=2, sort_keys=True, ensure_ascii=False).split("\n")
        for side in (wanted, found)
    ]
    if max(map(len, sides)) == 1:
        return [f"{subject}: expected {_compact(wanted)}, got {_compact(found)}"]
    diff = list(difflib.unified_diff(sides[0], sides[1], lineterm=""))[3:]
    lines = (" …" if line.startswith("@@") else line for line in diff)
    return ["\n".join([f"{subject}: differs (- expected, + got)", *lines])]


def _compact(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
