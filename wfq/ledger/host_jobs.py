"""The newest report of a host's jobs from each user there, kept until the host is forgotten."""

from collections.abc import Iterable
from dataclasses import replace

import msgspec

from wfq.ledger.store import Store, fields_of
from wfq.model.host_jobs import HostReport, Problem

_FORMAT = 1


class _Stored(msgspec.Struct):
    format: int
    report: msgspec.Raw


def write(store: Store, report: HostReport) -> None:
    stored = msgspec.json.encode({"format": _FORMAT, "report": report})
    store.call("HSET", store.key("host-jobs"), _field(report), stored)


def every(store: Store | None, scanned: Iterable[HostReport] = ()) -> list[HostReport]:
    """By host and user. A job or a problem that two users see is in the newer report alone.

    One that is `scanned` takes the place of its user's. One that this release cannot read has a
    problem, no jobs and a time of 0.
    """
    stored = fields_of(store.call("HGETALL", store.key("host-jobs"))) if store else {}
    reports = {field: _decode(_host_of(field), text) for field, text in stored.items()}
    reports |= {_field(report): report for report in scanned}
    seen: set[str | tuple[str, Problem]] = set()
    for field, report in sorted(reports.items(), key=lambda each: -each[1].at):
        jobs = tuple(job for job in report.jobs if job.id not in seen)
        problems = tuple(each for each in report.problems if (report.host, each) not in seen)
        seen.update((job.id for job in jobs), ((report.host, each) for each in problems))
        reports[field] = replace(report, jobs=jobs, problems=problems)
    return [reports[field] for field in sorted(reports)]


def forget(store: Store, host: str) -> bool:
    """False if that host has no report."""
    key = store.key("host-jobs")
    fields = [each for each in store.call("HKEYS", key) if _host_of(each.decode()) == host]
    return bool(fields and store.call("HDEL", key, *fields))


def _field(report: HostReport) -> str:
    return f"{report.host}:{report.user}"


def _host_of(field: str) -> str:
    return field.partition(":")[0]


def _decode(host: str, text: bytes) -> HostReport:
    try:
        stored = msgspec.json.decode(text, type=_Stored)
        if stored.format <= _FORMAT:
            return msgspec.json.decode(stored.report, type=HostReport)
        cause = "its report was written by a newer wfq. Upgrade wfq here."
    except msgspec.DecodeError:
        cause = "its report cannot be read. Restart the worker that reports its jobs."
    return HostReport(host, None, 0, problems=(Problem(host, None, cause),))
