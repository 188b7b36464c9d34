"""A person who decides whatever is parked. Several race for each step, and all say the same."""

import contextlib
import random

from ops.faults.evidence import Evidence
from wfq import Client, Refused

_APPROVED = 0.8


def decide_all(client: Client, evidence: Evidence) -> None:
    for parked in client.approvals():
        run_id, step = parked["run_id"], parked["step"]
        approved = random.Random(f"{run_id} {step}").random() < _APPROVED
        evidence.approvals.setdefault(run_id, {})[step] = approved
        run = client.get_run(run_id)
        with contextlib.suppress(Refused):  # Another came first, or a stop did.
            (run.approve if approved else run.decline)(step, by="chaos")
