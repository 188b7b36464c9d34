"""All that is known of each workflow: from its file, and from the fleet or else `runs.jsonl`."""

from collections import Counter

from wfq.client.fleet import in_process_runs
from wfq.inventory import lateness
from wfq.inventory.checkout import Checkout
from wfq.inventory.deployed import Deployments
from wfq.inventory.drift import difference, is_plainly_edited
from wfq.inventory.last_runs import LastRuns
from wfq.inventory.local_runs import LocalRuns
from wfq.inventory.workflows import Facts
from wfq.ledger import deployments, standings, timezones
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.standings import Standing
from wfq.ledger.store import Store
from wfq.local.home_state import is_all_paused
from wfq.model.settings import Settings
from wfq.model.times import local_now
from wfq.model.triggers import ZoneChange


class FromFiles:
    def __init__(self, checkout: Checkout, settings: Settings) -> None:
        self._checkout, self._settings = checkout, settings
        self._runs = LocalRuns(settings.ledger)

    def gather(self, has_home: bool) -> tuple[int, list[Facts]]:
        self._runs.refresh()
        live = Counter(run["workflow"] for run in in_process_runs(self._settings.ledger, None))
        all_paused, found = is_all_paused(self._settings), []
        for name, declared in self._checkout.workflows.items():
            facts = Facts(name, has_home, False, declared, live=live[name])
            facts.count, facts.last = self._runs.counts[name], self._runs.last.get(name)
            facts.paused = all_paused or not facts.written.enabled
            facts.gap = lateness.expected_gap(facts.written.schedules)
            if facts.last and not (facts.paused or facts.live):
                facts.overdue = lateness.overdue(name, facts.written.schedules, facts.ended)
            found.append(facts)
        return local_now(), found


class FromFleet:
    def __init__(self, checkout: Checkout, store: Store) -> None:
        self._checkout, self._store = checkout, store
        self._deployments, self._last_runs = Deployments(store), LastRuns(store)
        self._drifts: dict[tuple[str, str], str | None] = {}

    def gather(self, has_home: bool) -> tuple[int, list[Facts]]:
        store, files = self._store, self._checkout.workflows
        now, known = standings.read(store, deployments.known_workflows(store))
        by_name = {each.name: each for each in known if each.bundle or each.name in files}
        on_time = deployments.setting(store, "periods.on_time")
        zones = tuple(timezones.changes(store))
        lasts = self._last_runs.read(by_name.values())
        found = [
            Facts(name, has_home, True, files.get(name), by_name.get(name), last=lasts.get(name))
            for name in sorted(files.keys() | by_name.keys())
        ]
        self._compare(found)
        for facts in found:
            if standing := facts.standing:
                facts.live, facts.count = standing.live, max(standing.runs, standing.lines)
            if standing and standing.bundle:
                _time(facts, standing, now, on_time, zones)
            else:
                facts.paused = not facts.written.enabled
                facts.gap = lateness.expected_gap(facts.written.schedules)
        return now, found

    def _compare(self, found: list[Facts]) -> None:
        unlike = {
            bundle: facts
            for facts in found
            if facts.standing and (bundle := facts.standing.bundle)
            if not facts.declared or facts.declared.bundle != bundle
        }
        deployed = self._deployments.read(unlike)
        ours = {b: f.declared.bundle for b, f in unlike.items() if f.declared and f.declared.bundle}
        shelf, drifts = Bundles(self._store), {}
        shelf.fetch_ahead(bundle for bundle in ours if (bundle, ours[bundle]) not in self._drifts)
        for bundle, facts in unlike.items():
            facts.deployed = deployed.get(bundle)
            if bundle in ours:
                key = bundle, ours[bundle]
                known = key in self._drifts
                drifts[key] = self._drifts[key] if known else self._drift(facts, bundle, shelf)
                facts.drift = drifts[key] or _switch(facts)
        self._drifts = drifts

    def _drift(self, facts: Facts, deployed: str, shelf: Bundles) -> str | None:
        ours, theirs = facts.declared, facts.deployed
        if ours and theirs and is_plainly_edited(ours.source, theirs.source):
            return "its definition"
        try:
            bundle = self._checkout.bundle(facts.name)
            return difference(bundle, deployed, shelf) if bundle else None
        except DamagedBundle:
            return "a part that Redis has lost"


def _switch(facts: Facts) -> str | None:
    """A file may be paused or resumed by hand, with no word to the fleet."""
    enabled = facts.written.enabled
    switched = facts.deployed and facts.deployed.outline.enabled != enabled
    unheard = switched and facts.standing and facts.standing.paused == enabled
    return "whether it is enabled" if unheard else None


def _time(
    facts: Facts, standing: Standing, now: int, on_time: int, zones: tuple[ZoneChange, ...]
) -> None:
    triggers = lateness.triggers_in(standing.schedules)
    none_left = standing.has_paused_schedule and not triggers
    facts.paused = standing.paused or standing.all_paused or none_left
    facts.gap = lateness.expected_gap(triggers or facts.in_force.schedules)
    facts.overdue = lateness.overdue_on_fleet(standing, facts.ended, on_time, zones)
    if not facts.paused:
        facts.next_run = lateness.next_run(standing, now, zones)
