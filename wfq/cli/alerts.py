"""`wfq alerts` and `wfq alerts test`."""

from argparse import Namespace
from itertools import islice

from wfq.cli.connection import connect, find_store
from wfq.cli.output import Reply, table
from wfq.ledger import alerters, receipts
from wfq.ledger.receipts import DestinationRow, Receipt
from wfq.ledger.store import Store
from wfq.model.config import Alerts
from wfq.model.errors import WfqError
from wfq.model.settings import Settings
from wfq.model.severities import reaches

_EXAMPLE = """\
  [alerts]
  normal = "env:ALERT_URL"
Set ALERT_URL to an Apprise URL, such as ntfys://your-topic, for each coordinator and clock."""
_DEPLOY = "`wfq deploy --all` publishes it."


def alerts(args: Namespace) -> Reply:
    if args.verb == "test":
        return _test(Settings.read(args.dir), args.severity or "critical")
    store, least = connect(args), args.severity or "normal"
    wanted = (a for a in receipts.alerts(store, args.since or 0) if reaches(a["severity"], least))
    found, states = list(islice(wanted, args.limit)), receipts.destinations(store)
    heading = ("AT", "SEVERITY", "KIND", "WORKFLOW", "RUN", "DELIVERED", "")
    text = table(map(_alert_row, found), heading) if found else "No alerts."
    if states:
        heading_below = ("DESTINATION", "GETS", "WAITING", "LAST DELIVERED", "")
        text += "\n\n" + table(map(_state_row, states), heading_below)
    aside = "" if states else "Alerts are sent nowhere. `wfq alerts test` says how to change that."
    return Reply({"alerts": found, "destinations": states}, text, aside=aside)


def _alert_row(alert: Receipt) -> tuple[object, ...]:
    done, left = len(alert["delivered_to"]), len(alert["waiting_for"])
    delivery = f"{done} of {done + left}" if left else "yes" if done else "-"
    about = alert["workflow"], (alert["run_id"] or "")[:8]
    return alert["at"], alert["severity"], alert["kind"], *about, delivery, alert["message"]


def _state_row(state: DestinationRow) -> tuple[object, ...]:
    notes = [f"Failed at {state['failed_at']}. {state['failure']}"] if state["failure"] else []
    if state["lacking"]:
        notes.append(_lacking(state))
    elif not state["senders"]:
        notes.append("No coordinator or clock is there to send it.")
    waiting = "" if state["severity"] == "heartbeat" else state["waiting"]
    gets = {"normal": "all", "high": "high, critical"}.get(state["severity"], state["severity"])
    return state["destination"], gets, waiting, state["delivered_at"] or "never", " ".join(notes)


def _lacking(state: DestinationRow) -> str:
    return f"Not set for the {' or the '.join(dict.fromkeys(state['lacking']))}."


def _test(settings: Settings, severity: str) -> Reply:
    from wfq.monitor import trial

    store = find_store(settings)
    if store and receipts.delivering_services(store):
        tried = alerters.settings_in_force(store)
        differs = _differs(settings, tried)
        if differs and not tried.destinations():
            raise WfqError(f"The fleet has no destination for alerts. {differs}")
        names = _destinations(tried, severity, settings, f" {_DEPLOY}")
        answers = trial.through_services(store, names, severity)
        through, notes = "services", [differs, *_gaps(store, names)]
        how = "Tried through the fleet's services, with the deployed wfq.toml."
    else:
        tried = _in_home(settings)
        names = _destinations(tried, severity, settings)
        answers = trial.from_here(names, severity)
        through, notes = "here", []
        how = "No coordinator or clock is running, so tried from here, with the home's wfq.toml."
    results = [
        {"destination": name, "delivered": not a.failure, "error": a.failure, "host": a.sent_by}
        for name, a in zip(map(tried.name_of, names), answers, strict=True)
    ]
    rows = [
        (r["destination"], "arrived" if r["delivered"] else "failed", r["error"]) for r in results
    ]
    warnings = list(filter(None, notes))
    data = {"severity": severity, "through": through, "results": results, "warnings": warnings}
    text = "\n".join([table(rows), how, *warnings])
    return Reply(data, text, ok=not any(answer.failure for answer in answers))


def _destinations(alerts: Alerts, severity: str, settings: Settings, more: str = "") -> list[str]:
    if not (every := alerts.destinations()):
        file = settings.home / "wfq.toml"
        raise WfqError(f"There is no destination for alerts. Add one to {file}:\n{_EXAMPLE}{more}")
    if not (names := [name for name, least in every.items() if reaches(severity, least)]):
        raise WfqError(
            f"No destination gets {severity} alerts. Add one under {severity} in [alerts]."
        )
    return names


def _in_home(settings: Settings) -> Alerts:
    from wfq.definition.home import Home  # Slow to import, and the listing has no use for it.

    return Home(settings.home).config().alerts


def _differs(settings: Settings, deployed: Alerts) -> str:
    try:
        same = _in_home(settings) in (deployed, Alerts())
    except WfqError as error:
        return str(error)
    return "" if same else f"The home's wfq.toml has other [alerts] than the fleet. {_DEPLOY}"


def _gaps(store: Store, names: list[str]) -> list[str]:
    """A clock must have the URL to tell of a lost coordinator, and the other way round."""
    return [
        f"{state['destination']}: {_lacking(state)} Only the others can send there."
        for state in receipts.destinations(store)
        if state["destination"] in names and state["lacking"] and state["senders"]
    ]
