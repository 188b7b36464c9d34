"""When each step of a run waited, and when it ran."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from wfq.client.run_records import RunRecord
from wfq.definition.phrases import plural
from wfq.ledger import attempts
from wfq.model.instances import UNDO, Instance, step_of
from wfq.model.runs import AttemptId
from wfq.model.step_reports import UNDER_WAY, Report, instance_at
from wfq.model.times import parse_instant
from wfq.web.pages.run_rows import fate_of

_THINNEST = 0.5  # per cent
_BARS = {"succeeded": "succeeded", "running": "running", "unknown": "unknown", "lost": "unknown"}
_BARS |= dict.fromkeys(("failed", "timed_out"), "failed")


@dataclass(frozen=True)
class Attempt:
    number: int | None  # None where only the sum of several is known
    fate: str
    worker: str | None
    began: int | None  # None if nobody took it
    ended: int | None
    error: str | None = None
    child: str | None = None


@dataclass(frozen=True)
class Bar:
    kind: str
    left: float
    width: float
    took: int


@dataclass(frozen=True)
class Lane:
    """A step with all its iterations, or its undo."""

    name: str
    step: Report
    bars: list[Bar]

    @property
    def took(self) -> int | None:
        running = [bar.took for bar in self.bars if bar.kind != "waiting"]
        return sum(running or (bar.took for bar in self.bars)) if self.bars else None

    @property
    def note(self) -> str:
        """What is unusual about it, in a word or two."""
        step = self.step
        if step["reused_from"]:
            return "assumed" if step["assumed"] else "reused"
        if step.get("decision") and not step["decision"]["approved"]:
            return "declined"
        if "items" in step:
            counts, total = Counter[str](step.get("item_counts")), step["items"]
            if counts["failed"]:
                return f"{counts['failed']:,} of {total:,} failed"
            done = counts["succeeded"]
            return plural(total, "item") if done == total else f"{done:,} of {total:,} done"
        if step.get("iteration", 1) > 1:
            return f"{step['iteration']} rounds"
        if step.get("undo") == "succeeded":
            return "undone"
        return f"{step['attempts']} attempts" if step["attempts"] > 1 else ""


class Timeline:
    def __init__(self, record: RunRecord) -> None:
        report, self._record = record.report, record
        ended, steps = report["finished_at"], report["steps"]
        self._end = parse_instant(ended) if ended else record.store.now()
        self._start = parse_instant(report["started_at"]) if report["started_at"] else self._end
        self.length = max(1, self._end - self._start)
        self._steps = {instance_at(key, step): step for key, step in steps.items()}
        # A report tells when a step's first attempt began, and not its present one.
        again = [
            AttemptId(record.id, name, step["attempts"])
            for name, step in self._steps.items()
            if step["status"] in ("running", "unknown") and step["attempts"] > 1
        ]
        self._claims = attempts.standings(record.store, again)

    def attempts_of(self, instance: str, step: Report) -> list[Attempt]:
        found = [
            Attempt(
                *(entry["number"], entry["fate"], entry["worker"], entry["claimed_at"]),
                *(entry["ended_at"] or entry["at"], entry["error"], entry.get("child_run")),
            )
            for entry in self._record.attempts.get(instance, ())
        ]
        began = parse_instant(step["started_at"]) if step["started_at"] else None
        about = (step["worker"], step.get("child_run_id"))
        if step["status"] not in UNDER_WAY:
            if began and not found:
                number = 1 if step["attempts"] == 1 else None
                ended = began + (step["duration_ms"] or 0)
                found.append(Attempt(number, fate_of(step), about[0], began, ended, None, about[1]))
        elif step["attempts"] > (found[-1].number or 0 if found else 0):
            if claim := self._claims.get(instance):
                began = claim.claimed_at
            began = max(began or self._end, found[-1].ended or 0) if found else began
            now = Attempt(step["attempts"], step["status"], about[0], began, None, None, about[1])
            found.append(now)
        return found

    def lanes(self) -> list[Lane]:
        wholes = {n: step for n, step in self._steps.items() if Instance.parse(n).item is None}
        tried = {name: self.attempts_of(name, step) for name, step in wholes.items()}
        ends = defaultdict[str, list[int]](list)
        for name, each in tried.items():
            ends[step_of(name)] += [attempt.ended for attempt in each[-1:] if attempt.ended]
        bars, latest = defaultdict[str, list[Bar]](list), {}
        for name, step in wholes.items():
            began = next((each.began for each in tried[name] if each.began), self._end)
            before = (end for need in self._needs(name) for end in ends[need] if end <= began)
            known = self._record.plan and not name.endswith(UNDO)
            ready = max(before, default=self._start) if known else began
            bars[step_of(name)] += self._bars(name, step, tried[name], ready)
            latest[step_of(name)] = name
        return [
            Lane(name if name.endswith(UNDO) else step, wholes[name], bars[step])
            for step, name in latest.items()
        ]

    def _needs(self, instance: str) -> list[str]:
        plan, step = self._record.plan, step_of(instance)
        if plan is None or step not in plan.graph:
            return []
        closers = [closer for closer, reworked in plan.loops.items() if step in reworked]
        return [*plan.graph[step].needs, *closers]

    def _bars(self, instance: str, step: Report, tried: list[Attempt], at: int) -> Iterator[Bar]:
        planned = self._record.plan and self._record.plan.steps.get(step_of(instance))
        only_waits = step.get("decision") or (planned and planned.work.kind in ("human", "wait"))
        for attempt in tried:
            ended = attempt.ended or self._end
            began = attempt.began or ended
            if only_waits or attempt.fate == "waiting":
                began = ended
            if began > at:
                yield self._bar("waiting", at, began)
            if ended > began or not (only_waits or attempt.fate == "waiting" or not attempt.began):
                yield self._bar(_BARS.get(attempt.fate, "skipped"), began, ended)
            at = ended
        if step["status"] == "waiting" and at < self._end:
            yield self._bar("waiting", at, self._end)

    def _bar(self, kind: str, began: int, ended: int) -> Bar:
        width = min(100, max(_THINNEST, 100 * (ended - began) / self.length))
        left = min(100 - width, max(0, 100 * (began - self._start) / self.length))
        return Bar(kind, round(left, 2), round(width, 2), max(0, ended - began))
