"""One pass over this machine's jobs."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from wfq.inventory.hosts import cron_folders, plists, timers
from wfq.inventory.hosts.survey import Survey, Unreadable, ask, machine_zone, own_user, shown
from wfq.model.host_jobs import HostReport
from wfq.model.times import local_now
from wfq.tasks.names import host_name

_CRONTAB = re.compile(r"crontab(\.txt)?|.+\.cron(tab)?")
_DEEPEST = 5
_MOST_FOLDERS = 2_000


def scan(
    jobs_from: Sequence[Path] = (), *, system: bool = True, root: Path = Path("/")
) -> HostReport:
    """The jobs in these files and folders, and with `system` those that the machine has."""
    survey = Survey(_host(), local_now(), machine_zone(root / "etc"), own_user())
    if system:
        home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path's raises for an unknown user)
        with survey.reading("cron"):
            cron_folders.read_machine(survey, root)
        with survey.reading("systemd"):
            timers.read_machine(survey, root, home)
        with survey.reading("launchd"):
            plists.read_machine(survey, root, home)
    for path in dict.fromkeys(Path(os.path.abspath(each)) for each in jobs_from):  # noqa: PTH100
        with survey.reading(path):
            path.stat()
            _read_tree(survey, path) if path.is_dir() else _read_file(survey, path)
    # A file may be both the machine's and one of those given.
    places = {(job.source, job.line, job.name): job for job in reversed(survey.jobs.values())}
    jobs = sorted(places.values(), key=lambda job: (job.runtime, job.source, job.line or 0, job.id))
    problems = sorted(
        set(survey.problems), key=lambda each: (each.source, each.line or 0, each.cause)
    )
    return HostReport(survey.host, None, survey.now, tuple(jobs), tuple(problems), user=survey.user)


def _host() -> str:
    """A Mac's host name follows the network that it is on, and its jobs' ids must not."""
    with suppress(Unreadable, OSError):
        if sys.platform == "darwin" and (answer := ask("scutil", "--get", "LocalHostName")):
            return answer.stdout.strip() or host_name()
    return host_name()


def _read_file(survey: Survey, path: Path) -> None:
    folder = path.parent
    if path.suffix == ".plist":
        plists.read(survey, path)
    elif path.suffix == ".timer":
        timers.read_folder(survey, folder, only=path.name)
    elif path.suffix == ".service":
        raise Unreadable("is a service. Give its .timer, or their folder.")
    elif folder.name in cron_folders.PERIODS:
        cron_folders.read_scripts(survey, folder, {path: None})
    elif folder.name in ("cron.d", "etc"):
        cron_folders.read_file(survey, path, None, None)
    else:
        owner = shown(path.name) if folder.name == "crontabs" else survey.user
        cron_folders.read_file(survey, path, owner, None)


def _read_tree(survey: Survey, top: Path) -> None:
    folders, before = [top], (len(survey.jobs), len(survey.problems))
    for count, folder in enumerate(folders):
        if count == _MOST_FOLDERS:
            raise Unreadable(f"has over {_MOST_FOLDERS:,} folders. Give those that hold jobs.")
        files = cron_folders.files_in(survey, folder)
        if folder.name in cron_folders.PERIODS:
            cron_folders.read_scripts(survey, folder, dict.fromkeys(files))
            continue
        timers.read_folder(survey, folder)
        for path in files:
            is_crontab = folder.name in ("cron.d", "crontabs") or _CRONTAB.fullmatch(path.name)
            if (is_crontab and folder.name != "bin") or path.suffix == ".plist":
                _read_file(survey, path)
        if len(folder.parts) - len(top.parts) < _DEEPEST:
            inside = (each for each in survey.entries(folder) if _may_hold_jobs(each))
            folders += sorted(inside, key=lambda each: each.name != "cron.d")
    if before == (len(survey.jobs), len(survey.problems)):
        raise Unreadable("has no crontab, *.cron, *.timer or *.plist with a job in it.")


def _may_hold_jobs(path: Path) -> bool:
    is_for_units = path.suffix in (".wants", ".requires")
    return os.path.isdir(path) and not (path.is_symlink() or path.name[0] == "." or is_for_units)  # noqa: PTH112
