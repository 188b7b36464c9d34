"""What waits for a person."""

import json
from collections.abc import Sequence

from wfq.client.channel import Approval
from wfq.ledger import approvals, runs
from wfq.ledger.approvals import Parked
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model import values
from wfq.model.instances import Instance, whole_of
from wfq.model.kinds.human import Human
from wfq.model.runs import AttemptId, RunState
from wfq.model.times import format_instant

LONGEST_LISTED_INPUT = 16 * 1024


def page(
    store: Store, bundles: Bundles, workflow: str | None, after: int, limit: int
) -> tuple[list[Approval], int | None]:
    """The oldest, and where the next page starts. Large and confidential inputs are left out."""
    return page_among(store, bundles, [workflow], after, limit)


def page_among(
    store: Store, bundles: Bundles, workflows: Sequence[str | None], after: int, limit: int
) -> tuple[list[Approval], int | None]:
    numbers = approvals.page(store, workflows, after, limit + 1)
    attempts = list(numbers)[:limit]
    rows = rows_of(store, bundles, approvals.parked(store, attempts), whole=False)
    return rows, numbers[attempts[-1]] if len(numbers) > limit else None


def of_run(store: Store, bundles: Bundles, run_id: str, whole: bool = True) -> list[Approval]:
    """With their whole inputs, since nobody should approve what they cannot see."""
    stored = runs.read(store, run_id)
    found = parked_under(store, stored.state) if stored else {}
    return rows_of(store, bundles, list(found.values()), whole)


def parked_under(store: Store, run: RunState) -> dict[str, Parked]:
    """In the run, and in the child runs that it waits for, by their paths from it."""
    names = sorted((n for n, s in run.steps.items() if s.status == "dispatched"), key=_in_order)
    own = approvals.parked(store, [AttemptId(run.id, n, run.steps[n].attempts) for n in names])
    found = {each.attempt.instance: each for each in own}
    for name in names:
        if (child_id := run.steps[name].child_run) and (child := runs.read(store, child_id)):
            found |= {f"{name}/{n}": each for n, each in parked_under(store, child.state).items()}
    return found


def _in_order(name: str) -> tuple[str, int]:
    return whole_of(name), Instance.parse(name).item or 0


def rows_of(store: Store, bundles: Bundles, found: list[Parked], whole: bool) -> list[Approval]:
    bundles.fetch_ahead(each.origin.bundle for each in found)
    plans = {each.attempt: bundles.manifest(each.origin.bundle).plan for each in found}
    withheld = {
        each.attempt: "confidential" if plans[each.attempt].confidential else "large"
        for each in found
        if not whole
        and (plans[each.attempt].confidential or each.input_bytes > LONGEST_LISTED_INPUT)
    }
    inputs = approvals.inputs(store, [attempt for attempt in plans if attempt not in withheld])
    rows = []
    for each in found:
        attempt, step = each.attempt, plans[each.attempt].steps[each.step]
        if attempt not in inputs and attempt not in withheld:
            continue  # It has just been decided.
        assert isinstance(step.work, Human)
        value = json.loads(inputs.get(attempt, "null"))
        rows.append(
            {
                "run_id": attempt.run,
                "step": attempt.instance,
                "workflow": each.origin.workflow,
                "parent_run_id": each.origin.parent_run,
                "prompt": step.work.prompt,
                "input": value,
                "input_digest": values.digest(value) if attempt in inputs else None,
                "input_withheld": withheld.get(attempt),
                "output_schema": step.output_schema,
                "since": format_instant(each.since),
                "expires_at": each.expires_at and format_instant(each.expires_at),
            }
        )
    return rows
