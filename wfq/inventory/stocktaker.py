"""Taking the inventory: what is declared, against what is installed and what ran. It only reads."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from wfq.definition.phrases import nearest
from wfq.inventory import jobs, workflows
from wfq.inventory.baseline import BASELINE, Entry, judged, read_baseline
from wfq.inventory.checkout import Checkout
from wfq.inventory.duplicates import duplicates
from wfq.inventory.gathering import FromFiles, FromFleet
from wfq.inventory.overlay import OVERLAY, Overlay, read_overlay
from wfq.inventory.records import KINDS, SEVERITIES, Finding, Link, Record, Relation
from wfq.inventory.stamps import Stamp, stamp_of
from wfq.inventory.summary import Inventory, summarise
from wfq.inventory.workflows import Facts
from wfq.ledger import deployments, host_jobs
from wfq.ledger.store import Store
from wfq.ledger.versions import CONFIG
from wfq.model.errors import WfqError
from wfq.model.host_jobs import HostReport
from wfq.model.settings import Settings
from wfq.model.times import format_instant

_Content = TypeVar("_Content")

_BACK: dict[Relation, Relation] = {"after": "followed-by", "calls": "called-by", "feeds": "fed-by"}


class Stocktaker:
    """Keep one: it may be shared by threads, and reads again only what has changed.

    A service's folder is no home unless it has a workflow. For a person's, give `even_if_empty`.
    """

    def __init__(
        self, store: Store | None, settings: Settings, *, even_if_empty: bool = False
    ) -> None:
        self._store, self._settings, self._even_if_empty = store, settings, even_if_empty
        self._lock = threading.Lock()
        checkout = Checkout(settings.home, settings.cache_dir, hashed=store is not None)
        self._checkout = checkout
        self._source = FromFleet(checkout, store) if store else FromFiles(checkout, settings)
        self.overlay = _File(settings.home / OVERLAY, read_overlay, Overlay())
        self.baseline = _File(settings.home / BASELINE, read_baseline, frozenset[Entry]())

    def take(self, scanned: Iterable[HostReport] = ()) -> Inventory:
        """A report that is `scanned` takes the place of the fleet's for the same host and user."""
        with self._lock:
            for each in (self._checkout, self.overlay, self.baseline):
                each.refresh()
            has_home = bool(self._checkout.workflows) or (self._even_if_empty and self._is_folder())
            now, known = self._source.gather(has_home)
            reports = host_jobs.every(self._store, scanned)
            records, findings = self._workflows(known, now)
            self._add_jobs(reports, known, has_home, records, findings)
            findings += self._of_the_home(known, has_home)
            findings = sorted((judged(f, self.baseline.content) for f in findings), key=_rank)
        return Inventory(
            at=format_instant(now),
            has_fleet=self._store is not None,
            has_home=has_home,
            hosts=tuple(sorted({each.host for each in reports if each.at})),
            summary=summarise(records, findings),
            records=tuple(records),
            findings=tuple(findings),
        )

    def warm_up(self) -> None:
        """The first take of a large home validates every file, which nobody should wait for."""
        with self._lock, suppress(OSError, WfqError):
            self._checkout.refresh()

    def _is_folder(self) -> bool:
        """Other than one that a coordinator has made for its state."""
        home = self._settings.home
        return home.is_dir() and list(home.iterdir()) != [self._settings.state_dir]

    def _workflows(self, known: Sequence[Facts], now: int) -> tuple[list[Record], list[Finding]]:
        back: dict[str, list[Link]] = {}
        for facts in known:
            for link in facts.written.links:
                back.setdefault(link.id, []).append(Link(_BACK[link.relation], facts.name))
        records, findings = [], list[Finding]()
        for facts in known:
            card = self.overlay.content.fill(facts.name, facts.written.card)
            links = (*facts.written.links, *back.get(facts.name, ()))
            records.append(record := workflows.record_of(facts, card, links))
            findings += workflows.findings_of(facts, record, now)
        return records, findings

    def _add_jobs(
        self,
        reports: Sequence[HostReport],
        known: Sequence[Facts],
        has_home: bool,
        records: list[Record],
        findings: list[Finding],
    ) -> None:
        overlay = self.overlay.content
        # While the overlay cannot be read, nobody knows what it declares.
        can_tell = (has_home or self.overlay.exists) and not self.overlay.error
        found = ((job, report.at) for report in reports for job in report.jobs)
        ours = sorted((p for p in found if not overlay.ignores(p[0].id)), key=lambda p: p[0].id)
        for job, at in ours:
            records.append(record := jobs.record_of(job, at, overlay, has_home=can_tell))
            findings += jobs.findings_of(job, at, record.declared)
        findings += jobs.gone(reports, overlay, self.baseline.content)
        findings += (finding for report in reports for finding in jobs.problems(report))
        active = (f for f in known if not f.paused and (f.is_deployed or not f.has_fleet))
        findings += duplicates(
            {each.name: each.in_force for each in active if each.in_force.started_by == "schedule"},
            (job for job, _ in ours if jobs.is_live(job) and job.timing.started_by == "schedule"),
        )

    def _of_the_home(self, known: Sequence[Facts], has_home: bool) -> Iterator[Finding]:
        checkout = self._checkout
        errors = {CONFIG: checkout.config_error, OVERLAY: self.overlay.error}
        for file, error in (errors | {BASELINE: self.baseline.error}).items():
            if error:
                yield Finding("invalid", "high", file, error, blocks=True)
        names = {each.name for each in known}
        for id in self.overlay.content.cards.keys() - names if has_home or self._store else ():
            if ":" not in id:
                near = nearest(id, names)
                mend = f"Did you mean {near}?" if near else "Write it, or take its card out."
                message = f"{OVERLAY} has a card for {id}, and there is no such workflow. {mend}"
                yield Finding("missing", "medium", id, message)
        store = self._store if has_home and not checkout.config_error else None
        if store and deployments.deployed_config(store) != checkout.config:
            message = f"{CONFIG} differs from what is deployed. `wfq deploy --all` publishes it."
            yield Finding("drift", "medium", CONFIG, message)


class _File(Generic[_Content]):
    """A file that may be absent, as it was last read."""

    def __init__(self, path: Path, read: Callable[[Path], _Content], empty: _Content) -> None:
        self.path, self.content, self.exists = path, empty, False
        self.error: str | None = None
        self._read, self._empty = read, empty
        self._stamp: Stamp | None = None

    def refresh(self) -> None:
        stamp, exists = stamp_of(self.path), os.path.lexists(self.path)
        if (stamp, exists) != (self._stamp, self.exists):
            self._stamp, self.exists = stamp, exists
            try:
                self.content, self.error = self._read(self.path) if exists else self._empty, None
            except WfqError as error:
                self.content, self.error = self._empty, str(error)


def _rank(finding: Finding) -> tuple[bool, int, int, str]:
    gravity = SEVERITIES.index(finding.severity), KINDS.index(finding.kind)
    return finding.acknowledged, *gravity, finding.record
