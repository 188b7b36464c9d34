"""`wfq validate` and `wfq next`: what can be said of a definition with no fleet."""

import time
from argparse import Namespace
from collections.abc import Iterable

from wfq.cli.output import Reply, plural, table
from wfq.definition.home import Home
from wfq.definition.issues import Issue
from wfq.definition.validate import Verdict, validate
from wfq.model.plan import TimeTrigger
from wfq.model.settings import Settings
from wfq.model.times import format_instant, to_datetime


def check(args: Namespace) -> Reply:
    return _verdict_reply(_verdict(args))


def next_times(args: Namespace) -> Reply:
    from wfq.scheduler.occurrences import next_after, upcoming

    verdict = _verdict(args)
    if not verdict.valid:
        return _verdict_reply(verdict)
    at = time.time_ns() // 1_000_000 if args.at is None else args.at
    triggers = verdict.time_triggers
    nexts = [next_after(trigger, at) for trigger in triggers]
    times = list(map(format_instant, upcoming(triggers, at, args.count)))
    enabled = verdict.draft is None or verdict.draft.top.enabled

    rows = [(_in_words(t), *_when(t, due)) for t, due in zip(triggers, nexts, strict=True)]
    text = table(rows, ("TRIGGER", "NEXT", "")) if rows else f"{verdict.name} has no time trigger."
    if args.count > 1 and times:
        text += "\n\nUPCOMING\n" + "\n".join(times)
    notes = [str(issue) for issue in verdict.unrunnable]
    if not enabled:
        notes.append(f"{verdict.name} has `enabled: false`, so these times will be skipped.")
    data = {
        "name": verdict.name,
        "enabled": enabled,
        "at": format_instant(at),
        "next": times[0] if times else None,
        "triggers": [
            {
                **{name: value for name, value in vars(trigger).items() if value},
                "next": None if due is None else format_instant(due),
            }
            for trigger, due in zip(triggers, nexts, strict=True)
        ],
        "upcoming": times,
    }
    return Reply(data, text, aside="\n".join(notes))


def issue_rows(issues: Iterable[Issue]) -> list[dict[str, object]]:
    names = ("path", "code", "message", "file", "line", "column")
    return [{name: getattr(issue, name) for name in names} for issue in issues]


def _verdict(args: Namespace) -> Verdict:
    home = Home(Settings.read(args.dir).home)
    return validate(home, home.find(args.workflow), home.config())


def _verdict_reply(verdict: Verdict) -> Reply:
    warnings = [*verdict.warnings, *(verdict.unrunnable if verdict.valid else ())]
    if not verdict.valid:
        summary = f"{verdict.name} has {plural(len(verdict.issues), 'issue')}."
    elif verdict.unrunnable:
        summary = f"{verdict.name} is valid, but this wfq cannot run it."
    else:
        summary = f"{verdict.name} is valid."
    data = {
        "valid": verdict.valid,
        "name": verdict.name,
        "path": str(verdict.path),
        "errors": [f"{i.file}:{i.line}:{i.column}: {i.message}" for i in verdict.issues],
        "issues": issue_rows(verdict.issues),
        "warnings": issue_rows(warnings),
    }
    lines = [*map(str, verdict.issues), *(f"warning: {issue}" for issue in warnings), summary]
    return Reply(data, "\n".join(lines), verdict.valid)


def _in_words(trigger: TimeTrigger) -> str:
    if trigger.type == "schedule":
        return f"{trigger.cron} in {trigger.timezone}"
    return f"once at {trigger.at}" if trigger.at else f"every {plural(trigger.minutes, 'minute')}"


def _when(trigger: TimeTrigger, due: int | None) -> tuple[str, str]:
    from wfq.model.cron import find_zone

    if due is None:
        return "never again", ""
    if not trigger.timezone:
        return format_instant(due), ""
    local = to_datetime(due).astimezone(find_zone(trigger.timezone))
    return format_instant(due), f"{local:%a %Y-%m-%d %H:%M %Z}"
