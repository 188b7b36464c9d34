"""One fixture tried: what its run did, against what it expects."""

import difflib
import json
from dataclasses import dataclass

from wfq.local.fixtures import Fixture
from wfq.local.jobs import Execute
from wfq.local.rehearsal import Rehearsal
from wfq.local.sightings import never_had, step_seen, undone_in
from wfq.local.subjects import Subject
from wfq.model.instances import UNDO, step_of
from wfq.model.reports import Report
from wfq.model.typed_names import covers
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
    misfits = {
        tuple(map(step_of, path)): sentence
        for path, sentence in rehearsal.misfits.items()
        if not any(covers(name, path[0]) for name in failing) and "error_contains" not in expect
    }
    unstubbed = rehearsal.unstubbed.items()
    faults = [sentence for path, sentence in unstubbed if not path[-1].endswith(UNDO)]
    faults += misfits.values()
    # An undo may have been reached only because of one of those, or of a step that was held.
    if faults := faults or [sentence for _, sentence in unstubbed if not rehearsal.held]:
        return Trial(fixture.name, faults, report)
    if rehearsal.held:
        return Trial(fixture.name, [], report, rehearsal.held[0])

    failures = [
        f"The stub of {name} was not used: the run had no such item or iteration. "
        "Items count from 0, and iterations from 1."
        for name in fixture.stubs
        if never_had(report["steps"], name)
    ]
    if status := expect.get("status", None if _foresees_failure(subject, expect) else "succeeded"):
        failures += _difference("status", status, report["status"])
    for name, wanted in expect["steps"].items():
        if (step := step_seen(report["steps"], rehearsal.inputs, name)) is None:
            failures.append(f"steps.{name}: the run had no such item or iteration")
            continue
        for key, value in wanted.items():
            failures += _difference(f"steps.{name}.{key}", value, step[key])
    if "undone" in expect:
        failures += _difference("undone", sorted(set(expect["undone"])), undone_in(report["steps"]))
    if "output" in expect and (report["success"] or not failures):
        failures += _difference("output", expect["output"], report["output"])
    if "error_contains" in expect and not _mentions(report, expect["error_contains"]):
        failures.append(f"error: expected it to contain {_compact(expect['error_contains'])}")
    return Trial(fixture.name, failures, report)


def _foresees_failure(subject: Subject, expect: dict[str, Json]) -> bool:
    for name, wanted in expect["steps"].items():
        step, status = subject.plan.steps[step_of(name)], wanted.get("status")
        if step.is_undo and status != "skipped":
            return True
        if status == "failed" and step.on_error != "tolerate":
            return True
    return "error_contains" in expect or bool(expect.get("undone"))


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
