"""Tracing every attempt and run that did not succeed to its cause.

A cause is either planned, such as a step that is written to hang, or one fault that hit that worker
or process, at that time, in a way that can have that result. An outage of Redis, a drain, a short
freeze or a lost message excuses nothing by itself.
"""

from collections.abc import Iterable, Iterator

from ops.faults.checks.case import Case, check
from ops.faults.evidence import Fault, Row
from ops.faults.links import Span
from ops.faults.workloads import Step

PLANNED, STOP, DECLINE = "planned", "a client's stop", "a decline"
STANDING = "a step that was not undone"

_MOST_LOSSES = 5
_SLACK = 1.0  # seconds by which a claim may trail its sender's death
_LONGEST_WAIT = 6.0  # seconds that a half-open connection excuses, since wfq gives one up after 5


@check
def a_failed_attempt_has_a_cause(case: Case) -> Iterator[str]:
    for run, events in case.evidence.attempts.items():
        for event in events:
            if event["fate"] != "succeeded" and not cause_of_attempt(case, run, event):
                yield f"{case.name(run, event['instance'])} has no cause for {event}"


@check
def a_failed_run_has_a_cause(case: Case) -> Iterator[str]:
    for run, line in case.lines.items():
        if not cause_of_run(case, run):
            yield f"{case.name(run)} ended {line['status']} with no cause: {line['error']}"


def is_refusal(event: Row) -> bool:
    return event["fate"] == "failed" and "refused" in event["error"] and "child_run" not in event


def cause_of_run(case: Case, run: str) -> str | None:
    line, workload = case.lines[run], case.workloads[run]
    if line["status"] == "dropped":
        return PLANNED if workload.drops else None
    if line["status"] == "stopped":
        return STOP if run in case.stops else None
    if line["status"] in ("succeeded", "timed_out"):
        return PLANNED if line["status"] == workload.ends else None
    # A fan-out fails through its items, which have entries of their own.
    entries = case.entries[run].items()
    failed = [name for name, each in entries if each["status"] == "failed" and "items" not in each]
    causes = [_cause_of_failure(case, run, name) for name in failed]
    if not causes or None in causes:
        return None
    planned = PLANNED if line["status"] == workload.ends else None
    return next((cause for cause in causes if cause != PLANNED), planned)


def _cause_of_failure(case: Case, run: str, name: str) -> str | None:
    """The cause of the step's last attempt's end, if the step had used up its chances by then."""
    step, events = case.step(run, name), case.events.get((run, name), [])
    fates = [event["fate"] for event in events]
    chances = {"lost": _MOST_LOSSES if step.safe else 1, "failed": step.retries + 1}
    if step.gate and not events:
        return DECLINE if case.approval(run, name) is False else None
    if step.undo and not events:
        refused = "has changed since it took effect" in case.entries[run][name]["error"]
        return STANDING if refused and case.stands(run, name) else None
    if events and (step.calls or is_refusal(events[-1])):
        return cause_of_attempt(case, run, events[-1])
    if not events or fates.count(fates[-1]) < chances.get(fates[-1], 1):
        return None
    return cause_of_attempt(case, run, events[-1])


def cause_of_attempt(case: Case, run: str, event: Row) -> str | None:
    workload, fate = case.workloads[run], event["fate"]
    step = case.step(run, event["instance"])
    if step.calls:
        return cause_of_run(case, child) if (child := event.get("child_run")) else None
    if fate == "deferred":
        return PLANNED if step.does == "deferring" and event["number"] == 1 else None
    if step.does == "refused" and is_refusal(event):
        return PLANNED
    if fate in ("cut", "withdrawn"):
        halted = fate == "withdrawn" and case.lines[run]["status"] != "succeeded"
        return (
            STOP
            if run in case.stops
            else PLANNED
            if halted or "deadline_ms" in workload.more
            else None
        )
    if fate == "expired":
        return PLANNED if "max_wait" in step.more else None
    if fate == "timed_out" and step.does in ("hang", "stubborn") and workload.ends == "failed":
        return PLANNED
    scripted = event["error"].startswith(
        ("exited with status 3", "A_PLAIN raised", "A_ASYNC raised")
    )
    meant = step.does == "broken" or (step.does == "flaky" and event["number"] == 1)
    if fate == "failed" and meant and scripted:
        return PLANNED
    fault = _Attempt(case, run, step, event).culprit()
    return fault.kind if fault else None


