"""launchd's agents and daemons, less Apple's and wfq's own."""

import os
import plistlib
import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import msgspec

from wfq.inventory.hosts import timings
from wfq.inventory.hosts.masking import masked, masked_environment
from wfq.inventory.hosts.survey import Survey, Unreadable, ask, read_bytes, shown
from wfq.model.cron import CronError
from wfq.model.host_jobs import Call, HostJob, Launch, Timing
from wfq.model.times import SECOND

_NOT_OUTSIDE_WORK = ("com.apple.", "wfq.")
_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
_FIELDS = ("Minute", "Hour", "Day", "Month", "Weekday")


class _Plist(msgspec.Struct, rename="pascal"):
    label: str
    program: str = ""
    program_arguments: list[str] = []
    environment_variables: dict[str, object] = {}
    working_directory: str = "/"
    user_name: str = "root"
    disabled: object = False
    keep_alive: bool | dict[str, object] = False
    run_at_load: bool = False
    start_interval: Annotated[int, msgspec.Meta(ge=1)] | None = None
    start_calendar_interval: (
        dict[str, int] | Annotated[list[dict[str, int]], msgspec.Meta(max_length=2000)] | None
    ) = None
    start_on_mount: bool = False
    watch_paths: list[str] = []
    queue_directories: list[str] = []
    launch_events: dict[str, object] = {}
    standard_in_path: str = ""
    standard_out_path: str = ""
    standard_error_path: str = ""


@dataclass(frozen=True)
class _Domain:
    """What launchd says, of a user's agents or of the system's daemons."""

    loaded: dict[str, tuple[str, str]] | None = None  # each label's pid and last exit status
    disabled: dict[str, bool] | None = None


def read_machine(survey: Survey, root: Path, home: Path) -> None:
    agents = (home / "Library/LaunchAgents", root / "Library/LaunchAgents")
    for folders, per_user in ((agents, True), ((root / "Library/LaunchDaemons",), False)):
        paths = [
            path for each in folders for path in survey.entries(each) if path.suffix == ".plist"
        ]
        domain = _Domain()
        with survey.reading("launchctl"):
            domain = _ask_launchd(per_user) if paths else domain
        for path in paths:
            read(survey, path, domain)


def read(survey: Survey, path: Path, domain: _Domain | None = None) -> None:
    if path.name.startswith(("com.apple.", "._")):
        return
    with survey.reading(path):
        content = read_bytes(path)
        try:
            # launchd passes over white space before the XML declaration.
            written = plistlib.loads(content.lstrip())
        except Exception:  # plistlib has no one error for a damaged file.
            raise Unreadable("is not a property list. Check it with `plutil -lint`.") from None
        if written == {}:  # Some updaters leave these behind in place of their agents.
            return
        try:
            plist = msgspec.convert(written, _Plist, strict=False)
        except msgspec.ValidationError as error:
            raise Unreadable(f"is not a launchd job: {error}.") from None
        if not plist.label.startswith(_NOT_OUTSIDE_WORK):
            survey.add(_job(survey, path, plist, set(written), domain or _Domain()))


def _ask_launchd(per_user: bool) -> _Domain:
    # `list` speaks of the caller's own domain, which for root is the system's.
    listing = ask("launchctl", "list") if per_user == bool(os.geteuid()) else None
    rows = re.findall(r"(?m)^(-|\d+)\s+(\S+)\s+(.+)", listing.stdout if listing else "")
    switches = ask("launchctl", "print-disabled", f"gui/{os.getuid()}" if per_user else "system")
    states = re.findall(r'"(.+)" => (\w+)', switches.stdout if switches else "")
    return _Domain(
        {label: (pid, status) for pid, status, label in rows} or None,
        {label: state in ("true", "disabled") for label, state in states},
    )


