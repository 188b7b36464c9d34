"""Continuing ended runs, and finding those that nobody has continued."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from wfq.client.starting import refusal_of
from wfq.engine.continuation import Continuation
from wfq.engine.decisions import Decisions
from wfq.engine.resuming import Records, resume
from wfq.ledger import continuations, deployments, lines, runs
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.errors import Refused
from wfq.model.plan import CONFIDENTIAL_CLASSES
from wfq.model.runs import RETRY_STATUSES
from wfq.model.slot_keys import key_of

UNMEANT_STATUSES = ("failed", "abandoned", "timed_out")  # somebody meant a stopped run to end

_PAGE = 200


@dataclass(frozen=True)
class Retry:
    """A continuation that has been worked out, and not yet asked for."""

    line: LedgerLine
    continuation: Continuation


def continued_by(store: Store, run_id: str) -> str | None:
    return continuations.of(store, [run_id])[0]


def prepare(
    store: Store, bundles: Bundles, run_id: str, decisions: Decisions, *, latest: bool
) -> Retry:
    """Raises Refused."""
    line, short = lines.line_of(store, run_id), run_id[:8]
    if line is None:
        if not runs.read(store, run_id):
            raise Refused("not-runnable", str(runs.gone(store, run_id)))
        mend = f"`wfq wait {short}` follows it, and `wfq stop {short}` stops it."
        raise Refused("not-runnable", f"Run {short} has not ended. {mend}")
    if line["status"] not in RETRY_STATUSES:
        cause = "succeeded" if line["status"] == "succeeded" else "was dropped with its input"
        raise Refused("not-runnable", f"Run {short} {cause}, so there is nothing to continue.")
    if "parent_run_id" in line:
        raise _is_a_child(store, line)
    if any(continuations.were_split(store, [run_id])):
        raise _was_split(line)
    old = runs.read(store, run_id)
    if old is None:
        if first := continued_by(store, run_id):  # which took a confidential run's values along
            raise Refused("not-runnable", f"Run {short} has just been continued as {first[:8]}.")
        raise _values_gone(line)
    workflow = continuations.name_today(store, run_id, old.state.origin.workflow)
    bundle = deployments.deployed_bundle(store, workflow) if latest else old.state.origin.bundle
    if bundle is None:
        raise Refused("invalid", f"{workflow} is not deployed. Deploy it, or leave out --latest.")
    before, plan = (bundles.manifest(each).plan for each in (old.state.origin.bundle, bundle))
    if before.confidential and not plan.confidential:
        mend = "Give it that data_class again, or leave out --latest."
        cause = f"is {before.data_class}, and {workflow} no longer is"
        raise Refused("invalid", f"Run {short} {cause}, so its values would be shown. {mend}")
    records = Records(bundles.manifest, partial(runs.read, store))
    return Retry(line, resume(records, old, bundle, decisions, workflow))


def start(store: Store, retry: Retry, *, despite_pause: bool) -> tuple[str, bool]:
    """The continuation's id, and whether somebody else had already started it. Raises Refused."""
    run = retry.continuation.run
    confidential = retry.line["data_class"] in CONFIDENTIAL_CLASSES
    slot_key = key_of(retry.continuation.plan, run.input)
    verdict, run_id = continuations.admit(
        store, run, despite_pause=despite_pause, confidential=confidential, slot_key=slot_key
    )
    if verdict in ("accepted", "duplicate"):
        return run_id, verdict == "duplicate"
    if verdict == "gone":
        raise _values_gone(retry.line)
    if verdict == "split":
        raise _was_split(retry.line)
    if verdict == "undeployed":
        raise Refused("invalid", f"{run.origin.workflow} is no longer deployed. Deploy it first.")
    raise refusal_of(verdict, retry.continuation.plan, store)


def unrecovered(
    store: Store | None, newest_first: Iterable[LedgerLine], statuses: Collection[str]
) -> Iterator[LedgerLine]:
    """The runs with one of these statuses and no continuation. Only a fleet knows live ones.

    A child is left out, since it is continued with its parent.
    """
    continued: set[str] = set()

    def candidates() -> Iterator[LedgerLine]:
        for line in newest_first:
            if "retry_of" in line:
                continued.add(line["retry_of"])
            wanted = line["status"] in statuses and "parent_run_id" not in line
            if wanted and line["run_id"] not in continued:
                yield line

    found = candidates()
    while page := list(islice(found, _PAGE)):
        if store:
            ids = [line["run_id"] for line in page]
            later, split = continuations.of(store, ids), continuations.were_split(store, ids)
            page = [line for line, *done in zip(page, later, split, strict=True) if not any(done)]
        yield from page


def _was_split(line: LedgerLine) -> Refused:
    cause = "its messages have been sent again, one by one"
    return Refused("not-runnable", f"Run {line['run_id'][:8]} is not continued: {cause}.")


def _is_a_child(store: Store, line: LedgerLine) -> Refused:
    start, parent = f"Run {line['run_id'][:8]} is a child", line["parent_run_id"]
    if "parent_step" not in line:
        cause = f"{start} of run {parent[:8]} that no step waits for, and is not continued."
        return Refused("not-runnable", cause)
    below = [origin for origin in runs.lineage(store, line["run_id"]) if origin.parent_step]
    if not below:
        mend = f"`wfq inspect {parent[:8]}` shows that run."
        return Refused(
            "not-runnable", f"{start} of run {parent[:8]}, and its values are gone. {mend}"
        )
    path = "/".join(str(origin.parent_step) for origin in reversed(below))
    return Refused(
        "not-runnable",
        f"{start}, and is continued with the run that called it: "
        f"`wfq retry {str(below[0].root_run)[:8]}`. There its steps are named {path}/STEP.",
    )


def _values_gone(line: LedgerLine) -> Refused:
    if line["data_class"] in CONFIDENTIAL_CLASSES:
        cause = f"it is {line['data_class']}. keep_for_retry in a definition keeps them longer"
    else:
        cause = "they have passed failed_values in [retention], or it was not made on this fleet"
    return Refused(
        "not-runnable",
        f"Run {line['run_id'][:8]} cannot be continued, because its values are gone: {cause}. "
        "Start a new run.",
    )
