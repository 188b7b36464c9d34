"""Checks that work is moving."""

from collections import Counter

from wfq.client import retrying
from wfq.client.timezone import HOW_TO_SET, current
from wfq.definition.phrases import plural
from wfq.ledger import backlog, deployments, schedules
from wfq.model.times import DAY, SECOND, parse_instant
from wfq.monitor.doctor.findings import Finding, ok, problem, some, span, warning
from wfq.monitor.doctor.setup import Setup

_INBOX_LAG = 30 * SECOND


def inboxes(setup: Setup) -> Finding:
    events, lag = setup.backlog.inbox_events, setup.backlog.inbox_lag
    if lag > _INBOX_LAG:
        return problem(
            f"The inboxes hold {plural(events, 'event')}, and the oldest is {span(lag)} old.",
            "See the coordinators' logs, and start another if they are only busy.",
        )
    return ok("No event has waited long for a coordinator.")


def triggers(setup: Setup) -> Finding:
    if (lag := setup.backlog.clock_lag) > setup.config.periods.on_time:
        return problem(
            f"A time trigger has been due for {span(lag)}, so its occurrences count as missed.",
            "Start `wfq clock`, or see its log. `wfq runs --skipped` then lists what was missed.",
        )
    return ok("No time trigger is overdue.")


def timezone(setup: Setup) -> Finding | None:
    found = current(setup.store)
    if not found.workflows:
        return None
    if found.timezone is None:
        cause = f"The principal's zone is not set, so {some(found.workflows)} cannot fire in it."
        return problem(cause, HOW_TO_SET)
    return ok(f"The principal's zone has been {found.timezone} since {found.since}.")


def waiting_steps(setup: Setup) -> Finding:
    patience = setup.config.periods.silent_after
    slow = [
        f"{queue.name} has {plural(queue.depth, 'step')}, the first for {span(queue.waited)}"
        for queue in setup.backlog.queues
        if queue.waited > patience
    ]
    if slow:
        return warning(
            f"Steps wait for a worker: {'; '.join(slow)}.",
            "Add a worker for that queue, or raise --concurrency. `wfq status` shows who takes it.",
        )
    return ok(f"No step has waited {span(patience)} for a worker.")


def unknown_steps(setup: Setup) -> Finding:
    if attempts := backlog.unknown_attempts(setup.store, setup.store.now()):
        steps = some([f"{attempt.instance} in run {attempt.run[:8]}" for attempt in attempts])
        return warning(
            f"A worker was lost during a step that is not safe to repeat: {steps}.",
            "Bring the worker back, and the run goes on. `wfq inspect RUN` says how long it waits.",
        )
    return ok("No step's outcome is in doubt.")


def unrecovered(setup: Setup) -> Finding:
    """Nobody retries every failure, so those count for a day. An unknown outcome needs a person."""
    store, now = setup.store, setup.backlog.now
    lines, whole = backlog.alerted_lines(store, now - setup.config.retention.failed_values)
    left = list(retrying.unrecovered(store, lines, retrying.UNMEANT_STATUSES))
    doubted = [line for line in left if line["status"] == "abandoned"]
    failed = Counter(
        line["workflow"]
        for line in left
        if line["status"] != "abandoned" and now - parse_instant(line["finished_at"]) < DAY
    )
    found = []
    if doubted:
        runs = some([f"{line['run_id'][:8]} of {line['workflow']}" for line in doubted])
        found.append(f"Abandoned, for a person to say whether a step took effect: {runs}.")
    if failed:
        runs = some([f"{number:,} of {name}" for name, number in failed.most_common()])
        found.append(f"Failed in the last day, and not continued: {runs}.")
    scope = (
        [] if whole else [f"Only the runs of the last {backlog.MOST_ALERTS:,} alerts were read."]
    )
    if found:
        mend = "`wfq runs --unrecovered` lists them, and `wfq retry` continues them."
        return warning("\n".join(found + scope), mend)
    return ok(" ".join(["No abandoned run, or failure of the last day, awaits a retry.", *scope]))


def pauses(setup: Setup) -> Finding:
    everything, paused = deployments.pauses(setup.store)
    if everything:
        return warning("The whole fleet is paused.", "`wfq resume --all` lets runs start.")
    if paused:
        return warning(f"Paused or disabled: {some(paused)}.", "`wfq resume NAME` lifts a pause.")
    if alone := [f"{each.id} of {each.workflow}" for each in schedules.paused(setup.store)]:
        return warning(f"Paused schedules: {some(alone)}.", "`wfq schedules resume ID` lifts that.")
    return ok("Nothing is paused.")
