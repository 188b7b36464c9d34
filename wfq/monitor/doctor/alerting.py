"""Checks that somebody would hear of trouble."""

from wfq.definition.phrases import plural
from wfq.ledger.receipts import DestinationRow
from wfq.model.severities import SEVERITIES
from wfq.monitor.doctor.findings import Finding, ok, problem, some, warning
from wfq.monitor.doctor.setup import Setup

_TEST = "`wfq alerts test` then tries it."


def alerts(setup: Setup) -> Finding:
    places = [row for row in setup.destinations if row["severity"] != "heartbeat"]
    if not places:
        return warning(
            "Alerts are sent nowhere, so nobody would hear of a failed run.",
            'Deploy a wfq.toml with normal = "env:ALERT_URL" under [alerts], and set that to an '
            "Apprise URL for each coordinator and clock.",
        )
    if broken := [f"{_fault(row)}{_held_up(row)}" for row in places if _fault(row)]:
        return problem("\n".join(broken), f"Mend it, or its variable in those services. {_TEST}")
    if not any(row["senders"] for row in places):
        waiting = max(row["waiting"] for row in places)
        return warning(
            f"No coordinator or clock is sending alerts, and {waiting:,} wait.", "Start one."
        )
    if partly := [_unset(row) for row in places if row["lacking"]]:
        return warning(
            "\n".join(partly), "Set it there too, since each service tells of the others' absence."
        )
    if (least := min((row["severity"] for row in places), key=SEVERITIES.index)) != "normal":
        return warning(
            f"Alerts below {least} are sent nowhere, and a workflow's are normal by default.",
            "If that is not meant, add a destination under normal in [alerts].",
        )
    return ok(f"Alerts go to {plural(len(places), 'destination')}, and no last try has failed.")


def heartbeat(setup: Setup) -> Finding:
    row = next((row for row in setup.destinations if row["severity"] == "heartbeat"), None)
    if row is None:
        return ok("[alerts] has no heartbeat, so a fleet with no services left would tell nobody.")
    if fault := _fault(row):
        return warning(fault, "Mend it, or its monitor will take the fleet for dead.")
    return ok(f"The heartbeat was last called: {row['delivered_at'] or 'never'}.")


def _fault(row: DestinationRow) -> str:
    if row["lacking"] and not row["senders"]:
        return _unset(row)
    if row["failure"]:
        return f"{row['destination']} failed at {row['failed_at']}. {row['failure']}"
    return ""


def _unset(row: DestinationRow) -> str:
    services = [f"the {who}" for who in dict.fromkeys(row["lacking"])]
    return f"{row['destination']} is not set for {some(services)}, or is no usable URL there."


def _held_up(row: DestinationRow) -> str:
    return f" It has yet to get {plural(row['waiting'], 'alert')}." if row["waiting"] else ""