class _Attempt:
    def __init__(self, case: Case, run: str, step: Step, event: Row) -> None:
        self._step, self._event, self._lease = step, event, case.evidence.lease
        self._claimed, self._ended = event["claimed_at"] / 1000, (event["ended_at"] + 1) / 1000
        starts = case.starts.get((run, event["instance"]), [])
        pids = [start["pid"] for start in starts if start["attempt"] == event["number"]]
        faults = [fault for fault in case.faults[event["worker"]] if fault.began <= self._ended]
        self._on_worker = [fault for fault in faults if not fault.child]
        # With no start record there is no pid, and it may have been any of the worker's children.
        self._on_process = [f for f in faults if f.child and (not pids or f.pid in pids)]
        self._on_redis = case.faults["redis"]

    def culprit(self) -> Fault | None:
        timeout, shared = self._step.timeout_ms / 1000, self._step.runner in ("async", "builtin")
        killed = self._during(self._on_process, "kills")
        match self._event["fate"]:
            case "failed":
                return killed if "was killed by SIGKILL" in self._event["error"] else None
            case "timed_out":
                return self._silence(self._on_worker + self._on_process, timeout / 2)
            case "lost" if shared and "async actions share" in self._event["error"]:
                return killed or self._during(self._on_process, "silences")
            case "lost":
                # An unsafe step is waited for until its timeout, or for a day if it has needs.
                overdue = self._ended - self._claimed >= timeout and not self._step.offers
                lapse = self._silence(self._on_worker, self._lease / 2)
                return self._death() or (lapse if self._step.safe or overdue else None)
        return None

    def _during(self, faults: Iterable[Fault], harm: str) -> Fault | None:
        return next((f for f in faults if f.harm == harm and f.ended >= self._claimed), None)

    def _death(self) -> Fault | None:
        for fault in reversed(self._on_worker):
            if fault.harm in ("kills", "drops"):
                # A claim can be held up on its way, and arrive after its sender has died.
                held = _covered(self._hindrances(self._on_worker), fault.ended, self._claimed)
                if self._claimed - fault.ended - held <= _SLACK:
                    return fault
        return None

    def _silence(self, faults: list[Fault], seconds: float) -> Fault | None:
        """The chief of these faults, if with all else in the way they took up that much time."""
        shares = [
            (_covered(spans_of([fault]), self._claimed, self._ended), index)
            for index, fault in enumerate(faults)
            if fault.harm == "silences"
        ]
        share, chief = max(shares, default=(0, 0))
        total = _covered(self._hindrances(faults), self._claimed, self._ended)
        return faults[chief] if share and total >= seconds else None

    def _hindrances(self, faults: list[Fault]) -> list[Span]:
        return spans_of(f for f in faults + self._on_redis if f.harm in ("silences", "delays"))


def spans_of(faults: Iterable[Fault]) -> list[Span]:
    spans = []
    for fault in faults:
        spans.append([fault.began, fault.ended])
        spans += [[began, min(ended, began + _LONGEST_WAIT)] for began, ended in fault.silences]
    return spans


def _covered(spans: Iterable[Span], start: float, end: float) -> float:
    """How many seconds from start to end lie in any of the spans."""
    total = 0.0
    for began, ended in sorted(spans):
        if (until := min(ended, end)) > (since := max(began, start)):
            total, start = total + until - since, until
    return total
