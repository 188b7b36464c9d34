"""The evidence with the indexes that checks share, and the registry of checks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from itertools import takewhile
from typing import cast

from ops.faults.evidence import RETRY_KEY, Evidence, Fault, Row
from ops.faults.workloads import Step, Workload
from wfq.model.instances import UNDO, Instance


class Case:
    def __init__(self, evidence: Evidence, workloads: Mapping[str, Workload]) -> None:
        self.evidence = evidence
        self.lines = {line["run_id"]: line for line in evidence.ledger}
        self._every = workloads
        self.by_key: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for run, line in self.lines.items():
            self.by_key[line["workflow"], line["occurrence_key"]].append(run)
        # A run with no line is known by its client's word alone.
        named = {answer.run: answer.workflow for answer in evidence.answers if answer.run}
        named |= {run: line["workflow"] for run, line in self.lines.items()}
        self.workloads = {run: workloads[name] for run, name in named.items()}
        self.before = {  # the run that each continuation continues
            answer.run: answer.key.removeprefix(RETRY_KEY)
            for answer in evidence.answers
            if answer.run and answer.key.startswith(RETRY_KEY)
        }
        self.before |= {r: line["retry_of"] for r, line in self.lines.items() if "retry_of" in line}
        stops = set(evidence.stops)
        self.stops = stops | {run for run in self.lines if self.root(run) in stops}
        self.decisions: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by the step's run
        for run, decided in evidence.decisions.items():
            for path, decision in decided.items():
                *calls, name = path.split("/")
                owner = reduce(lambda run, call: self.child(run, call) or "", calls, run)
                self.decisions[owner][name] = decision
        self.starts: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
        self.effects: dict[tuple[str, str, int], Row] = {}
        for place, written in enumerate(evidence.journal):
            record = {**written, "place": place}
            if record["is"] == "start":
                self.starts[record["run"], record["step"]].append(record)
            else:
                self.effects[record["run"], record["step"], record["attempt"]] = record
        self.events: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
        for run, events in evidence.attempts.items():
            for event in events:
                self.events[run, event["instance"]].append(event)
        self.entries = {run: _by_instance(line["steps"]) for run, line in self.lines.items()}
        self.faults: defaultdict[str, list[Fault]] = defaultdict(list)
        for fault in evidence.faults:
            self.faults[fault.target].append(fault)

    def started_steps(self) -> Iterator[tuple[str, str, Step, list[Row]]]:
        """A run, a step's id, the step, and its start records."""
        for (run, name), starts in self.starts.items():
            if run in self.workloads:
                yield run, name, self.step(run, name), starts

    def step(self, run: str, name: str) -> Step:
        """The one that this instance is of."""
        instance = Instance.parse(name)
        step = self.workloads[run].steps[instance.step]
        return step.undo if instance.undo and step.undo else step

    def succeeded(self, run: str, name: str) -> bool:
        """In that run itself. The ledger has no entry for an item that did."""
        entry = self.entries.get(run, {}).get(name, {})
        fates = [event["fate"] for event in self.events.get((run, name), ())]
        return bool(entry["status"] == "succeeded" if entry else "succeeded" in fates)

    def finished(self, run: str, name: str) -> bool:
        """By its worker's word, in time or late."""
        return self.succeeded(run, name) or self.evidence.late.get(run, {}).get(name) == "succeeded"

    def undone(self, run: str, name: str) -> bool:
        """As its undo's worker said, or else as a person decided."""
        undo = name + UNDO
        decided = (run, undo) in self.events and self.decisions[run].get(name) == "rerun"
        return self.finished(run, undo) or decided

    def since_undone(self, run: str, name: str) -> list[str]:
        """The runs before this one, latest first, back to where the instance was undone."""
        done = name.removesuffix(UNDO)
        return list(takewhile(lambda each: not self.undone(each, done), self.chain(run)[1:]))

    def stands(self, run: str, name: str) -> bool:
        """Whether a run before this one finished it, and none has undone it since."""
        return any(self.finished(each, name) for each in self.since_undone(run, name))

    def held_spans(self, run: str, name: str) -> Iterator[tuple[int, int]]:
        """Where in the journal an attempt began and took effect, if wfq never gave it up."""
        good = {e["number"] for e in self.events.get((run, name), ()) if e["fate"] == "succeeded"}
        for start in (each for each in self.starts[run, name] if each["attempt"] in good):
            if effect := self.effects.get((run, name, start["attempt"])):
                yield start["place"], effect["place"]

    def approval(self, run: str, name: str) -> bool | None:
        """The last word of a person on the gate of this instance, in its own iteration."""
        gate = str(Instance(self.step(run, name).gate, Instance.parse(name).iteration))
        said = (self.evidence.approvals.get(each, {}).get(gate) for each in self.chain(run))
        return next((word for word in said if word is not None), None)

    def triggers(self, kind: str) -> Iterator[tuple[str, Row]]:
        """Those of one type, each with its workflow."""
        for name, workload in self._every.items():
            written = cast(list[Row], workload.more.get("triggers", []))
            yield from ((name, trigger) for trigger in written if trigger["type"] == kind)

    def first(self, run: str) -> str:
        """The run that this one's work began with, across continuations and deliveries."""
        first = self.chain(run)[-1]
        if (line := self.lines.get(first)) is None or line["trigger"] != "queue":
            return first
        key = f"{line['occurrence_key'].rpartition(':')[0]}:1"
        return next(iter(self.by_key.get((line["workflow"], key), ())), first)

    def root(self, run: str) -> str:
        parent = self.lines.get(run, {}).get("parent_run_id")
        return self.root(parent) if parent else run

    def child(self, run: str, step: str) -> str | None:
        child: str | None = self.lines[run]["steps"][step].get("child_run_id")
        return child

    def chain(self, run: str) -> list[str]:
        """The run, the one that it continues, and so on."""
        return [run, *self.chain(self.before[run])] if run in self.before else [run]

    def name(self, run: str, step: str = "") -> str:
        workflow = self.workloads[run].name if run in self.workloads else "?"
        return f"{workflow}{step and '/'}{step} of run {run}" if step else f"{workflow} run {run}"


def _by_instance(steps: Mapping[str, Row]) -> dict[str, Row]:
    """A line has a step's last iteration under its id."""
    return {
        f"{name}@{entry['iteration']}" if "iteration" in entry and "@" not in name else name: entry
        for name, entry in steps.items()
    }


Check = Callable[[Case], Iterator[str]]
CHECKS: dict[str, Check] = {}


def check(function: Check) -> Check:
    """Its name says what must hold, and it yields a sentence for each breach."""
    CHECKS[function.__name__] = function
    return function
