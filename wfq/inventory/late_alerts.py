"""Looking for late workflows. It reads no file, and only the bundles of those that turn late.

Short of a deployment, nothing brings forward the time at which a workflow could be late. So a look
reads only those whose time has come, and in a healthy fleet that is each once in two of its runs.
"""

import json
from collections.abc import Mapping, Sequence

from wfq.inventory.last_runs import LastRuns
from wfq.inventory.lateness import Overdue, late_sentence, overdue, overdue_on_fleet, triggers_in
from wfq.ledger import deployments, standings, timezones, versions
from wfq.ledger.bundles import Bundles
from wfq.ledger.standings import Standing
from wfq.ledger.store import Store
from wfq.model.times import parse_instant
from wfq.model.triggers import ZoneChange


class Lookout:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._basis: object = None
        self._soonest: dict[str, int] = {}

    def look(self, period: int) -> None:
        store = self._store
        if not standings.take_turn(store, period):
            return
        zones = tuple(timezones.changes(store))
        if (basis := (versions.last_change(store), zones)) != self._basis:
            self._soonest = dict.fromkeys(deployments.known_workflows(store), 0)
            self._basis = basis
        now = store.now()
        now, due = standings.read(store, [name for name, at in self._soonest.items() if at <= now])
        lasts = LastRuns(store).read([each for each in due if triggers_in(each.schedules)])
        ends = {name: parse_instant(last.finished_at) for name, last in lasts.items()}
        on_time, late = deployments.setting(store, "periods.on_time"), []
        for each in due:
            found = overdue_on_fleet(each, ends.get(each.name, 0), on_time, zones)
            if found and now > found.twice:
                late.append(each)
            elif each.has_paused_schedule:
                continue  # It may be resumed with no deployment.
            elif found := found or _if_let_go(each, now, zones):
                self._soonest[each.name] = found.twice
            else:
                del self._soonest[each.name]
        self._alert(late, ends, now, period)

    def _alert(
        self, late: Sequence[Standing], ends: Mapping[str, int], now: int, period: int
    ) -> None:
        episodes = {each.name: f"{each.ended}/{each.expected_from}" for each in late}
        untold = set(standings.note_late(self._store, episodes, period // 2))
        bundles = {each.name: each.bundle or "" for each in late if each.name in untold}
        manifests, alerts = Bundles(self._store).intact(list(bundles.values())), []
        for name, bundle in bundles.items():
            plan = json.loads(manifests[bundle])["plan"] if bundle in manifests else {}
            message = late_sentence(name, ends.get(name, 0), now)
            alerts.append((name, episodes[name], plan.get("alert", "normal"), message))
        standings.alert_late(self._store, alerts)


def _if_let_go(standing: Standing, now: int, zones: Sequence[ZoneChange]) -> Overdue | None:
    """Were its pause, its hold or its live run to end this instant."""
    return overdue(standing.name, triggers_in(standing.schedules), now, zones)
