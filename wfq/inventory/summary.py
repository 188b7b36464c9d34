"""The inventory as a whole, and its figures."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from wfq.inventory.records import EXECUTORS, KINDS, RUNTIMES, SEVERITIES, SLOTS, Finding, Record


@dataclass(frozen=True)
class Summary:
    """Each table has all its keys. Findings that are acknowledged count only as that."""

    records: int
    runtimes: dict[str, int]
    scheduled: int
    paused: int
    full_cards: int
    slots: dict[str, int]  # the cards that fill each
    executors: dict[str, int]  # steps
    findings: dict[str, int]
    severities: dict[str, int]
    acknowledged: int
    blocking: int


@dataclass(frozen=True)
class Inventory:
    at: str
    has_fleet: bool
    has_home: bool  # With none, nothing is missing, an orphan or adrift.
    hosts: tuple[str, ...]  # whose jobs are known
    summary: Summary
    records: tuple[Record, ...]  # workflows by name, and then jobs by id
    findings: tuple[Finding, ...]  # gravest first, and the acknowledged last

    def record(self, id: str) -> Record | None:
        return next((each for each in self.records if each.id == id), None)

    def findings_of(self, id: str) -> list[Finding]:
        return [each for each in self.findings if id in (each.record, each.other)]

    def within(self, covers: Callable[[str], bool]) -> "Inventory":
        """The records whose ids are covered, as by `Token.covers`, with no word of any other."""
        records = tuple(_cut(each, covers) for each in self.records if covers(each.id))
        kept = (each for each in self.findings if covers(each.record))
        ids = {each.id for each in records}
        hidden = {each.id for each in self.records} - ids
        findings = tuple(
            _discreet(each, hidden) if each.kind == "invalid" or each.record not in ids else each
            for each in kept
            if each.other not in hidden
        )
        hosts = tuple(h for h in self.hosts if covers(h) or any(r.host == h for r in records))
        return replace(self._with(records, findings), hosts=hosts)

    def of_runtime(self, runtime: str) -> "Inventory":
        records = tuple(each for each in self.records if each.runtime == runtime)
        ids = {each.id for each in records}
        findings = (f for f in self.findings if f.other in ids or _bears_on(f, runtime))
        return self._with(records, tuple(findings))

    def blocked_by(self, kinds: Collection[str]) -> "Inventory":
        """With findings of these kinds, too, as ones that fail a build."""
        findings = (
            replace(each, blocks=True) if each.kind in kinds and not each.acknowledged else each
            for each in self.findings
        )
        return self._with(self.records, tuple(findings))

    def _with(self, records: tuple[Record, ...], findings: tuple[Finding, ...]) -> "Inventory":
        summary = summarise(records, findings)
        return replace(self, summary=summary, records=records, findings=findings)


def summarise(records: Sequence[Record], findings: Sequence[Finding]) -> Summary:
    open_ = [each for each in findings if not each.acknowledged]
    filled = [[slot for slot in SLOTS if getattr(each.card, slot)] for each in records]
    return Summary(
        records=len(records),
        runtimes=_counted(RUNTIMES, [each.runtime for each in records]),
        scheduled=sum(each.started_by == "schedule" for each in records),
        paused=sum(each.paused for each in records),
        full_cards=sum(len(slots) == len(SLOTS) for slots in filled),
        slots=_counted(SLOTS, [slot for slots in filled for slot in slots]),
        executors=_counted(EXECUTORS, [s.executor for each in records for s in each.card.steps]),
        findings=_counted(KINDS, [each.kind for each in open_]),
        severities=_counted(SEVERITIES, [each.severity for each in open_]),
        acknowledged=len(findings) - len(open_),
        blocking=sum(each.blocks for each in findings),
    )


def _counted(keys: Sequence[str], found: Sequence[str | None]) -> dict[str, int]:
    counts = Counter(found)
    return {key: counts[key] for key in keys}


def _bears_on(finding: Finding, runtime: str) -> bool:
    if (finding.kind, finding.severity) == ("invalid", "low"):  # A host's file, of any runtime.
        return runtime != "workflow"
    id = finding.record
    return runtime == (id.split(":")[1] if ":" in id else "workflow")


def _discreet(finding: Finding, hidden: set[str]) -> Finding:
    """A message about a mistake may suggest any workflow's name."""
    if hidden.isdisjoint(re.findall(r"[\w/-]+", finding.message)):
        return finding
    message = f"{finding.record} is {finding.kind}. The whole inventory says why."
    return replace(finding, message=message)


def _cut(record: Record, covers: Callable[[str], bool]) -> Record:
    hidden = {link.id for link in record.links if not covers(link.id)}
    if not hidden:
        return record
    links = tuple(link for link in record.links if link.id not in hidden)
    starts = (s if hidden.isdisjoint(s.split()) else "by another workflow" for s in record.starts)
    return replace(record, links=links, starts=tuple(dict.fromkeys(starts)))
