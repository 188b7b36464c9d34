"""The words of a message: plain text, with what matters first, since a service may cut it short."""

import re
import socket
from typing import NamedTuple
from urllib.parse import quote

from wfq.model.plan import SCORER
from wfq.model.times import format_instant
from wfq.monitor.digest import APPROVAL, OTHERS, Digest, Group

_IN_FULL = 4
_COUNTED = 10
_BRIEF = 200
_INSPECT, _RETRY = "wfq inspect {run}", "wfq retry {root}"
_COMMANDS = {
    "run_failed": (_INSPECT, _RETRY),
    "max_wait": (_INSPECT, "wfq status", _RETRY),
    "outcome_unknown": (_INSPECT, _RETRY + " --rerun STEP (or --assume STEP --output JSON)"),
    "undo_failed": (_INSPECT,),
    "engine_error": (_INSPECT, _RETRY),
    APPROVAL: ("wfq approvals {run}", "wfq approve {run} {step}", "wfq decline {run} {step}"),
    "late": ("wfq inventory attention", "wfq doctor"),
    "budget_spent": ("wfq spend",),
    "run_dropped": ("wfq runs --active",),
    "occurrence_failed": ("wfq runs --skipped",),
    "dead_letter": ("wfq queue list", "wfq queue dead QUEUE"),
    "intake_refused": ("wfq intake",),
    "stray_key": ("wfq queue list",),
    "worker_silent": ("wfq status",),
    "no_worker": ("wfq status",),
    "no_clock": ("wfq clock",),
    "no_coordinator": ("wfq coordinator",),
    "redis_behind": ("wfq doctor", "wfq restore"),
    "destination_failing": ("wfq alerts test",),
    "worker_back": (),
    "service_back": (),
}
_ASKER = re.compile(r"Step ([\w@.-]+)(, one of [0-9,]+ items,)? asks: ")
# Chat services act on @everyone, <!channel> and <@someone> even in plain text.
_MENTION = re.compile(r"(?<![\w.])@(?=\w)|@(?=everyone|here)|<(?=[!@#])")


class Message(NamedTuple):
    title: str
    body: str
    tone: str  # one of Apprise's types of notification


def message_for(digest: Digest, pages: str | None = None) -> Message:
    """`pages` is their URL, if it is known."""
    groups = digest.ranked()
    if digest.count == 1 and groups:
        return _single(groups[0], pages)
    return _summary(digest, groups, pages)


def trial(severity: str) -> Message:
    body = f"This is a test, from `wfq alerts test`. {severity.title()} alerts arrive here."
    return _message(f"wfq {severity}: test", [body], "info")


def _single(group: Group, pages: str | None) -> Message:
    lines = [_plain(group.message), *_link(group, pages), ""]
    lines += [f"Workflow: {_plain(group.workflow)}"] if group.workflow else []
    lines += [f"Run: {_plain(group.run_id)}"] if group.run_id else []
    lines += [f"At: {format_instant(group.at)}"]
    lines += [f"Next: {command}" for command in _commands(group)]
    return _message(f"wfq {group.severity}: {_subject(group)}", lines, _tone(group))


def _summary(digest: Digest, groups: list[Group], pages: str | None) -> Message:
    since = format_instant(digest.first_at)
    asked = digest.kinds()[APPROVAL]
    every = [f"Open: {pages}/approvals"] if pages else []
    lines = [f"Approvals asked for: {asked:,}.", *every, "Next: wfq approvals", ""] if asked else []
    for group in groups[:_IN_FULL]:
        last = "the last " * (group.count > 1)
        lines += [f"{_counted(group)}, {last}at {format_instant(group.at)}:"]
        lines += [_plain(group.message, _BRIEF), *_link(group, pages)]
        lines += [*(f"Next: {command}" for command in _commands(group)[:1]), ""]
    if others := groups[_IN_FULL:]:
        rest = sum(group.count for group in others[_COUNTED:])
        lines += [*map(_counted, others[:_COUNTED]), *[f"{rest:,} more"] * bool(rest), ""]
    if digest.trimmed:
        lines += [f"Alerts that left Redis by age before they could be sent: {digest.trimmed:,}."]
    if not groups:
        return _message("wfq: alerts were not sent in time", lines, "warning")
    kinds = ", ".join(f"{n:,} {_plain(kind)}" for kind, n in digest.kinds().most_common())
    lines += [f"In all: {kinds}.", f"Next: wfq alerts --since {since}"]
    if any(group.run_id and group.kind != APPROVAL for group in groups):
        lines += ["Next: wfq runs --unrecovered"]
    top, more = groups[0], digest.count - groups[0].count
    title = f"wfq {top.severity}: {top.count:,} {_subject(top)}"
    return _message(f"{title}, and {more:,} more" if more else title, lines, _tone(top))


def _message(title: str, lines: list[str], tone: str) -> Message:
    return Message(title, "\n".join([*lines, f"Sent from {_plain(socket.gethostname())}."]), tone)


def _subject(group: Group) -> str:
    workflow = "other workflows" if group.workflow == OTHERS else group.workflow
    return _plain(f"{group.kind} in {workflow}" if workflow else group.kind, 120)


def _counted(group: Group) -> str:
    return f"{group.count:,} {_subject(group)} ({group.severity})"


def _link(group: Group, pages: str | None) -> list[str]:
    if not (pages and group.run_id):
        return []
    step = _ASKER.match(group.message) if group.kind == APPROVAL else None
    path = f"/approvals/{group.run_id}/{step[1]}" if step else f"/runs/{group.run_id}"
    return [f"Open: {pages}{quote(path)}"]


def _commands(group: Group) -> list[str]:
    commands = _COMMANDS.get(group.kind, ("wfq doctor",))
    step = _ASKER.match(group.message)
    run, root = _plain(group.run_id), _plain(group.root_run_id or group.run_id)
    if group.workflow.endswith(SCORER):  # Nothing waits for it, so no retry continues it.
        commands = tuple(command for command in commands if not command.startswith(_RETRY))
    return [each.format(run=run, root=root, step=step[1] if step else "STEP") for each in commands]


def _tone(group: Group) -> str:
    if group.kind.endswith("_back"):
        return "success"
    if group.kind == APPROVAL:
        return "info"
    return "warning" if group.severity == "normal" else "failure"


def _plain(text: str, longest: int = 600) -> str:
    """One line, so that users' text can pose as neither a header nor a line of ours."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    line = line if len(line) <= longest else line[: longest - 3] + "..."
    return _MENTION.sub("\\g<0>\u200b", line)
