"""`<name>.fixtures.yaml`: reading it, with every mistake placed and given a mend."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from wfq.definition.issues import Findings, Issue, Place, dotted
from wfq.definition.parts import kind_of
from wfq.definition.phrases import as_typed, choose, listed, nearest, quoted
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable, read_source
from wfq.definition.structure import report_repeats
from wfq.local.fixture_names import lack_of
from wfq.local.seeds import Seed, read_seeds
from wfq.local.subjects import Subject
from wfq.model.instances import UNDO, step_of
from wfq.model.kinds.wait import event_of
from wfq.model.runs import END_STATUSES
from wfq.model.step_reports import id_in
from wfq.model.values import Json

_STEP_STATUSES = ("succeeded", "failed", "skipped")
_STEP_FIELDS = ("status", "attempts", "input", "output", "iteration", "items")
_STUB_FORMS = "Write { output: … } or { error: … }."
_NOUNS: dict[type, str] = {dict: "a mapping", list: "a list", str: "text", bool: "true or false"}


@dataclass(frozen=True)
class Fixture:
    name: str
    input: Json
    stubs: dict[str, Json]
    expect: dict[str, Json]  # each of its `steps` as a mapping
    memory: list[Seed] = field(default_factory=list)


@dataclass(frozen=True)
class FixtureFile:
    fixtures: list[Fixture] = field(default_factory=list)
    issues: list[Issue] = field(default_factory=list)


def read_fixtures(path: Path, subject: Subject) -> FixtureFile:
    try:
        document = read_yaml(read_source(path)[1])
    except Unreadable as error:
        return FixtureFile(issues=[error.issue(as_typed(path))])
    findings = Findings(as_typed(path), document.spots)
    report_repeats(document, findings)
    fixtures = _Reader(findings, subject).file(document.value)
    return FixtureFile(fixtures, sorted(findings.errors, key=lambda i: (i.line, i.column)))


class _Reader:
    def __init__(self, findings: Findings, subject: Subject) -> None:
        self._findings = findings
        self._subject = subject
        self._names: set[str] = set()

    def file(self, data: Json) -> list[Fixture]:
        top = self._mapping(data, (), ("fixtures",))
        entries = top.get("fixtures", [])
        if not self._is(list, entries, ("fixtures",)):
            return []
        if not entries and not self._findings.errors:
            mend = "Write fixtures: and beneath it a list, each with a name and an expect."
            self._findings.error(("fixtures",), "missing-field", "There is no fixture.", mend)
        return [self._fixture(entry, index) for index, entry in enumerate(entries)]

    def _fixture(self, data: Json, index: int) -> Fixture:
        at = ("fixtures", index)
        keys = ("name", "description", "input", "memory", "steps", "expect")
        fields = self._mapping(data, at, keys)
        name = fields.get("name", f"fixture {index + 1}")
        if self._is(str, name, (*at, "name")):
            if name in self._names:
                cause = f"Two fixtures are named {quoted(name)}."
                self._findings.error((*at, "name"), "duplicate", cause, "Rename one.")
            self._names.add(name)
        stubs = self._stubs(fields.get("steps", {}), (*at, "steps"), self._subject)
        expect = self._expect(fields.get("expect", {}), (*at, "expect"))
        seeds = read_seeds(fields.get("memory", []), (*at, "memory"), self._subject, self._findings)
        return Fixture(name, fields.get("input", {}), stubs, expect, seeds)

    def _stubs(self, data: Json, at: Place, subject: Subject) -> dict[str, Json]:
        stubs = self._by_step(data, at, subject)
        for name, written in stubs.items():
            step = subject.plan.steps[step_of(name)]
            place, child = (*at, name), subject.children.get(step.id)
            forms = ["output", "error", *["steps"] * bool(child)]
            human = step.work.kind == "human"
            if step.work.kind == "wait" and not event_of(step.work):
                cause = f"Step {name} waits for a time, which a test skips to."
                self._findings.error(place, "invalid-value", cause, "Remove its stub.", on_key=True)
                continue
            if not isinstance(written, dict) or not any(nearest(k, forms) for k in written):
                cause = f"The stub of {name} has no {listed(forms, 'or')}."
                self._findings.error(place, "invalid-value", cause, _STUB_FORMS)
                continue
            stub = self._mapping(written, place, forms + ["approved"] * human)
            if len(both := [form for form in forms if form in stub]) > 1:
                cause = f"The stub of {name} has {listed(both)}."
                self._findings.error(place, "conflicting-fields", cause, "Keep one.")
            self._is(str, stub.get("error", ""), (*place, "error"))
            self._is(bool, stub.get("approved", True), (*place, "approved"))
            if child and "steps" in stub:
                self._stubs(stub["steps"], (*place, "steps"), child)
        return stubs

    def _expect(self, data: Json, at: Place) -> dict[str, Json]:
        expect = self._mapping(data, at, ("status", "output", "steps", "undone", "error_contains"))
        self._one_of(expect.get("status", "succeeded"), (*at, "status"), END_STATUSES)
        self._is(str, expect.get("error_contains", ""), (*at, "error_contains"))
        self._undone(expect.get("undone", []), (*at, "undone"))
        steps = self._by_step(expect.get("steps", {}), (*at, "steps"), self._subject)
        for name, written in steps.items():
            place = (*at, "steps", name)
            if isinstance(written, dict):
                self._mapping(written, place, _STEP_FIELDS)
                self._one_of(written.get("status", "failed"), (*place, "status"), _STEP_STATUSES)
            else:
                self._one_of(written, place, _STEP_STATUSES)
                steps[name] = {"status": written}
        return expect | {"steps": steps}

    def _by_step(self, data: Json, at: Place, subject: Subject) -> dict[str, Json]:
        if not self._is(dict, data, at):
            return {}
        known, sound = subject.plan.graph, {}
        for name, member in data.items():
            if id_in(name) in known:
                mend = lack_of(subject.plan, name)
            else:
                mend = self._findings.suggest(id_in(name), known, f"Its steps are {listed(known)}.")
            if mend is None:
                sound[name] = member
            else:
                cause = f"{subject.plan.name} has no step {quoted(name)}."
                self._findings.error((*at, name), "unknown-step", cause, mend, on_key=True)
        return sound

    def _undone(self, data: Json, at: Place) -> None:
        plan = self._subject.plan
        known = [name for name in plan.graph if name + UNDO in plan.steps]
        for index, name in enumerate(data if self._is(list, data, at) else ()):
            if name not in known:
                cause = f"{plan.name} has no step {quoted(name)} with an undo."
                mend = choose(str(name), known) if known else "Remove it."
                self._findings.error((*at, index), "unknown-step", cause, mend)

    def _mapping(self, data: Json, at: Place, keys: Collection[str]) -> dict[str, Json]:
        if not self._is(dict, data, at):
            return {}
        for key in (key for key in data if key not in keys):
            mend = self._findings.suggest(key, keys, f"The keys here are {listed(keys)}.")
            cause = f"{dotted(at) or 'The file'} has the unknown key {quoted(key)}."
            self._findings.error((*at, key), "unknown-key", cause, mend, on_key=True)
        return {key: member for key, member in data.items() if key in keys}

    def _is(self, wanted: type, value: Json, at: Place) -> bool:
        if not isinstance(value, wanted):
            cause = f"{dotted(at) or 'The file'} must be {_NOUNS[wanted]}, and is {kind_of(value)}."
            mend = "Quote it." if wanted is str else "Check its indentation."
            self._findings.error(at, "invalid-type", cause, mend if at else "Start with fixtures:.")
        return isinstance(value, wanted)

    def _one_of(self, value: Json, at: Place, words: Collection[str]) -> None:
        if value not in words:
            cause = f"{dotted(at)} cannot be {quoted(value)}."
            self._findings.error(at, "invalid-value", cause, choose(str(value), words))
