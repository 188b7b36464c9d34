"""Checks that the ledger reaches the coordinators' files, and that Redis has lost none of it."""

from wfq.definition.phrases import plural
from wfq.ledger import copy_facts
from wfq.model.times import DAY, MINUTE, format_instant
from wfq.monitor.doctor.findings import Finding, ok, problem, some, span, warning
from wfq.monitor.doctor.setup import Setup

_COPY_LAG = MINUTE
_NEWS_FOR = 7 * DAY


def ledger_copies(setup: Setup) -> Finding | None:
    alive = [seen.member.name for seen in setup.services["coordinator"] if seen.alive]
    if not alive:
        return None
    lags = copy_facts.lags(setup.store, alive, setup.backlog.now)
    if not (behind := [f"{name} by {span(lag)}" for name, lag in lags.items() if lag > _COPY_LAG]):
        return ok("Every live coordinator's runs.jsonl is up to date.")
    return (problem if len(behind) == len(alive) else warning)(
        f"Behind with runs.jsonl, so Redis keeps lines that it would prune: {some(behind)}.",
        "Its log and `wfq alerts` say why. One that has just started may only be catching up.",
    )


def data_loss(setup: Setup) -> Finding:
    lost_at, path = copy_facts.lost_at(setup.store), setup.settings.ledger
    if not lost_at:
        return ok("No coordinator has found Redis wiped or rolled back.")
    found = f"Redis was found wiped or rolled back at {format_instant(lost_at)}"
    missing, compared = copy_facts.forgotten_keys(setup.store, path, lost_at)
    if missing:
        return problem(
            f"{found}. It lacks the keys of {missing:,} of the last {plural(compared, 'run')} "
            "before that, which could run again.",
            "Run `wfq restore` with each coordinator's runs.jsonl, and then deploy again.",
        )
    if compared:
        return ok(f"{found}, and has the keys of this file's last runs before that: {path}.")
    if setup.backlog.now - lost_at > _NEWS_FOR:
        return ok(f"{found}, and not since.")
    return warning(
        f"{found}, and no file here shows whether it has been restored.",
        "If not, run `wfq restore` with each coordinator's runs.jsonl. A second time does no harm.",
    )
