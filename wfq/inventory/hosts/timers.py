"""systemd timers, each with the service that it starts."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wfq.inventory.hosts import units
from wfq.inventory.hosts.calendars import timing_of
from wfq.inventory.hosts.masking import masked
from wfq.inventory.hosts.survey import Survey, Unreadable, ask, shown
from wfq.inventory.hosts.unit_commands import Specifiers, launch_of
from wfq.model.host_jobs import HostJob, Launch
from wfq.model.times import parse_instant

_SYSTEM = (
    "run/systemd/transient",
    "etc/systemd/system",
    "run/systemd/system",
    "run/systemd/generator",
)
_PACKAGED = ("usr/local/lib/systemd", "usr/lib/systemd", "lib/systemd")
_PROPERTIES = "Id,ActiveState,LastTriggerUSec,Result,ExecMainExitTimestamp"

_States = dict[str, dict[str, str]]


@dataclass(frozen=True)
class _Manager:
    folders: Sequence[Path]
    per_user: bool
    wanted: set[str] | None  # the enabled timers, or None where nothing says which they are
    states: _States | None = field(default=None)  # None unless systemd answers


def read_machine(survey: Survey, root: Path, home: Path) -> None:
    system = [root / each for each in _SYSTEM] + [root / each / "system" for each in _PACKAGED]
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    user = [root / f"run/user/{os.getuid()}/systemd/transient", config / "systemd/user"]
    user += [root / "etc/systemd/user", home / ".local/share/systemd/user"]
    user += [root / each / "user" for each in _PACKAGED]
    for folders, per_user in ((system, False), (user, True)):
        states = None
        with survey.reading("systemctl"):
            states = _states(per_user)
        manager = _Manager(folders, per_user, _wanted(survey, folders), states)
        names = {*_files(survey, folders), *(manager.wanted or ()), *(states or ())}
        for name in sorted(names):
            if name.endswith(".timer") and not name.endswith("@.timer"):
                _read(survey, manager, name)


def read_folder(survey: Survey, folder: Path, only: str | None = None) -> None:
    """No systemd is asked. Each timer counts as enabled, unless the folder has links for some."""
    manager = _Manager([folder], folder.name == "user", _wanted(survey, [folder]) or None)
    instances = {re.sub(r"@.*\.", "@.", name) for name in manager.wanted or () if "@" in name}
    names = {*_files(survey, [folder]), *(manager.wanted or ())} - instances
    for name in [only] if only else sorted(names):
        _read(survey, manager, name)


def _files(survey: Survey, folders: Sequence[Path]) -> set[str]:
    """A link under another timer's name is only an alias."""
    paths = (path for folder in folders for path in survey.entries(folder))
    return {
        path.name
        for path in paths
        if path.suffix == ".timer"
        and ("@" in path.name or Path(os.path.realpath(path)).name in (path.name, "null"))
    }


def _wanted(survey: Survey, folders: Sequence[Path]) -> set[str]:
    lists = (path for folder in folders for path in survey.entries(folder))
    links = (
        link
        for path in lists
        if path.suffix in (".wants", ".requires")
        for link in survey.entries(path)
    )
    return {link.name for link in links if link.suffix == ".timer"}


def _states(per_user: bool) -> _States | None:
    scope = "--user" if per_user else "--system"
    answer = ask(
        "systemctl", scope, "show", f"--property={_PROPERTIES}", "--all", "*.timer", "*.service"
    )
    if not answer or answer.returncode:
        return None
    blocks = (dict(re.findall(r"(?m)^(\w+)=(.*)", block)) for block in answer.stdout.split("\n\n"))
    return {block["Id"]: block for block in blocks if "Id" in block}


def _read(survey: Survey, manager: _Manager, name: str) -> None:
    paths = (folder / name for folder in manager.folders)
    with survey.reading(next(filter(os.path.lexists, paths), name)):
        if timer := units.load(survey, manager.folders, name):
            survey.add(_job(survey, manager, timer))
        elif not manager.states or manager.states.get(name, {}).get("ActiveState") != "inactive":
            raise Unreadable("is enabled or linked, and its unit file is gone.")


def _job(survey: Survey, manager: _Manager, timer: units.Unit) -> HostJob:
    survey.require_room("")
    stem, fill = timer.name.removesuffix(".timer"), Specifiers(survey, timer.name, manager.per_user)
    target = Path(fill(timer.last("Timer", "Unit")) or f"{stem}.service").name
    service, command, launch = None, f"systemctl start {masked(shown(target))}", Launch()
    with survey.reading(timer.path):
        if not (service := units.load(survey, manager.folders, target)) and not timer.masked:
            raise Unreadable(f"starts {masked(shown(target))}, which has no unit file.")
        if service and service.every("Service", "ExecStart"):
            command, launch = launch_of(survey, service, manager.per_user)
    state, served = ((manager.states or {}).get(name, {}) for name in (timer.name, target))
    active = None if manager.states is None else state.get("ActiveState") == "active"
    wanted = not stem.endswith("@") if manager.wanted is None else timer.name in manager.wanted
    user = fill(service.last("Service", "User")) if service else ""
    last = re.search(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC", state.get("LastTriggerUSec", ""))
    return HostJob(
        id=survey.id_of("systemd", f"{survey.user}.{stem}" if manager.per_user else stem),
        host=survey.host,
        runtime="systemd",
        name=shown(stem),
        source=shown(timer.path),
        line=None,
        user=survey.user if manager.per_user else masked(user) or "root",
        timing=timing_of(survey, timer),
        command=command,
        launch=launch,
        description=masked(shown(fill(timer.last("Unit", "Description")))[:300]),
        enabled=bool(wanted or active) and not timer.masked and not (service and service.masked),
        installed=active,
        per_user=manager.per_user,
        last_run=parse_instant(f"{last[1]}T{last[2]}Z") if last else None,
        last_result=_result(served),
        records_runs=manager.states is not None,
    )


def _result(service: dict[str, str]) -> Literal["succeeded", "failed"] | None:
    """A service that has not run since the boot has the result `success` too."""
    if service.get("Result", "success") != "success":
        return "failed"
    return "succeeded" if service.get("ExecMainExitTimestamp", "") not in ("", "n/a") else None
