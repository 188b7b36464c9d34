"""Continuations: a run has at most one, and the script that admits it decides which."""

from collections.abc import Sequence

from wfq.ledger import admission, deployments, lines, records, versions
from wfq.ledger.store import Argument, Store
from wfq.model.errors import Refused
from wfq.model.runs import RunState


def admit(
    store: Store, run: RunState, *, despite_pause: bool, confidential: bool, slot_key: str = ""
) -> tuple[str, str]:
    """The verdict and a run's id. A `confidential` old run hands its values on, and keeps none."""
    options: dict[str, object] = {
        "retry_of": run.origin.retry_of,
        "despite_pause": despite_pause,
        "confidential": confidential,
    }
    arguments: list[Argument] = admission.request(run.origin, run.input, options, slot_key)
    for field in records.inheritance(run):
        arguments += field
    verdict, *run_id = store.run("continue_run", *arguments)
    return verdict.decode(), run_id[0].decode() if run_id else ""


def of(store: Store, run_ids: Sequence[str]) -> list[str | None]:
    found = store.call("MGET", *(store.key("continued", run_id) for run_id in run_ids))
    return [run_id and run_id.decode() for run_id in found]


def were_split(store: Store, run_ids: Sequence[str]) -> list[bool]:
    """Whether each run's messages have been sent again one by one, which stands for a retry."""
    return list(map(bool, store.call("MGET", *(store.key("split", each) for each in run_ids))))


def name_today(store: Store, run_id: str, workflow: str) -> str:
    """Of an ended run's workflow. After a rename, another may have taken the name that it had."""
    workflow = versions.last_name_of(store, workflow)
    scope = lines.scope_of(store, run_id)
    if scope is None or scope in lines.scopes_of(store, workflow):
        return workflow
    known = deployments.known_workflows(store)
    if heir := next((name for name in known if scope in lines.scopes_of(store, name)), None):
        return heir
    raise Refused(
        "invalid", f"The workflow of run {run_id[:8]} was renamed, and is not deployed. Deploy it."
    )