def _job(survey: Survey, path: Path, plist: _Plist, keys: set[str], domain: _Domain) -> HostJob:
    argv = (
        [plist.program, *plist.program_arguments[1:]] if plist.program else plist.program_arguments
    )
    if not argv:
        raise Unreadable("has neither Program nor ProgramArguments.")
    survey.require_room(shlex.join(argv))
    command, per_user = masked(shlex.join(argv)), path.parent.name != "LaunchDaemons"
    pid, status = (domain.loaded or {}).get(plist.label, ("-", "0"))
    return HostJob(
        id=survey.id_of("launchd", plist.label),
        host=survey.host,
        runtime="launchd",
        name=plist.label[:200],
        source=shown(path),
        line=None,
        user=survey.user if per_user else plist.user_name,
        timing=_timing(survey, plist, running=pid != "-"),
        command=command,
        launch=_launch(plist, command, keys),
        enabled=not (domain.disabled or {}).get(plist.label, plist.disabled is True),
        installed=None if domain.loaded is None else plist.label in domain.loaded,
        per_user=per_user,
        # A job that has never run has the status 0 too.
        last_result="failed" if pid == "-" and status not in ("0", "-") else None,
    )


def _timing(survey: Survey, plist: _Plist, running: bool) -> Timing:
    timing, written = Timing("on-demand", "", "", timezone=survey.zone), []
    calendar = plist.start_calendar_interval
    if entries := [calendar] if isinstance(calendar, dict) else calendar:
        crons = _crons(entries)
        try:
            timing = replace(timings.on_crons("", crons, survey.zone, survey.now), catches_up=True)
        except CronError as error:
            raise Unreadable(f"has a StartCalendarInterval that is wrong: {error}.") from None
        times = (
            " ".join(f"{key}={each[key]}" for key in _FIELDS if key in each) for each in entries
        )
        written.append(f"StartCalendarInterval {', '.join(times)}".strip())
    if plist.start_interval:
        timing = timings.every(timing, plist.start_interval * SECOND, "when it was loaded")
        written.append(f"StartInterval {plist.start_interval}")
    watched, queues = (
        masked(", ".join(each)[:500]) for each in (plist.watch_paths, plist.queue_directories)
    )
    events = {
        "WatchPaths": watched and f"when {watched} changes",
        "QueueDirectories": queues and f"when {queues} has files",
        "StartOnMount": plist.start_on_mount and "when a disk is mounted",
        "LaunchEvents": plist.launch_events and "on a system event",
        "KeepAlive": plist.keep_alive and "when launchd revives it",
        "RunAtLoad": plist.run_at_load and "when it is loaded",
    }
    for key, event in events.items():
        if isinstance(event, str) and event:
            timing = timings.also_at(timing, event)
            written.append(key)
    stays = plist.keep_alive or (running and written == ["RunAtLoad"])
    if plist.keep_alive is True or (stays and timing.started_by != "schedule"):
        timing = Timing("always-on", "", "always on", inexpressible="it is always on")
    elif not written:
        timing = timings.refused(replace(timing, words="on demand"), "it has no schedule")
    return replace(timing, written="; ".join(written))


def _crons(entries: list[dict[str, int]]) -> list[str]:
    """launchd has no ranges, so it takes five entries to say each weekday. A cron takes one."""
    weekdays: dict[str, set[int]] = {}
    for entry in entries:
        fields = [str(entry.get(key, "*")) for key in _FIELDS]
        if "Weekday" in entry and "Day" not in entry:
            weekdays.setdefault(" ".join(fields[:4]), set()).add(entry["Weekday"])
        else:
            weekdays[" ".join(fields)] = set()
    return [
        f"{start} {timings.cron_field(days, range(7), steps=False)}" if days else start
        for start, days in weekdays.items()
    ]


def _launch(plist: _Plist, command: str, keys: set[str]) -> Launch:
    streams = {
        "<": plist.standard_in_path,
        ">>": plist.standard_out_path,
        "2>>": plist.standard_error_path,
    }
    variables = {k: v for k, v in plist.environment_variables.items() if isinstance(v, str)}
    others = ", ".join(sorted(keys - set(_Plist.__struct_encode_fields__)))
    return Launch(
        calls=(Call(tuple(shlex.split(command))),),
        folder=masked(plist.working_directory),
        redirections=masked(" ".join(how + shlex.quote(to) for how, to in streams.items() if to)),
        environment=masked_environment({"PATH": _PATH} | variables),
        left_out=(f"These keys are not carried over: {masked(others[:500])}.",) * bool(others),
    )
