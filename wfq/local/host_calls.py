"""One attempt at a host's function.

It runs in the host's process, to share its connections, and so cannot be killed. One that is cut
off is cancelled if it is async, and else left to finish on its thread with its output unread.
"""

import inspect
import json
import threading
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from wfq.local.host_loop import HostLoop
from wfq.model.kinds.action import Action
from wfq.model.outcome import Outcome
from wfq.model.values import Json, NotJson, encode
from wfq.steps.action_errors import explained
from wfq.steps.context import Context
from wfq.steps.hooks import hooks_around
from wfq.steps.job import Cancel, Job, await_done
from wfq.steps.outputs import not_json
from wfq.steps.tail import Tail


@dataclass(frozen=True)
class HostCall:
    function: Callable[[Json, Context], object]
    loop: HostLoop
    job: Job
    cancel: Cancel
    secrets: Mapping[str, str]

    def attempt(self, capabilities: Mapping[str, object]) -> Outcome:
        outcome: Future[Outcome] = Future()
        ctx, given_up = self._context(capabilities), Cancel()

        def call() -> None:
            try:
                outcome.set_result(self._call(ctx, given_up))
            except BaseException as error:  # Or the step would wait out its timeout.
                outcome.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        if cut_short := await_done(outcome, self.job, self.cancel):
            given_up.set()
            return cut_short
        return outcome.result()

    def _call(self, ctx: Context, given_up: Cancel) -> Outcome:
        action, tail = cast(Action, self.job.step.work), Tail(self.secrets.values())
        try:
            with hooks_around(ctx):
                output = self.function(json.loads(self.job.input), ctx)
                if inspect.isawaitable(output):
                    output = self.loop.wait_for(output, given_up)
        except BaseException as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
            outcome = Outcome("failed", error=f"{action.name} raised {cause}")
            if known := explained(action.name, action.declared_errors(self.job.step.safe), error):
                outcome = Outcome(**known._asdict())
            tail.note(outcome.stderr or traceback.format_exc())
        else:
            try:
                outcome = Outcome("succeeded", encode(output))
            except NotJson as error:
                outcome = not_json(self.job, str(error), error.place, tail)
        return replace(outcome, stderr=tail.text())

    def _context(self, capabilities: Mapping[str, object]) -> Context:
        job = self.job
        return Context(
            run_id=job.run_id,
            workflow=job.workflow,
            step=job.step.id,
            index=job.index,
            iteration=job.iteration,
            attempt=job.attempt,
            worker=job.worker,
            occurrence_key=job.occurrence_key,
            idempotency_key=job.idempotency_key,
            workdir=job.workdir,
            secrets=self.secrets,
            capabilities=capabilities,
        )
