"""Whether a step with `same_worker_as` still has its leaders' files.

A worker is known by its name, which may come back on another disk. So a leader leaves a mark beside
the scratch folder, and a follower that finds none fails, and does not run on an empty folder.
"""

import os
from collections.abc import Callable

from wfq.model.affinity import leaders_of
from wfq.model.outcome import Outcome
from wfq.model.plan import Plan
from wfq.model.runs import StepState
from wfq.steps.job import Job

MARKS = ".steps"  # ends the name of their folder


def check_files(plan: Plan, job: Job, states: Callable[[], list[StepState]]) -> Outcome | None:
    """The outcome of an attempt that must not start. The run's `states` are seldom read."""
    try:
        for leader in leaders_of(plan.steps, job.step.id):
            if os.path.exists(f"{job.workdir}{MARKS}/{leader}") and os.path.isdir(job.workdir):
                continue
            if loss := _loss(job, [state for state in states() if state.step == leader]):
                return Outcome("failed", error=f"the files of step {leader} {loss}", permanent=True)
            _mark(job, leader)
        if job.step.id in plan.leaders:
            _mark(job, job.step.id)
    except OSError as error:
        cause = f"worker {job.worker} cannot write to its scratch folder: {error.strerror}"
        return Outcome("failed", error=cause)
    return None


def _loss(job: Job, leaders: list[StepState]) -> str | None:
    """Of a leader with no mark here. One that was skipped or assumed has made no files to lose."""
    made = [state for state in leaders if not state.assumed]
    if any(state.worker and not state.reused_from for state in made):
        return f"are not on worker {job.worker}: they were removed, or it has another disk"
    # A retry does no step again for the sake of an undo, which may need only the machine.
    if any(state.reused_from for state in made) and not job.step.is_undo:
        return "went with the run that it was reused from. Another `wfq retry` makes them again"
    return None


def _mark(job: Job, step: str) -> None:
    for folder in (job.workdir, f"{job.workdir}{MARKS}"):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    open(f"{job.workdir}{MARKS}/{step}", "ab").close()
