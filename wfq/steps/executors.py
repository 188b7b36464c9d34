"""Runs attempts: the door to this package for workers and the in-process runner."""

import os
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from wfq.model.errors import one_line
from wfq.model.outcome import Outcome
from wfq.steps.action import ActionExecutor
from wfq.steps.agent.loop import AgentExecutor
from wfq.steps.artifacts.passing import has_files, run_with_files
from wfq.steps.children import Children, Closed
from wfq.steps.command import CommandExecutor
from wfq.steps.job import CLOSED, Cancel, Job, interruption
from wfq.steps.models.judgment import JudgmentExecutor
from wfq.steps.models.lanes import Lanes
from wfq.steps.models.model import ModelExecutor
from wfq.steps.tail import Listener, Tail


class Executor(Protocol):
    """One step kind."""

    def run(self, job: Job, cancel: Cancel, secrets: Mapping[str, str], tail: Tail) -> Outcome:
        """Block until the attempt ends. Its stderr goes to `tail`, not into the outcome."""


class Executors:
    def __init__(self, imports: Sequence[str] = ()) -> None:
        self._children = Children()
        self._lanes = Lanes(self._children)
        self._actions = ActionExecutor(self._children, tuple(imports), self._lanes)
        self._by_kind: dict[str, Executor] = {
            "command": CommandExecutor(self._children),
            "action": self._actions,
            "model": ModelExecutor(self._lanes),
            "judgment": JudgmentExecutor(self._lanes),
            "agent": AgentExecutor(self._lanes, self._actions),
        }

    def start(self) -> None:
        """Start the watcher and one action process. Raises WfqError if an import fails."""
        try:
            self._actions.start()
        except BaseException:
            self.close()
            raise

    def run(self, job: Job, cancel: Cancel, listener: Listener | None = None) -> Outcome:
        """Run one attempt to its end. Thread-safe, and raises for nothing that a step does.

        The listener is given its stderr as it comes, with secrets masked.
        """
        secrets = {name: os.environ[name] for name in job.secrets if name in os.environ}
        tail = Tail(secrets.values(), listener)
        outcome = (
            interruption(job, cancel)
            or _absent_secrets(job, secrets)
            or self._execute(job, cancel, secrets, tail)
        )
        stderr = tail.text()
        if not (stderr or outcome.error or outcome.stderr):
            return outcome
        error = one_line(outcome.error.encode(errors="replace").decode(), ending="…")
        return replace(outcome, error=error, stderr=stderr)

    def close(self) -> None:
        """End every process. Attempts that are still running return `dropped`."""
        self._actions.close()
        self._lanes.close()
        self._children.close()

    def _execute(self, job: Job, cancel: Cancel, secrets: Mapping[str, str], tail: Tail) -> Outcome:
        try:
            executor = self._by_kind[job.step.work.kind]
            if not has_files(job):
                return executor.run(job, cancel, secrets, tail)
            run = partial(executor.run, cancel=cancel, secrets=secrets, tail=tail)
            return run_with_files(job, cancel, tail, run)
        except Closed:
            return CLOSED
        except Exception as error:  # A full disk or process table costs an attempt, not a slot.
            tail.note(traceback.format_exc())
            cause = (isinstance(error, OSError) and error.strerror) or type(error).__name__
            return Outcome("failed", error=f"worker {job.worker} could not run the step: {cause}")


def _absent_secrets(job: Job, secrets: Mapping[str, str]) -> Outcome | None:
    absent = [name for name in job.secrets if name not in secrets]
    if not absent:
        return None
    subject = f"secrets {', '.join(absent)} are" if absent[1:] else f"secret {absent[0]} is"
    return Outcome(
        "failed", error=f"the {subject} not set in the environment of worker {job.worker}"
    )
