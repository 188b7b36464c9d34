"""One attempt at one action, outside any workflow."""

import tempfile
import time
import uuid
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from wfq.model import values
from wfq.model.outcome import Outcome
from wfq.model.plan import Step
from wfq.steps.executors import Executors
from wfq.steps.job import Cancel, Job


def run_alone(step: Step, root: Path, value: values.Json, secrets: Sequence[str]) -> Outcome:
    run_id = str(uuid.uuid4())
    with tempfile.TemporaryDirectory(prefix="wfq-") as scratch, closing(Executors()) as executors:
        executors.start()
        job = Job(
            run_id=run_id,
            workflow=step.id,
            occurrence_key=f"manual:{run_id}",
            step=step,
            attempt=1,
            idempotency_key=run_id,
            worker="local",
            input=values.dump(value),
            root=root,
            folder=".",
            workdir=Path(scratch, "run"),
            secrets=tuple(secrets),
            deadline=time.monotonic() + step.timeout_ms / 1000,
        )
        return executors.run(job, Cancel())
