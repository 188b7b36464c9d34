"""Each host's newest report of its own jobs. A report stays until its host is forgotten."""

import msgspec

from wfq.ledger.store import Store, fields_of
from wfq.model.host_jobs import HostReport, Problem

_FORMAT = 1


class _Stored(msgspec.Struct):
    format: int
    report: msgspec.Raw


def write(store: Store, report: HostReport) -> None:
    stored = msgspec.json.encode({"format": _FORMAT, "report": report})
    store.call("HSET", store.key("host-jobs"), report.host, stored)


def every(store: Store) -> list[HostReport]:
    """By host. One that this release cannot read has a problem, no jobs and a time of 0."""
    stored = fields_of(store.call("HGETALL", store.key("host-jobs")))
    return [_decode(host, stored[host]) for host in sorted(stored)]


def forget(store: Store, host: str) -> bool:
    """False if that host has no report."""
    return bool(store.call("HDEL", store.key("host-jobs"), host))


def _decode(host: str, text: bytes) -> HostReport:
    try:
        stored = msgspec.json.decode(text, type=_Stored)
        if stored.format <= _FORMAT:
            return msgspec.json.decode(stored.report, type=HostReport)
        cause = "its report was written by a newer wfq. Upgrade wfq here."
    except msgspec.DecodeError:
        cause = "its report cannot be read. Restart the worker that reports its jobs."
    return HostReport(host, None, 0, problems=(Problem(host, None, cause),))
