"""Waits that keep the conversation, and so the worker's slot."""

import time

from wfq.steps.job import Cancel, Job


def pause(job: Job, cancel: Cancel, wait_ms: int) -> bool:
    """False at once if the step would time out first. A stop ends the wait early."""
    seconds = wait_ms / 1000
    if time.monotonic() + seconds >= job.deadline:
        return False
    cancel.wait(seconds)
    return True
