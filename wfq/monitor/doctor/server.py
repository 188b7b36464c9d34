"""Checks of how Redis is set up: whether a fleet can run on it, and what it could lose."""

from wfq.definition.phrases import plural
from wfq.ledger import server_facts
from wfq.ledger.endpoint import Endpoint
from wfq.ledger.store import OLDEST_REDIS
from wfq.model.errors import FleetUnavailable
from wfq.monitor.doctor.findings import Finding, not_checked, ok, problem, warning
from wfq.monitor.doctor.setup import Setup

_REPLICA_LAG_SECONDS = 3  # as in `lua/shared/replicas.lua`


def redis_version(setup: Setup) -> Finding:
    info = setup.info
    if tuple(map(int, info["redis_version"].split(".")[:2])) < OLDEST_REDIS:
        return problem(f"Redis is version {info['redis_version']}.", "Upgrade it to 7.0 or later.")
    if "valkey_version" in info:
        return ok(f"Valkey is version {info['valkey_version']}.")
    return ok(f"Redis is version {info['redis_version']}.")


def primary(setup: Setup) -> Finding:
    if setup.info.get("cluster_enabled") == "1":
        return problem("Redis is a cluster.", "Use a single primary, with replicas if you wish.")
    if setup.info["role"] != "master":
        return problem(
            "This Redis is a replica, and wfq must write.", "Point WFQ_REDIS_URL at the primary."
        )
    return ok("Redis is a single primary.")


def replicas(setup: Setup) -> Finding:
    info = setup.info
    number = int(info["connected_slaves"])
    if not number and Endpoint(setup.store.url).master:
        return warning("The sentinels have no replica to fail over to.", "Bring one back.")
    if not number:
        return ok("Redis has no replica, so its own disk holds the only copy of live runs.")
    for index in range(number):
        replica = dict(pair.partition("=")[::2] for pair in info[f"slave{index}"].split(","))
        if replica["state"] != "online" or int(replica["lag"]) > _REPLICA_LAG_SECONDS:
            return warning(
                f"The replica at {replica['ip']}:{replica['port']} is not keeping up.",
                "See its log. A failover to it would lose what it lacks.",
            )
    return ok(f"Redis has {plural(number, 'replica')} in step with it.")


def eviction(setup: Setup) -> Finding:
    policy = setup.info["maxmemory_policy"]
    if policy != "noeviction":
        return problem(
            f"maxmemory-policy is {policy}, so a full Redis silently drops runs and used keys.",
            "Set maxmemory-policy to noeviction.",
        )
    if evicted := int(setup.info.get("evicted_keys", 0)):
        return warning(
            f"Redis has evicted {plural(evicted, 'key')} under an earlier policy.",
            "Compare `wfq runs` with runs.jsonl. CONFIG RESETSTAT then clears this.",
        )
    return ok("Redis evicts nothing.")


def append_only(setup: Setup) -> Finding:
    if setup.info["aof_enabled"] == "0":
        return problem(
            "appendonly is off, so a restart of Redis loses every run since its last snapshot.",
            "Set appendonly to yes: first with CONFIG SET, and then in redis.conf.",
        )
    return ok("Redis keeps an append-only file.")


def appendfsync(setup: Setup) -> Finding | None:
    match server_facts.setting(setup.store, "appendfsync"):
        case None:
            return not_checked(
                "Redis does not tell this user how often it syncs.",
                "See that appendfsync is always or everysec.",
            )
        case _ if setup.info["aof_enabled"] == "0":
            return None
        case "always":
            return ok("appendfsync is always, so a crash loses nothing.")
        case "everysec":
            return ok(
                "appendfsync is everysec. A crash can lose a second or two; always would not."
            )
        case _:
            return warning(
                "appendfsync is no, so a power cut can lose 30 seconds of runs and claims.",
                "Set appendfsync to always or everysec.",
            )


def last_write(setup: Setup) -> Finding:
    mend = "See Redis's log, and the room and permissions on its disk."
    for field, what, finding in (
        ("aof_last_write_status", "write to its append-only file", problem),
        ("rdb_last_bgsave_status", "snapshot", problem),
        ("aof_last_bgrewrite_status", "compaction of its append-only file", warning),
    ):
        if setup.info[field] != "ok":
            return finding(f"Redis's last {what} failed.", mend)
    return ok("None of Redis's last writes to disk failed.")


def writes(setup: Setup) -> Finding:
    try:
        setup.store.check_writable()
    except FleetUnavailable as refusal:
        return problem(str(refusal), "The fleet cannot be checked until that is mended.")
    return ok("Redis takes this user's writes.")
