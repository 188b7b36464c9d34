"""Where cron finds its work: crontabs, /etc/cron.d, and scripts in cron.daily and its kin."""

import os
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from wfq.inventory.hosts import crontabs, timings
from wfq.inventory.hosts.crontabs import Crontab
from wfq.inventory.hosts.survey import Survey, Unreadable, ask, read_text, shown
from wfq.model.host_jobs import Call, HostJob, Launch

PERIODS = tuple(f"cron.{each}" for each in ("hourly", "daily", "weekly", "monthly", "yearly"))
OWN_CRONTAB = "crontab -l"

_LEFTOVER = re.compile(r"[.#].*|.*(~|,v|\.(dpkg-\w+|ucf-\w+|rpm(save|orig|new)|swp))")
_SPOOLS = ("var/spool/cron/crontabs", "var/spool/cron", "var/at/tabs")


def read_machine(survey: Survey, root: Path) -> None:
    with survey.reading(OWN_CRONTAB):
        answer = ask("crontab", "-l")
        if answer and answer.returncode == 0:
            crontabs.read(survey, Crontab(OWN_CRONTAB, survey.user, True), answer.stdout)
        elif answer and not re.search("no crontab|No such file", answer.stderr):
            raise Unreadable(f"exited with status {answer.returncode}. Run it to see why.")
    # Only root may look at other users' crontabs, so being kept out is no problem.
    for spool in (root / each for each in _SPOOLS if os.access(root / each, os.R_OK)):
        for path in files_in(survey, spool):
            if path.name != survey.user or not answer:
                read_file(survey, path, shown(path.name), True)
    places = os.pathsep.join(str(root / each) for each in ("usr/sbin", "usr/bin", "sbin"))
    has_cron = any(shutil.which(name, path=places) for name in ("cron", "crond", "anacron"))
    etc, is_debian = root / "etc", (root / "etc/debian_version").exists()

    def is_run(path: Path) -> bool:
        return has_cron and not (is_debian and re.search(r"[^\w-]", path.name, re.ASCII))

    for path in [etc / "crontab"] * (etc / "crontab").exists() + files_in(survey, etc / "cron.d"):
        read_file(survey, path, None, is_run(path))
    for period in PERIODS:
        scripts = files_in(survey, etc / period)
        read_scripts(survey, etc / period, {path: is_run(path) for path in scripts})


def files_in(survey: Survey, folder: Path) -> list[Path]:
    paths = (path for path in survey.entries(folder) if not _LEFTOVER.fullmatch(path.name))
    return [path for path in paths if not os.path.isdir(path)]  # noqa: PTH112 (Path's can raise)


def read_file(survey: Survey, path: Path, owner: str | None, installed: bool | None) -> None:
    with survey.reading(path):
        text = read_text(path)
        owner = None if installed is None and crontabs.names_users(text) else owner
        crontabs.read(survey, Crontab(shown(path), owner, installed), text)


def read_scripts(survey: Survey, folder: Path, scripts: dict[Path, bool | None]) -> None:
    """Each script is a job, in place of the crontab line that runs them all."""
    runs_them = re.compile(rf"run-parts\s(.*\s)?/etc/{re.escape(folder.name)}\b")
    lines = (job for job in survey.jobs.values() if job.runtime == "crontab" and job.enabled)
    runner = next((job for job in lines if runs_them.search(job.command)), None)
    period = folder.suffix[1:]
    if runner:
        del survey.jobs[runner.id]
        timing, environment = runner.timing, runner.launch.environment
        if "anacron" in runner.command:
            difference = "These are cron's times. Where anacron is installed, it picked others."
            timing = timings.differing(timing, difference)
    else:
        environment = crontabs.DEFAULTS | {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        timing = timings.differing(
            replace(crontabs.timing_of(survey, f"@{period}", {}), words=period, next_run=None),
            f"It ran {period} at a time that no crontab gives. The workflow has cron's @{period}.",
        )
    for path, installed in scripts.items():
        with survey.reading(path):
            survey.require_room(source := shown(path))
            job = HostJob(
                id=survey.id_of("crontab", f"{period}.{path.name}"),
                host=survey.host,
                runtime="crontab",
                name=shown(path.name),
                source=source,
                line=None,
                user="root",
                timing=timing,
                command=shlex.quote(source),
                launch=Launch((Call((source,)),), "/", environment=environment),
                enabled=bool(path.stat().st_mode & 0o111),
                installed=installed,
            )
            survey.add(job)
