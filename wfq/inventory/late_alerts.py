"""One look for late workflows. It reads no file, and only the bundles of those that turn late."""

import json

from wfq.inventory.last_runs import LastRuns
from wfq.inventory.lateness import late_sentence, overdue_on_fleet
from wfq.ledger import deployments, standings, timezones
from wfq.ledger.bundles import Bundles
from wfq.ledger.standings import Standing
from wfq.ledger.store import Store
from wfq.model.times import parse_instant


def look(store: Store, period: int) -> None:
    if not standings.take_turn(store, period):
        return
    now, known = standings.read(store)
    on_time, zones = deployments.setting(store, "periods.on_time"), tuple(timezones.changes(store))

    def is_late(standing: Standing, ended: int) -> bool:
        overdue = overdue_on_fleet(standing, ended, on_time, zones)
        return overdue is not None and now > overdue.twice

    suspects = [each for each in known if each.has_schedules and is_late(each, each.ended)]
    ends = {
        n: parse_instant(last.finished_at) for n, last in LastRuns(store).read(suspects).items()
    }
    late = {each.name: each for each in suspects if is_late(each, ends.get(each.name, 0))}
    episodes = {name: f"{each.ended}/{each.expected_from}" for name, each in late.items()}
    due = standings.note_late(store, episodes, period // 2)
    manifests = Bundles(store).intact([late[name].bundle or "" for name in due])
    alerts = []
    for name in due:
        manifest = manifests.get(late[name].bundle or "")
        severity = json.loads(manifest)["plan"].get("alert", "normal") if manifest else "normal"
        alerts.append((name, episodes[name], severity, late_sentence(name, ends.get(name, 0), now)))
    standings.alert_late(store, alerts)
