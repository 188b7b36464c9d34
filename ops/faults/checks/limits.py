"""Checks of named limits, concurrency keys and steps that share a worker.

An attempt that wfq gave up may run on beside the one that got its place, so only those that
succeeded are counted as holding one.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ops.faults.checks.case import Case, check
from ops.faults.constructs import LIMITS

_ROUNDING = 0.002  # seconds, since a history has whole milliseconds
_REPEAT_SECONDS = 6  # wfq gives a silent connection up after 5


@check
def a_limit_has_no_more_holders_than_places(case: Case) -> Iterator[str]:
    for name, limit in LIMITS.items():
        spans = [
            (*span, case.name(run, instance))
            for run, instance, step, _ in case.started_steps()
            if name in step.limits
            for span in case.held_spans(run, instance)
        ]
        for crowd in _crowds(spans, limit.concurrency) if limit.concurrency else ():
            yield f"{crowd} ran at once under the limit {name}"


@check
def a_rate_spaces_its_starts(case: Case) -> Iterator[str]:
    """A rate's start is the claim, so the journal shows only that no step came before its own."""
    for name, limit in LIMITS.items():
        claims = []
        for run, instance, step, starts in case.started_steps():
            events = case.events.get((run, instance), ()) if name in step.limits else ()
            began = {start["attempt"]: start.get("at") for start in starts}
            for event in (event for event in events if event["claimed_at"]):
                at = event["claimed_at"] / 1000
                if not _may_be_a_repeat(case, event["worker"], at):
                    claims.append((at, case.name(run, instance)))
                if (began.get(event["number"]) or at) < at - _ROUNDING:
                    yield f"{case.name(run, instance)} began before its turn at {name}"
        for (earlier, one), (later, other) in itertools.pairwise(sorted(claims)):
            if later - earlier < limit.gap - _ROUNDING:
                yield f"{one} and {other} started {later - earlier:.3f} s apart under {name}"


@check
def a_concurrency_key_has_one_run_at_a_time(case: Case) -> Iterator[str]:
    places: defaultdict[int, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for run, name, _, starts in case.started_steps():
        if "concurrency_key" in case.workloads[run].more:
            for span in case.held_spans(run, name):
                places[starts[0]["input"]["given"]["customer"]][run] += span
    for customer, runs in places.items():
        for crowd in _crowds(((min(own), max(own), run) for run, own in runs.items()), 1):
            yield f"the runs {crowd} were going at once for the customer {customer}"


@check
def a_follower_runs_on_its_leaders_worker(case: Case) -> Iterator[str]:
    for run, name, step, starts in case.started_steps():
        if leader := step.more.get("same_worker_as"):
            led = case.starts.get((run, str(leader)), ())
            worker = max(led, key=lambda start: start["attempt"])["worker"] if led else None
            if strays := {start["worker"] for start in starts} - {worker}:
                yield f"{case.name(run, name)} ran on {sorted(strays)}, and {leader} on {worker}"


def _may_be_a_repeat(case: Case, worker: str, at: float) -> bool:
    """A claim whose reply was lost is sent again, and its history has the time of the last."""
    return any(
        fault.harm == "silences"
        and fault.target in (worker, "redis")
        and fault.began <= at <= fault.ended + _REPEAT_SECONDS
        for fault in case.evidence.faults
    )


def _crowds(spans: Iterable[tuple[int, int, str]], most: int) -> Iterator[list[str]]:
    """The names of the spans that are open together, whenever there are too many."""
    going: list[tuple[int, str]] = []
    for began, ended, name in sorted(spans):
        going = [*(each for each in going if each[0] > began), (ended, name)]
        if len(going) > most:
            yield [name for _, name in going]
