"""A run under a fixture: stubs stand in for steps, and nothing is claimed, recorded or kept."""

import json
import os
import uuid
from dataclasses import dataclass, field, replace
from functools import partial

from wfq.ledger.local_stores import MemoryStore
from wfq.local.driver import Driver
from wfq.local.family import Family
from wfq.local.fixture_names import stub_for
from wfq.local.jobs import Execute, job_of, scratch_folder
from wfq.local.keeping import Keeping
from wfq.local.memories import Memories
from wfq.local.pinning import ROOT
from wfq.local.spending import Spending
from wfq.local.subjects import Subject
from wfq.local.supplies import Supplies
from wfq.local.work import Perform, Work
from wfq.model.bundle import Manifest
from wfq.model.instances import step_of
from wfq.model.outcome import Outcome
from wfq.model.plan import Step
from wfq.model.reports import Report, ended_report
from wfq.model.requests import origin_of
from wfq.model.runs import RunState
from wfq.model.times import local_now
from wfq.model.values import Json, NotJson, encode
from wfq.steps.job import Cancel

Path = tuple[str, ...]  # the workflow steps that lead to a step, and then that step


@dataclass
class Rehearsal:
    execute: Execute
    subject: Subject
    stubs: dict[str, Json]
    read_only: bool = False  # whether a step that declares `write` is held back too
    held: list[str] = field(default_factory=list)  # the steps that were, for that reason
    inputs: dict[str, Json] = field(default_factory=dict)  # what each instance was given
    unstubbed: dict[Path, str] = field(default_factory=dict)  # a sentence for each step
    misfits: dict[Path, str] = field(default_factory=dict)  # and each instance with a bad stub
    memories: Memories = field(default_factory=Memories)

    def run(self, value: Json) -> Report:
        origin = origin_of(self.subject.plan.name, ROOT, None, "manual", local_now())
        run = RunState(str(uuid.uuid4()), origin, value)
        family = Family.of(
            run, {label: _for_a_test(each) for label, each in self.subject.manifests.items()}
        )
        family.stubbed = self._is_stubbed
        driver = Driver(Keeping(run.id, family), skip_waits=True)
        driver.admit()
        with scratch_folder() as scratch:
            supplies = Supplies(self.subject.config, self.memories, Spending(MemoryStore()))

            def really(work: Work, cancel: Cancel) -> Outcome:
                job = job_of(self.subject.home, work, scratch, supplies.provide(work))
                return self.execute(replace(job, trial=True), cancel)

            driver.drive(partial(self._step, really), lambda kind, body: None)
        assert family.line
        return ended_report(family.line, run, items=True)

    def _scene(self, path: Path) -> tuple[Subject, Step, dict[str, Json]]:
        subject, stubs = self.subject, self.stubs
        for name in path[:-1]:
            call = stubs.get(stub_for(name, stubs) or "", {})
            subject, stubs = subject.children[step_of(name)], call.get("steps", {})
        stub = stubs.get(stub_for(path[-1], stubs) or "", {})
        return subject, subject.plan.steps[step_of(path[-1])], stub

    def _names_to_stub(self, path: Path) -> Path:
        """By id, unless an instance on the way has a stub of its own, which would hide that."""
        names, stubs = [], self.stubs
        for instance in path:
            names.append(name := stub_for(instance, stubs) or step_of(instance))
            stubs = stubs.get(name, {}).get("steps", {})
        return tuple(names)

    def _is_stubbed(self, path: Path, given: bytes) -> bool:
        """Whether the step has a stub, or must have."""
        subject, step, stub = self._scene(path)
        if not path[1:]:
            self.inputs[path[0]] = json.loads(given)
        return "error" in stub or "output" in stub or bool(subject.why_stubbed(step))

    def _step(self, really: Perform, work: Work, cancel: Cancel) -> Outcome:
        path = work.path
        subject, step, stub = self._scene(path)
        if "error" in stub:
            return Outcome("failed", error=stub["error"])
        if "output" in stub:
            return self._answer(path)
        if reason := subject.why_stubbed(step):
            form, ids = "{ output: … }", self._names_to_stub(path)
            for name in reversed(ids):
                form = f"{{ steps: {{ {name}: {form} }} }}"
            cause = f"Step {'/'.join(path)} {reason}, and it has no stub."
            self.unstubbed.setdefault(ids, f"{cause} Add to the fixture: {form[2:-2]}")
            return Outcome("failed", error="it has no stub")
        if self.read_only and step.id in subject.writers:
            self.held.append("/".join(path))
            return Outcome("failed", error="it has no stub")
        return really(work, cancel)

    def _answer(self, path: Path) -> Outcome:
        subject, step, stub = self._scene(path)
        output, child = stub["output"], subject.children.get(step.id)
        try:
            data = encode(output)
        except NotJson as error:
            return Outcome("failed", error=f"its stub is not JSON: {error}")
        if misfit := (child.plan.output if child else step.output).misfit(output, "output"):
            self.misfits[path] = (
                f"The stub of {'/'.join(path)} does not fit the step's schema: "
                f"{misfit.detail.rstrip('.')}."
            )
            if child:  # The engine checks any other.
                return Outcome("failed", error=misfit.line)
        declines = isinstance(output, dict) and output.get("approved") is False
        approved = step.work.kind == "human" and stub.get("approved", not declines)
        return Outcome("succeeded", data, approved=approved)


def _for_a_test(manifest: Manifest) -> Manifest:
    # Often only the stubbed steps use a secret, and a fixture's values are made up.
    secrets = tuple(name for name in manifest.plan.secrets if name in os.environ)
    return replace(manifest, plan=replace(manifest.plan, secrets=secrets, data_class="internal"))
