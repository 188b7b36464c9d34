"""A transfer within an attempt. It has a thread of its own, since a socket heeds no deadline."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from wfq.model.outcome import Outcome
from wfq.steps.artifacts.shelf import ArtifactError, Shelf
from wfq.steps.artifacts.store import ArtifactStore, open_store
from wfq.steps.job import Cancel, Job, await_done, interruption

_Result = TypeVar("_Result")

_PAUSES = (0.5, 2.0)  # in seconds, before each further try
_TIDYING_SECONDS = 0.5


class Interrupted(BaseException):
    """Not an Exception, so that no library takes it for its own."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def transfer(
    job: Job, cancel: Cancel, shelf: Shelf, work: Callable[[ArtifactStore], _Result]
) -> _Result:
    """Raises ArtifactError or Interrupted. `work` is done again if the store fails in passing."""
    result: Future[_Result] = Future()

    def check() -> None:
        if outcome := interruption(job, cancel):
            raise Interrupted(outcome)

    def once() -> _Result:
        check()
        with open_store(shelf, check) as store:
            return work(store)

    def persistently() -> _Result:
        for pause in _PAUSES:
            try:
                return once()
            except ArtifactError as error:
                if not error.passing:
                    raise
            cancel.wait(pause)
        return once()

    def serve() -> None:
        try:
            result.set_result(persistently())
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=serve, name="wfq-transfer", daemon=True)
    thread.start()
    if outcome := await_done(result, job, cancel):
        thread.join(_TIDYING_SECONDS)
        raise Interrupted(outcome)
    return result.result()
