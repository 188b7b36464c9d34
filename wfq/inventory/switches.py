"""The commands that turn a host's job off, and on again. wfq only ever prints them."""

import re
from shlex import quote
from typing import NamedTuple

from wfq.inventory.hosts.crontabs import OWN_CRONTAB
from wfq.model.host_jobs import HostJob


class Switch(NamedTuple):
    off: str
    on: str


def switch_of(job: HostJob) -> Switch:
    sudo = "" if job.per_user else "sudo "
    if job.runtime == "systemd":
        systemctl = "systemctl --user" if job.per_user else "sudo systemctl"
        timer = quote(f"{job.name}.timer")
        if re.match(r"(/usr(/local)?)?/lib/", job.source):  # A package may enable it for good.
            on = f"{systemctl} unmask {timer} && {systemctl} start {timer}"
            return Switch(f"{systemctl} mask --now {timer}", on)
        return Switch(f"{systemctl} disable --now {timer}", f"{systemctl} enable --now {timer}")
    if job.runtime == "launchd":
        domain = "gui/$(id -u)" if job.per_user else "system"
        launchctl, service = f"{sudo}launchctl", f"{domain}/{quote(job.name)}"
        return Switch(
            f"{launchctl} disable {service} && {launchctl} bootout {service}",
            f"{launchctl} enable {service} && {launchctl} bootstrap {domain} {quote(job.source)}",
        )
    if job.line is None:
        return Switch(*(f"sudo chmod {mode} {quote(job.source)}" for mode in ("a-x", "a+x")))
    return Switch(_editing(job, "^(?=", "#"), _editing(job, "^#(?=", ""))


def _editing(job: HostJob, start: str, replacement: str) -> str:
    """It changes the line only while that has the job's times and program, and otherwise fails."""
    times = job.timing.written.replace("*", r"\*").replace("@", r"\@").replace(" ", r"\s+")
    program = re.sub(r"[^\w-]", ".+", job.name) if job.name in job.command else ""
    change = rf"s{{{start}\s*-?{times}\s.*{program})}}{{{replacement}}}"
    perl = quote(
        f'$ok = {change} if $. == {job.line}; END {{ $ok or die "The line has moved\\n" }}'
    )
    if job.source == OWN_CRONTAB:
        crontab = "crontab"
    elif job.installed and job.per_user:  # cron is told of a change to its spool by this alone.
        crontab = f"sudo crontab -u {quote(job.user)}"
    else:
        return f"{'' if job.per_user else 'sudo '}perl -pi -e {perl} {quote(job.source)}"
    return f"tab=$({crontab} -l | perl -pe {perl}) && printf '%s\\n' \"$tab\" | {crontab} -"
