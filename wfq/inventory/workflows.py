"""One workflow's record and findings, from all that is known of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from wfq.inventory.checkout import Declared
from wfq.inventory.deployed import Deployed
from wfq.inventory.lateness import Overdue, late_sentence
from wfq.inventory.outlines import Outline
from wfq.inventory.records import Card, Finding, Link, Record, Severity
from wfq.ledger.standings import LastRun, Standing
from wfq.model.times import format_instant, parse_instant
from wfq.model.triggers import LINKED_ENDS

_NOTHING = Outline()


@dataclass
class Facts:
    name: str
    has_home: bool
    has_fleet: bool
    declared: Declared | None = None
    standing: Standing | None = None
    deployed: Deployed | None = None  # unless it is the same as the file
    drift: str | None = None
    paused: bool = False
    live: int = 0
    count: int = 0
    last: LastRun | None = None
    overdue: Overdue | None = None
    gap: int | None = None
    next_run: int | None = None

    @property
    def is_deployed(self) -> bool:
        return bool(self.standing and self.standing.bundle)

    @property
    def written(self) -> Outline:
        """The file's, if that can be read."""
        own = self.declared and self.declared.outline
        return own or (self.deployed.outline if self.deployed else _NOTHING)

    @property
    def in_force(self) -> Outline:
        return self.deployed.outline if self.deployed else self.written

    @property
    def ended(self) -> int:
        return parse_instant(self.last.finished_at) if self.last else 0


def record_of(facts: Facts, card: Card, links: tuple[Link, ...]) -> Record:
    place, last = facts.declared or facts.deployed, facts.last
    callers = (f"as a step of {link.id}" for link in links if link.relation == "called-by")
    return Record(
        id=facts.name,
        runtime="workflow",
        source=place.file if place else "",
        started_by=facts.in_force.started_by,
        starts=(*facts.in_force.starts, *callers),
        card=card,
        declared=facts.declared is not None if facts.has_home else None,
        installed=facts.is_deployed if facts.has_fleet else None,
        expected_gap_ms=facts.gap,
        next_run=format_instant(facts.next_run) if facts.next_run else None,
        valid=not (facts.declared and facts.declared.issues),
        paused=facts.paused,
        held=bool(facts.standing and facts.standing.held),
        live_runs=facts.live,
        last_run=last.finished_at if last else None,
        last_status=last.status if last else None,
        last_run_id=last.run_id if last else None,
        run_count=facts.count,
        links=links,
    )


def findings_of(facts: Facts, record: Record, now: int) -> Iterator[Finding]:
    yield from _against_the_fleet(facts, record)
    yield from _of_its_runs(facts, record, now)
    if record.valid and facts.written is not _NOTHING and not record.card.sop:
        message = f"{facts.name} names no SOP. Give its definition a `sop:` file."
        yield Finding("no-sop", "low", facts.name, message)


def _against_the_fleet(facts: Facts, record: Record) -> Iterator[Finding]:
    name, standing = facts.name, facts.standing
    if facts.declared and (issues := facts.declared.issues):
        first, rest = issues[0], f"all {len(issues)} issues" if len(issues) > 1 else "it"
        message = (
            f"{name} cannot be deployed. {first.file}:{first.line}: {first.message} "
            f"`wfq validate {name}` shows {rest}."
        )
        yield Finding("invalid", "high", name, message, blocks=True)
    elif record.declared and record.installed is False:
        if standing and standing.renamed_to:
            message = f"{name} was renamed on the fleet. Update this checkout."
        elif any(link.relation == "called-by" for link in record.links) and _only_called(facts):
            return  # Its callers' bundles have it.
        else:
            message = f"{name} is not deployed. `wfq deploy {name}` publishes it."
        yield Finding("missing", "high" if _would_start(record) else "medium", name, message)
    elif record.declared is False:
        message = (
            f"{name} is deployed, but has no file. `wfq pull {name}` writes one, and "
            f"`wfq undeploy {name}` removes it."
        )
        yield Finding("orphan", "high" if _would_start(record) else "medium", name, message)
    elif facts.drift and standing and standing.edited:
        message = (
            f"A schedule of {name} was edited on the fleet. `wfq pull {name}` brings that into "
            f"its file, and `wfq deploy {name}` then publishes whatever else differs."
        )
        yield Finding("drift", "medium", name, message)
    elif facts.drift:
        message = (
            f"{name} differs from what is deployed, in {facts.drift}. "
            f"`wfq deploy {name}` publishes the change."
        )
        yield Finding("drift", "medium", name, message)


def _of_its_runs(facts: Facts, record: Record, now: int) -> Iterator[Finding]:
    name, last, overdue = facts.name, facts.last, facts.overdue
    if last and last.status in LINKED_ENDS["failed"]:
        how = {"abandoned": "was abandoned", "timed_out": "timed out"}.get(last.status, "failed")
        mend = f"`wfq inspect {last.run_id[:8]}` says why." if last.run_id else "Run it again."
        severity: Severity = (
            "low" if record.paused else "high" if _would_start(record) else "medium"
        )
        yield Finding("failing", severity, name, f"The last run of {name} {how}. {mend}")
    start = "No fleet is running, and `wfq up` starts one."
    mend = "`wfq doctor` and `wfq runs --skipped` may say why." if facts.has_fleet else start
    if overdue and now > overdue.twice:
        yield Finding("late", "high", name, f"{late_sentence(name, facts.ended, now)} {mend}")
    elif not last and overdue and now > overdue.once:
        message = f"{name} has been due, and has no run on record. {mend}"
        yield Finding("no-run-record", "medium", name, message)
    elif not (last or facts.has_fleet or facts.paused or facts.live) and facts.gap:
        message = f"{name} is scheduled, and has no run on record. {mend}"
        yield Finding("no-run-record", "low", name, message)


def _only_called(facts: Facts) -> bool:
    return facts.written.started_by == "on-demand"


def _would_start(record: Record) -> bool:
    return record.started_by != "on-demand" and not record.paused
