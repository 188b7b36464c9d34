"""Crontabs, as Vixie cron and its heirs read them."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import PurePath

from wfq.definition.rules.commands.programs import programs_in
from wfq.inventory.hosts import timings
from wfq.inventory.hosts.masking import masked, masked_environment
from wfq.inventory.hosts.survey import Survey, Unreadable
from wfq.model.cron import NICKNAMES, CronError, find_zone
from wfq.model.host_jobs import MASK, Call, HostJob, Launch, Timing

OWN_CRONTAB = "crontab -l"
DEFAULTS = {"PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}

_NAMES = "sun|mon|tue|wed|thu|fri|sat|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_FIELD = rf"(?:[0-9*,/~#L-]|(?:{_NAMES})[a-z]{{0,6}}+){{1,200}}"
_JOB = re.compile(rf"-?(@[a-z_]{{1,12}}|{_FIELD}(?:[ \t]+{_FIELD}){{4}})[ \t]+(\S.*)", re.I)
_VARIABLE = re.compile(r"""(["']?)([A-Za-z_]\w*)\1[ \t]*=[ \t]*(.*)""", re.ASCII)
_USER = re.compile(r"([A-Za-z0-9_][\w.@-]{0,63}\$?)[ \t]+(\S.*)")
_BEFORE_STDIN = re.compile(r"(?:\\.?|[^%\\])*+")
_CUT_SHORT = re.compile(rf"""\bdate\b[^;|&)]*\+[^\s;|&)]*%{re.escape(MASK)}$""")
_FOR_CRON = ("MAILTO", "MAILFROM", "CRON_TZ", "RANDOM_DELAY", "CONTENT_TYPE")
# In the comments of the crontabs that Debian and Red Hat hand out.
_EXAMPLES = re.compile(r"tar -zcf /var/backups/home\.tgz /home/|user-name\s+command to be executed")
_NOT_THE_WORK = re.compile(r"cd|test|\[+|sleep|export|set|umask|ionice|date|true|fi|done|\W.*|")


@dataclass(frozen=True)
class Crontab:
    source: str
    owner: str | None  # None if each line names its user
    installed: bool | None

    @property
    def name(self) -> str:
        """A user's is the same whether that user reads it or root does."""
        return OWN_CRONTAB if self.owner and self.installed else PurePath(self.source).name


def names_users(text: str) -> bool:
    """No program is called root, so a line that seems to run one has a column for the user."""
    jobs = filter(None, (_JOB.fullmatch(line.strip(" \t#")) for line in text.split("\n")))
    return any(re.match(r"root[ \t]", job[2]) for job in jobs)


def read(survey: Survey, crontab: Crontab, text: str) -> None:
    if "\r\n" in text:
        cause = "has Windows line ends, which cron takes as part of each command. Save it with LF."
        survey.note(crontab.source, None, cause)
    variables, found = dict(DEFAULTS), []
    for number, written in enumerate(re.split(r"\r\n|[\r\n]", text), 1):
        line = written.strip(" \t")
        with survey.reading(crontab.source, number):
            if variable := _VARIABLE.fullmatch(line):
                variables = variables | {variable[2]: _unquoted(variable[3])}
            elif line and (not line.startswith("#") or _JOB.fullmatch(line.lstrip("# \t"))):
                found.append((line.lstrip("# \t"), line.startswith("#"), number, variables))
    # Lines that look the same once masked are numbered in an order that no move of one changes.
    for line, commented, number, variables in sorted(found, key=lambda each: each[:3]):
        with survey.reading(crontab.source, number):
            try:
                if not (commented and _EXAMPLES.search(line)):
                    job = _job(survey, crontab, line, variables)
                    survey.add(replace(job, line=number, enabled=not commented))
                    if not commented and _CUT_SHORT.search(job.command):
                        raise Unreadable("has a % at which cron ends the command. Write \\%.")
            except Unreadable:
                if not commented:
                    raise


def _job(survey: Survey, crontab: Crontab, line: str, variables: dict[str, str]) -> HostJob:
    survey.require_room(line)
    if not (parts := _JOB.fullmatch(line)):
        raise Unreadable("is not a job or a variable. A job has five time fields and a command.")
    schedule, rest, user = " ".join(parts[1].split()), parts[2], crontab.owner
    if user is None:
        if not (columns := _USER.fullmatch(rest)):
            raise Unreadable("needs a user and then a command after its times.")
        user, rest = masked(columns[1]), columns[2]
    written = rest[: found.end()] if (found := _BEFORE_STDIN.match(rest)) else rest
    command = masked(re.sub(r"\\(.)", lambda each: "%" if each[1] == "%" else each[0], written))
    stdin = MASK if rest[len(written) + 1 :] else None
    name = _name(command)
    # Made of masked text alone, or a guess at a secret could be tested against it.
    known = "\n".join((crontab.name, user, schedule, command))
    return HostJob(
        id=survey.id_of("crontab", f"{name}-{hashlib.sha256(known.encode()).hexdigest()[:6]}"),
        host=survey.host,
        runtime="crontab",
        name=name,
        source=crontab.source,
        line=None,
        user=user,
        timing=timing_of(survey, schedule, variables),
        command=command + (f"%{stdin}" if stdin else ""),
        launch=_launch(command, stdin, variables),
        installed=crontab.installed,
        per_user=crontab.owner is not None,
    )


def timing_of(survey: Survey, schedule: str, variables: dict[str, str]) -> Timing:
    zone = variables.get("CRON_TZ") or survey.zone
    try:
        zone = zone and find_zone(zone).key
    except ValueError:
        raise Unreadable("has a CRON_TZ that is not an IANA zone, such as Europe/Paris.") from None
    bare = Timing("on-demand", schedule, "", timezone=zone)
    if schedule.lower() == "@reboot":
        return timings.also_at(bare, "when the machine starts")
    cron = NICKNAMES.get(schedule.lower()) or re.sub(r"([a-z]{3})[a-z]+", r"\1", schedule.lower())
    try:
        timing = timings.on_crons(schedule, [cron], zone, survey.now)
    except CronError as error:
        if "~" in cron:
            words, reason = "at a time that cron picks", "cron picks its time at random"
        elif "never fires" in str(error):  # A common way to park a job.
            words, reason = "never", "its date never comes"
        else:
            cause = f"{schedule} is not one of cron's names" if cron[0] == "@" else error
            raise Unreadable(f"{cause}.") from None
        return timings.refused(replace(bare, started_by="schedule", words=words), reason)
    if zone != survey.zone:
        timing = timings.differing(
            timing,
            f"Its zone is CRON_TZ's, {zone}. The cron of Debian, Ubuntu and macOS ignores that, "
            "and goes by the machine's: there, change timezone.",
        )
    if "RANDOM_DELAY" in variables:
        timing = timings.differing(timing, "RANDOM_DELAY put off its start, and wfq does not.")
    return timing


def _launch(command: str, stdin: str | None, variables: dict[str, str]) -> Launch:
    kept = masked_environment({k: v for k, v in variables.items() if k not in _FOR_CRON})
    left_out = []
    if variables.get("MAILTO"):
        left_out.append("cron mailed its output. wfq logs it, and alerts when it fails.")
    if "\\\\" in command:
        left_out.append("Debian's cron reads \\\\ as one backslash. The command keeps both.")
    if "\ufffd" in command:
        left_out.append("The command has bytes that are not UTF-8. Mend each \ufffd in it.")
    call = Call((kept["SHELL"] or DEFAULTS["SHELL"], "-c", command))
    return Launch((call,), kept.get("HOME"), stdin, "", kept, tuple(left_out))


def _name(command: str) -> str:
    """The first program that does more than prepare for the work."""
    for name, arguments, _ in programs_in(["sh", "-c", command.replace(MASK, "")]):
        if name in ("php", "perl"):
            name = PurePath(next(iter(arguments), "-")).name
        if not _NOT_THE_WORK.fullmatch(name):
            return re.sub(r"\.(sh|py|rb|pl|php|js|ts)$", "", name)[:40]
    return "job"


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value
