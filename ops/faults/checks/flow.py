"""Checks of branches, loops, waits and memory, by what the steps after them were given."""

from collections import defaultdict
from collections.abc import Iterator

from ops.faults.checks.case import Case, check
from ops.faults.constructs import ITERATIONS, NAP_MS
from ops.faults.evidence import Row
from wfq.model.times import parse_instant


@check
def a_branch_that_is_not_chosen_never_starts(case: Case) -> Iterator[str]:
    for run, name, step, _ in case.started_steps():
        if step.unwanted:
            yield f"{case.name(run, name)} started, though its condition was false"


@check
def a_loop_goes_round_until_its_exit_holds(case: Case) -> Iterator[str]:
    for run, line in case.lines.items():
        looping = (n for n, s in case.workloads[run].steps.items() if s.loops and s.is_journalled)
        for name in looping if line["status"] == "succeeded" else ():
            rounds = [
                number
                for number in range(1, ITERATIONS + 2)
                if case.succeeded(run, f"{name}@{number}")
            ]
            if rounds != list(range(1, ITERATIONS + 1)):
                yield f"{case.name(run, name)} had the iterations {rounds}"


@check
def a_wait_lasts_until_its_time_or_its_own_event(case: Case) -> Iterator[str]:
    """One that missed its event shows as a run that is stuck."""
    for run, name, start in _given(case, "payload"):
        given, key = start["input"], case.lines[case.first(run)]["occurrence_key"]
        sent = case.evidence.wakings.get(key, float("inf"))
        if given["payload"] != given["given"] or start["at"] < sent:
            yield f"{case.name(run, name)} started without its event"
        until, began = parse_instant(given["until"]), case.lines[case.first(run)]["started_at"]
        if start["at"] * 1000 < until or until - parse_instant(began) < NAP_MS:
            yield f"{case.name(run, name)} started before its time"


@check
def a_counter_is_raised_once_by_each_instance(case: Case) -> Iterator[str]:
    """One that was claimed and never reported may have raised it. No two get the same number."""
    sure, possible = set(), set()
    for (run, name), events in case.events.items():
        if case.step(run, name).more.get("uses") == "store.increment":
            if any(event["claimed_at"] for event in events):
                possible.add((case.first(run), name))
            if case.succeeded(run, name):
                sure.add((case.first(run), name))
    if not len(sure) <= (counter := case.evidence.counter) <= len(possible):
        yield f"the counter is {counter}, after {len(sure)} to {len(possible)} increments"
    owners: defaultdict[int, set[tuple[str, int]]] = defaultdict(set)
    for run, _, start in _given(case, "counts"):
        for index, count in enumerate(start["input"]["counts"]):
            owners[count["value"]].add((case.first(run), index))
    for number, given in owners.items():
        if len(given) > 1 or not 0 < number <= counter:
            yield f"the number {number} of {counter} was given to {sorted(given)}"


@check
def a_record_is_new_until_it_is_recorded(case: Case) -> Iterator[str]:
    for run, name, start in _given(case, "statuses"):
        if (statuses := start["input"]["statuses"]) != ["new", "unchanged"]:
            yield f"{case.name(run, name)} was told {statuses}, before and after"


def _given(case: Case, field: str) -> Iterator[tuple[str, str, Row]]:
    """The starts of the steps that read this, in the runs that have ended."""
    for run, name, step, starts in case.started_steps():
        if field in step.reads and run in case.lines:
            yield from ((run, name, start) for start in starts)
