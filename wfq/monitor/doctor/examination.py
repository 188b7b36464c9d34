"""Every check, in order. Each is named after its function, and gives None if it does not apply."""

from collections.abc import Callable, Iterator
from contextlib import closing

from wfq.model.errors import FleetUnavailable, WfqError
from wfq.model.settings import Settings
from wfq.monitor.doctor import (
    alerting,
    deployed,
    holding,
    lanes,
    limiting,
    link,
    machine,
    memory,
    queues,
    records,
    remembered,
    server,
    services,
    trust,
    work,
)
from wfq.monitor.doctor.findings import Finding, not_checked, problem
from wfq.monitor.doctor.setup import Setup

Check = Callable[[Setup], Finding | None]

WITHOUT_A_FLEET: tuple[Check, ...] = (
    *(machine.home, machine.configuration, machine.definitions, lanes.lanes),
    *(machine.folders, machine.disk, machine.redis_server, machine.fleet),
)
OF_REDIS: tuple[Check, ...] = (
    *(link.password, link.tls, link.latency, link.clock_skew),
    *(server.redis_version, server.primary, server.replicas, server.eviction),
    *(server.append_only, server.appendfsync, server.last_write),
    *(memory.memory, server.writes),
)
# These run scripts, which a Redis that takes no writes refuses.
OF_A_FLEET: tuple[Check, ...] = (
    *(memory.forecast, remembered.remembered),
    *(services.coordinators, services.clocks, services.workers, services.versions),
    *(work.inboxes, work.triggers, work.timezone, work.waiting_steps, work.unknown_steps),
    *(work.unrecovered, work.pauses, holding.holds, holding.windows, limiting.limits),
    *(queues.messages, queues.intake, queues.links),
    *(records.ledger_copies, records.data_loss, alerting.alerts, alerting.heartbeat),
    *(deployed.bundles, trust.signatures, deployed.drift, lanes.workers_lanes),
)


def examine(settings: Settings) -> dict[str, Finding]:
    with closing(Setup(settings)) as setup:
        return dict(_findings(setup))


def _findings(setup: Setup) -> Iterator[tuple[str, Finding]]:
    for check in WITHOUT_A_FLEET:
        if finding := _run(check, setup):
            yield check.__name__, finding
    if not vars(setup).get("address"):
        return
    yield "redis", (reached := _reach(setup))
    for check in OF_REDIS + OF_A_FLEET if reached.status == "ok" else ():
        finding = _run(check, setup)
        # An outage is not a refusal, and each further check would wait for it in turn.
        if finding and finding.status == "not_checked" and (now := _reach(setup)).status != "ok":
            yield "redis", now
            return
        if finding:
            yield check.__name__, finding
        if finding and check is server.writes and finding.status != "ok":
            return


def _reach(setup: Setup) -> Finding:
    try:
        return link.redis(setup)
    except WfqError as error:
        return problem(str(error), "The fleet cannot be checked until that is mended.")


def _run(check: Check, setup: Setup) -> Finding | None:
    try:
        return check(setup)
    except FleetUnavailable as refusal:
        return not_checked(str(refusal))
    except WfqError as error:
        return problem(str(error), "Run `wfq doctor` again once that is mended.")
    except OSError as error:
        return not_checked(f"Cannot read {error.filename}: {error.strerror}.")
