"""What a set of trials came to, as data and as text."""

from collections import Counter
from dataclasses import dataclass, field

from ops.faults.checks.blame import cause_of_run
from ops.faults.checks.case import CHECKS, Case
from wfq.cli.output import table
from wfq.model.instances import Instance

_SHOWN = 5


@dataclass
class Summary:
    seeds: list[int] = field(default_factory=list)
    seconds: float = 0  # under load
    totals: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)
    runs: dict[str, Counter[str]] = field(default_factory=dict)  # by status, then by cause
    longest_linger: float = 0  # seconds by which a process outlived its worker
    breaches: dict[str, list[str]] = field(default_factory=dict)
    kept: str | None = None

    def add(self, case: Case, breaches: dict[str, list[str]]) -> None:
        evidence = case.evidence
        self.seeds.append(evidence.seed)
        self.seconds = round(self.seconds + evidence.load_ended - evidence.began, 1)
        self.faults.update(fault.kind for fault in evidence.faults)
        fates = Counter(each["fate"] for run in evidence.attempts.values() for each in run)
        instances = [Instance.parse(name) for _, name in case.starts]
        self.totals.update(
            {
                "faults": len(evidence.faults),
                "runs": len(case.lines),
                "steps": len(case.starts),
                "unsafe_steps": sum(not step.safe for _, _, step, _ in case.started_steps()),
                "attempts_lost": fates["lost"],
                "keys_repeated": sum(answer.duplicate for answer in evidence.answers),
                "continuations": len(case.before),
                "child_runs": sum("parent_run_id" in line for line in case.lines.values()),
                "deferrals": fates["deferred"],
                "human_steps_decided": sum(map(len, evidence.approvals.values())),
                "items": sum(each.item is not None and not each.undo for each in instances),
                "reworked_steps": sum((each.iteration or 1) > 1 for each in instances),
                "undos": sum(each.undo for each in instances),
                "limited_steps": sum(bool(step.limits) for _, _, step, _ in case.started_steps()),
                "waits_ended": sum("payload" in each[0]["input"] for each in case.starts.values()),
                "increments": evidence.counter,
                "runs_replayed": len(evidence.replays),
                "decisions": sum(map(len, evidence.decisions.values())),
                "occurrences": len(evidence.due),
                "events": len(evidence.events),
                "links": sum(
                    line["occurrence_key"].startswith("after:") for line in evidence.ledger
                ),
                "messages": len(evidence.messages),
                "dead_letters": len(evidence.dead_letters),
                "skip_rows": len(evidence.skips),
            }
        )
        for run, line in case.lines.items():
            causes = self.runs.setdefault(line["status"], Counter())
            causes[cause_of_run(case, run) or "UNEXPLAINED"] += 1
        lingers = [round(fault.lingered or 0, 2) for fault in evidence.faults]
        self.longest_linger = max([self.longest_linger, *lingers])
        for name, found in breaches.items():
            self.breaches.setdefault(name, []).extend(f"seed {evidence.seed}: {f}" for f in found)

    def text(self) -> str:
        totals = [(name.replace("_", " "), f"{count:,}") for name, count in self.totals.items()]
        totals += [
            ("seeds", " ".join(map(str, self.seeds))),
            ("time under load", f"{self.seconds:.0f} s"),
            ("longest that a process outlived its worker", f"{self.longest_linger} s"),
        ]
        runs = [
            (status, causes.total(), ", ".join(f"{c} {n}" for c, n in causes.most_common()))
            for status, causes in sorted(self.runs.items())
        ]
        parts = [
            table(totals),
            table(sorted(self.faults.items()), ("FAULT", "COUNT")),
            table(runs, ("RUNS", "COUNT", "CAUSES")),
        ]
        for name, found in self.breaches.items():
            more = [f"and {len(found) - _SHOWN} more"] if found[_SHOWN:] else []
            parts.append("\n  ".join([f"FAILED: {name}", *found[:_SHOWN], *more]))
        parts.append(f"{len(CHECKS) - len(self.breaches)} of {len(CHECKS)} checks held.")
        if self.kept:
            parts[-1] += f" The logs and the evidence are in {self.kept}."
        return "\n\n".join(parts)
