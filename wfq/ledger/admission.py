"""The way in for a run, and the request to stop one."""

import json
import uuid
from dataclasses import dataclass
from typing import Literal

from wfq.ledger import records
from wfq.ledger.deployments import limits
from wfq.ledger.store import Argument, Store
from wfq.model import values
from wfq.model.plan import Plan
from wfq.model.runs import Origin
from wfq.model.values import Json

Verdict = Literal["accepted", "duplicate", "paused", "busy", "stale"]


@dataclass(frozen=True)
class Admission:
    verdict: Verdict
    run_id: str = ""


def admit(
    store: Store,
    origin: Origin,
    value: Json,
    *,
    despite_pause: bool = False,
    pinned: Plan | None = None,
) -> Admission:
    """Ask for a run of the deployed bundle or, given its plan, of any stored one."""
    options: dict[str, object] = {"despite_pause": despite_pause}
    if pinned:
        options["pinned"] = limits(pinned)
    verdict, *run_id = store.run("admit_run", *request(origin, value, options))
    return Admission(verdict.decode(), run_id[0].decode() if run_id else "")


def request(origin: Origin, value: Json, options: dict[str, object]) -> list[Argument]:
    """A new run as the admission script takes it. Its id is made here, so a resend is harmless."""
    header = {
        "id": str(uuid.uuid4()),
        "workflow": origin.workflow,
        "bundle": origin.bundle,
        "key": origin.occurrence_key,
        "keep_key": origin.trigger == "once",
        "fingerprint": values.fingerprint(value),
        **options,
    }
    return [json.dumps(header, ensure_ascii=False), records.encode(origin), values.dump(value)]


def request_stop(store: Store, run_id: str) -> bool:
    """False if the run has already ended."""
    return bool(store.run("request_stop", run_id))
