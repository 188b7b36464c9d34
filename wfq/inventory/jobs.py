"""Records and findings for hosts' own jobs. Each is judged as of its host's last report."""

from collections.abc import Collection, Iterator

from wfq.inventory.baseline import Entry
from wfq.inventory.lateness import span
from wfq.inventory.overlay import OVERLAY, Overlay
from wfq.inventory.records import Card, CardStep, Finding, Record
from wfq.model.host_jobs import HostJob, HostReport
from wfq.model.times import MINUTE, format_instant
from wfq.scheduler.wording import every

_SLACK = 2 * MINUTE  # Timers are not exact.
_PACKAGED = ("/usr/lib/systemd/", "/lib/systemd/")


def record_of(job: HostJob, at: int, overlay: Overlay, *, has_home: bool) -> Record:
    card = overlay.fill(job.id, Card())
    steps = card.steps or (CardStep("command", "code", "command"),)
    purpose = card.purpose or job.description
    return Record(
        id=job.id,
        runtime=job.runtime,
        source=job.source,
        started_by=job.timing.started_by,
        starts=(job.timing.words,),
        card=Card(purpose, card.input, steps, card.sop, card.output, card.destination),
        declared=_is_packaged(job) or (job.id in overlay.cards if has_home else None),
        installed=job.installed,
        line=job.line,
        host=job.host,
        command=job.command,
        reported_at=format_instant(at),
        expected_gap_ms=job.timing.expected_gap,
        next_run=format_instant(job.timing.next_run) if job.timing.next_run else None,
        paused=not job.enabled,
        last_run=format_instant(job.last_run) if job.last_run else None,
        last_status=job.last_result,
    )


def _is_packaged(job: HostJob) -> bool:
    """Its package declares it, and nobody would move it."""
    return job.source.startswith(_PACKAGED)


def is_live(job: HostJob) -> bool:
    return job.enabled and job.installed is not False


def findings_of(job: HostJob, at: int, declared: bool | None) -> Iterator[Finding]:
    id, timing = job.id, job.timing
    if job.enabled and job.installed is False and declared and not _is_packaged(job):
        message = f"{id} has a card, but {job.runtime} has not loaded it."
        yield Finding("missing", "high", id, f"{message} Load it, or take it out of {OVERLAY}.")
    if not is_live(job):
        return
    if declared is False:
        mend = f"Give it a card in {OVERLAY}, or list it there under ignore."
        yield Finding("orphan", "medium", id, f"Nothing declares {id}. {mend}")
    if _is_packaged(job):
        yield Finding("outside-workflows", "low", id, f"{id} came with a package of the system.")
    elif timing.started_by == "always-on":
        message = f"{id} is a service that runs outside wfq. It has no schedule to move."
        yield Finding("outside-workflows", "low", id, message)
    elif timing.started_by != "on-demand":
        mend = f"`wfq inventory adopt {id}` writes a workflow for it."
        if timing.inexpressible:
            mend = f"Write a workflow for it, or list it under ignore in {OVERLAY}."
        yield Finding(
            "outside-workflows", "high", id, f"{id} runs outside wfq. {mend}", blocks=True
        )
    if job.last_result == "failed":
        yield Finding(
            "failing", "high", id, f"The last run of {id} failed. See its log on {job.host}."
        )
    if timing.started_by != "schedule":
        return
    if not (job.records_runs or _is_packaged(job)):
        message = f"Nothing records whether {id} runs. As a workflow it would have a ledger."
        yield Finding("no-run-record", "low", id, message)
    elif (gap := timing.expected_gap) and (age := at - (job.last_run or at)) > 2 * gap + _SLACK:
        message = (
            f"{id} had not run for {span(age)} when {job.host} last reported, and should run "
            f"at least {every(span(gap))}. See its log there."
        )
        yield Finding("late", "high", id, message)


def gone(
    reports: Collection[HostReport], overlay: Overlay, baseline: Collection[Entry]
) -> Iterator[Finding]:
    """Known jobs that their host no longer has. Nothing is said of a host with no report."""
    known = {*overlay.cards, *(each.record for each in baseline if each.kind == "orphan")}
    hosts = {report.host for report in reports if report.at}
    troubled = {report.host for report in reports if report.problems}
    for id in known - {job.id for report in reports for job in report.jobs}:
        host, is_job, _ = id.partition(":")
        if is_job and host in hosts and not overlay.ignores(id):
            unread = ", or is in a file that cannot be read" if host in troubled else ""
            carded = id in overlay.cards
            accept = f"take it out of {OVERLAY}" if carded else "run `wfq inventory acknowledge`"
            message = f"{id} is gone from {host}{unread}. Put it back, or {accept}."
            yield Finding("missing", "high", id, message)


def problems(report: HostReport) -> Iterator[Finding]:
    for problem in report.problems:
        message = f"Jobs on {report.host} may be absent from this list, or not run. {problem}"
        yield Finding("invalid", "low", report.host, message)
