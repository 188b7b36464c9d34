"""From a dispatch to a job, for steps that run out of the home itself and not a bundle's copy."""

import posixpath
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

from wfq.definition.actions import action_folder
from wfq.definition.home import Home
from wfq.local.work import Perform, Work, worker_name
from wfq.model.instances import Instance
from wfq.model.kinds.action import Action
from wfq.model.kinds.wait import Wait
from wfq.model.outcome import Outcome
from wfq.model.plan import Step
from wfq.steps.artifacts.shelf import Shelf, in_process_shelf
from wfq.steps.job import Cancel, Job
from wfq.steps.provisions import Provisions
from wfq.steps.shared_files import check_files

Execute: TypeAlias = Callable[[Job, Cancel], Outcome]
Provide: TypeAlias = Callable[[Work], Provisions]


@contextmanager
def performing(
    home: Home, execute: Execute, provide: Provide, kept: Path | None = None
) -> Iterator[Perform]:
    """How a family's attempts are made. Its scratch folders last as long as the block.

    Those in which steps share files are under `kept` instead, so that they outlast a parking.
    """
    with scratch_folder() as scratch:

        def perform(work: Work, cancel: Cancel) -> Outcome:
            place = kept / work.lineage[-1][1] if kept and work.plan.leaders else scratch
            job = job_of(home, work, place, provide(work))
            if lost := check_files(work.plan, job, lambda: list(work.run.steps.values())):
                return lost
            return execute(replace(job, shelf=partial(_shelf, work, job.provisions)), cancel)

        yield perform


def _shelf(work: Work, provisions: Provisions) -> Shelf:
    """A file must still be there when a person or a wait has taken all the time it was given."""
    steps = (step for each in work.manifests.values() for step in each.plan.steps.values())
    return in_process_shelf(provisions.config(), waits_ms=sum(map(_longest_wait, steps)))


def _longest_wait(step: Step) -> int:
    if isinstance(step.work, Wait) and step.work.duration_ms:
        return step.work.duration_ms
    return step.max_wait_ms or 0 if step.work.kind in ("human", "wait") else 0


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="wfq-", ignore_cleanup_errors=True) as scratch:
        yield Path(scratch)


def job_of(home: Home, work: Work, scratch: Path, provisions: Provisions) -> Job:
    plan, run, dispatch = work.plan, work.run, work.dispatch
    step, root = dispatch.step, home.root
    if isinstance(action := step.work, Action) and action.name not in home.host_actions:
        place = action_folder(home, action.name)
        if place != root / action.folder:
            root, step = place.parent, replace(step, work=replace(action, folder=place.name))
    folder = posixpath.dirname(plan.definition_path)
    own = Instance.parse(dispatch.attempt.instance)
    return Job(
        run_id=run.id,
        workflow=plan.name,
        occurrence_key=run.origin.occurrence_key,
        step=step,
        index=own.item,
        iteration=own.iteration,
        attempt=dispatch.attempt.number,
        idempotency_key=dispatch.idempotency_key,
        worker=worker_name(),
        input=dispatch.input,
        root=root,
        # A definition that was given as text has no folder of its own.
        folder=folder if folder and (root / folder).is_dir() else ".",
        workdir=scratch / run.id,
        secrets=plan.secrets,
        deadline=time.monotonic() + step.timeout_ms / 1000,
        trigger=run.origin.trigger,
        provisions=provisions,
    )
