"""An attempt at a step that takes or gives files.

Whatever can be found wrong is found before the step starts. A step that has run and whose file was
not stored has left no output, so unless it is safe to repeat, what comes next is a person's choice.
"""

# `Path` interns its parts, so one that holds a run's id would make a worker grow.
# ruff: noqa: PTH102, PTH103, PTH112, PTH113, PTH118, PTH120

import json
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from wfq.model.artifacts import KINDS_WITH_FILES, SCHEME, Artifact, artifacts_in, names_files
from wfq.model.errors import FleetUnavailable, WfqError
from wfq.model.kinds.action import Action
from wfq.model.kinds.command import Command
from wfq.model.outcome import Outcome
from wfq.model.values import NotJson, dump, encode
from wfq.steps.artifacts.expiry import tidy
from wfq.steps.artifacts.fields import declared, field_of, swapped
from wfq.steps.artifacts.named_files import with_files
from wfq.steps.artifacts.shelf import UNTIL, ArtifactError, Shelf, in_process_shelf
from wfq.steps.artifacts.store import ArtifactStore
from wfq.steps.artifacts.transfers import Interrupted, transfer
from wfq.steps.invocation import invocation_of
from wfq.steps.job import CLOSED, Cancel, Job
from wfq.steps.tail import Tail

MOST_FILES = 1000  # each way

_SIGN = SCHEME.encode()
_TOO_MANY = f"has more than {MOST_FILES:,} files; pack them into one archive"


def has_files(job: Job) -> bool:
    step = job.step
    if isinstance(step.work, Action) and step.work.built_in and step.work.name != "A_READ_FILE":
        return False  # It would send or print a path that soon goes.
    return step.work.kind in KINDS_WITH_FILES and (step.declares_files or _SIGN in job.input)


def run_with_files(job: Job, cancel: Cancel, tail: Tail, run: Callable[[Job], Outcome]) -> Outcome:
    with ExitStack() as cleanup:
        passage = _Passage(job, cancel, tail)
        try:
            given = passage.bring_in(cleanup)
        except FleetUnavailable:
            return CLOSED
        except WfqError as error:
            permanent = isinstance(error, ArtifactError) and error.permanent
            return Outcome("failed", error=passage.explain(error), permanent=permanent)
        except Interrupted as stop:
            if stop.outcome.status == "timed_out" and not job.step.safe:
                # It is known not to have run.
                return Outcome("failed", error=passage.explain(f"it {stop.outcome.error}"))
            return stop.outcome

        outcome = run(given)
        if outcome.status != "succeeded":
            return outcome
        try:
            return replace(outcome, output=passage.send_out(outcome.output))
        except Interrupted as stop:
            tail.note("The step had finished, and its files were still being stored.")
            return replace(stop.outcome, usage=outcome.usage)
        except (ArtifactError, NotJson) as error:
            line = f"it ran, but {passage.explain(error)}"
            return Outcome(
                "failed" if job.step.safe else "dropped", error=line, usage=outcome.usage
            )


class _Passage:
    def __init__(self, job: Job, cancel: Cancel, tail: Tail) -> None:
        self._job = job
        self._cancel = cancel
        self._tail = tail
        self._paths: dict[str, str] = {}  # by reference
        self._task: Callable[[], str] = lambda: "run the step"

    def explain(self, cause: object) -> str:
        return f"worker {self._job.worker} could not {self._task()}: {cause}"

    def bring_in(self, cleanup: ExitStack) -> Job:
        job, step = self._job, self._job.step
        value = json.loads(job.input)
        field = partial(
            field_of, value=value, subject="input", known=[step.input_schema, step.mapping]
        )
        for text in () if job.trial else declared(step.input_schema, value):
            if not Artifact.parse(text):  # The step would open whatever path a caller had written.
                mend = "give the field that it comes from format: artifact-ref, or use `wfq upload`"
                raise ArtifactError(
                    f"{field(text)} is not a reference to a file; {mend}", permanent=True
                )
        wanted = list(dict.fromkeys(artifacts_in(value)))
        if len(wanted) > MOST_FILES:
            raise ArtifactError(f"its input {_TOO_MANY}", permanent=True)
        if names_files(step.output_schema):
            self._task = lambda: "store files"
            ready = (lambda _: None) if step.safe else ArtifactStore.try_writing
            transfer(job, self._cancel, self._shelf, ready)
        if not wanted:
            return job

        os.makedirs(job.workdir, mode=0o700, exist_ok=True)
        folder = tempfile.mkdtemp(prefix="input-", dir=job.workdir)
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        files = {each: f"{folder}/{number}/{each.name}" for number, each in enumerate(wanted)}
        for file in files.values():
            os.mkdir(os.path.dirname(file))

        def fetch(store: ArtifactStore) -> None:
            for artifact in (each for each in wanted if str(each) not in self._paths):
                self._task = partial(lambda text: f"fetch {field(text)}", str(artifact))
                store.get(artifact, files[artifact])
                self._paths[str(artifact)] = files[artifact]

        self._task = lambda: "fetch its files"
        transfer(job, self._cancel, self._shelf, fetch)
        return replace(job, input=dump(swapped(value, self._paths)))

    def send_out(self, output: bytes) -> bytes:
        schema, value = self._job.step.output_schema, json.loads(output)
        field = partial(field_of, value=value, subject="output", known=schema)
        stored: dict[str, str] = {}

        def store_each(store: ArtifactStore) -> None:
            for text in (each for each in files if each not in stored):
                self._task = partial(lambda text: f"store {field(text)}", text)
                stored[text] = str(store.put(self._checked(files[text])))
            if self._shelf.owner.startswith(UNTIL):
                with suppress(Exception):  # The step is not to fail for the sake of older files.
                    tidy(store, self._shelf)

        self._task = lambda: "store its files"
        texts = [text for text in declared(schema, value) if not Artifact.parse(text)]
        if len(texts) > MOST_FILES:
            raise ArtifactError(f"its output {_TOO_MANY}")
        if texts:
            start = self._start()
            files = {text: os.path.join(start, text) for text in texts}
            transfer(self._job, self._cancel, self._shelf, store_each)
            value = with_files(schema, value, lambda text: stored.get(text, text))
        # A path that was only handed on would mean nothing to the next step.
        return encode(swapped(value, {path: text for text, path in self._paths.items()}))

    @cached_property
    def _shelf(self) -> Shelf:
        if self._job.shelf:
            return self._job.shelf()
        return in_process_shelf(self._job.provisions.config(), trial=self._job.trial)

    def _start(self) -> Path | str:
        """Of a relative path."""
        job, work = self._job, self._job.step.work
        return invocation_of(job, work).folder if isinstance(work, Command) else job.workdir

    def _checked(self, file: str) -> str:
        if os.path.isfile(file):
            return file
        self._tail.note(f"This is not a file: {file}")
        if os.path.isdir(file):
            raise ArtifactError("it names a folder; pack it into an archive, or list its files")
        raise ArtifactError("there is no such file; return the absolute path of one")
