"""The inventory in words, for a terminal of 80 columns."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from wfq.cli.output import table
from wfq.inventory.lateness import span
from wfq.inventory.records import SLOTS, Finding, Record
from wfq.inventory.snapshots import Snapshot
from wfq.inventory.summary import Inventory
from wfq.model.times import parse_instant

_WIDTH = 80
_OF_A_KIND = 5
_STARTS = 22
_DAYS = re.compile(r"\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*day\b")
EMPTY = "The inventory is empty. `wfq new NAME` writes a workflow."
_GLUE = "\0"


def summary(found: Inventory) -> str:
    figures = found.summary
    if not (figures.records or found.findings):
        return EMPTY
    steps, open_ = sum(figures.executors.values()), sum(figures.findings.values())
    mix = (f"{name} {n:,} ({n / steps:.0%})" for name, n in figures.executors.items() if n)
    rows = [
        ("Records", f"{figures.records:,}: {_counts(figures.runtimes)}"),
        ("Scheduled", f"{figures.scheduled:,}"),
        ("Paused", f"{figures.paused:,}" if figures.paused else ""),
        ("Hosts", ", ".join(found.hosts)),
        ("Steps", ", ".join(mix)),
        ("Full cards", f"{figures.full_cards:,} of {figures.records:,}"),
        ("Filled slots", _counts(figures.slots, zeros=True)),
        ("Findings", f"{open_:,}: {_counts(figures.findings)}" if open_ else "none"),
        ("Acknowledged", f"{figures.acknowledged:,}" if figures.acknowledged else ""),
    ]
    hint = "\n\n`wfq inventory attention` lists the findings." if open_ else ""
    return _fields(row for row in rows if row[1]) + hint


def attention(found: Inventory, everything: bool) -> str:
    shown = [each for each in found.findings if everything or not each.acknowledged]
    parts, hidden = [], 0
    for heading, members in groupby(shown, key=_heading):
        group = list(members)
        most = len(group) if everything or len(group) <= _OF_A_KIND + 1 else _OF_A_KIND
        lines = [heading, *(_wrapped(each.message, "  - ") for each in group[:most])]
        lines += [f"  … and {len(group) - most:,} more"] if group[most:] else []
        parts.append("\n".join(lines))
        hidden += len(group) - most
    figures = found.summary
    open_ = sum(figures.findings.values())
    end = f"{open_:,} to look at, of which {figures.blocking or 'none'} would fail a build."
    end = end if open_ else "Nothing needs attention."
    end += f" Acknowledged: {figures.acknowledged:,}." if figures.acknowledged else ""
    end += " --all lists every one." if hidden or len(shown) < len(found.findings) else ""
    return "\n\n".join([*parts, _wrapped(end)])


def listing(found: Inventory) -> str:
    notes: dict[str, list[str]] = {}
    for each in found.findings:
        if each.severity != "low" and not each.acknowledged:
            notes.setdefault(each.record, []).append(each.kind)
    now, parts = parse_instant(found.at), []
    for heading in ("WORKFLOW", "JOB"):
        rows = [
            (each.id, _start(each), _last(each, now), _state(each, notes.get(each.id, [])))
            for each in found.records
            if (each.runtime == "workflow") == (heading == "WORKFLOW")
        ]
        parts += [table(rows, (heading, "STARTS", "LAST RUN", "STATE"))] if rows else []
    return "\n\n".join(parts) or EMPTY


def record(shown: Record, findings: Sequence[Finding], at: str) -> str:
    card, now = shown.card, parse_instant(at)
    steps = ", ".join(f"{each.id}{_GLUE}({each.executor or each.kind})" for each in card.steps)
    slots = {slot: getattr(card, slot) for slot in SLOTS} | {"steps": steps}
    parts = [
        shown.id,
        _fields((label, value) for label, value in _facts(shown, now) if value),
        _fields(("SOP" if s == "sop" else s.title(), slots[s] or "-") for s in SLOTS),
        "\n".join(_wrapped(f"{_heading(each)}: {each.message}", "- ") for each in findings),
    ]
    return "\n\n".join(filter(None, parts))


def snapshots(days: Sequence[Snapshot]) -> str:
    if not days:
        return "There is no snapshot yet. A running coordinator records one each day."
    rows = [
        (
            *(day.date, (figures := day.summary).runtimes["workflow"]),
            *(figures.records - figures.runtimes["workflow"], figures.full_cards),
            *figures.executors.values(),
            *(sum(figures.findings.values()), figures.severities["high"]),
        )
        for day in days
    ]
    heading = "DATE WORKFLOWS JOBS CARDS CODE JUDGMENT MODEL HUMAN FINDINGS HIGH"
    return table(rows, heading.split())


def _facts(shown: Record, now: int) -> Iterator[tuple[str, str | None]]:
    line = f":{shown.line}" if shown.line else ""
    installed = "deployed" if shown.runtime == "workflow" else "installed"
    known = {"declared": shown.declared, installed: shown.installed}
    states = [
        name if is_so else f"not {name}" for name, is_so in known.items() if is_so is not None
    ]
    states += ["paused"] * shown.paused + ["held"] * shown.held
    states += [f"{shown.live_runs:,} running"] * bool(shown.live_runs)
    yield "Runtime", f"{shown.runtime} on {shown.host}" if shown.host else shown.runtime
    yield "Defined in", shown.source + line
    yield "Command", shown.command
    yield "State", ", ".join(states)
    yield "Starts", "; ".join(shown.starts)
    yield "Longest gap", span(shown.expected_gap_ms) if shown.expected_gap_ms else None
    yield "Next run", shown.next_run
    run = f", run {shown.last_run_id[:8]}" if shown.last_run_id else ""
    last = f"{_last(shown, now)}, {shown.last_status or 'result unknown'}{run}"
    yield "Last run", last if shown.last_run else "none on record"
    yield "Runs", f"{shown.run_count:,}" if shown.run_count else None
    yield "Reported", shown.reported_at and f"{span(now - parse_instant(shown.reported_at))} ago"
    for relation, links in groupby(sorted(shown.links, key=repr), key=lambda link: link.relation):
        yield relation.replace("-", " ").capitalize(), ", ".join(link.id for link in links)


def _heading(finding: Finding) -> str:
    name = finding.kind.replace("-", " ").capitalize().replace("sop", "SOP")
    more = ", acknowledged" if finding.acknowledged else ", fails a build" * finding.blocks
    return f"{name} ({finding.severity}{more})"


def _start(shown: Record) -> str:
    """The first thing that starts it, cut to fit a column."""
    first = next((each for each in shown.starts if each != "on demand"), None)
    words = (first or "".join(shown.starts) or "-").partition(", in ")[0]
    words = _DAYS.sub(r"\1", words).replace(" through ", "-").replace("only on ", "")
    return words if len(words) <= _STARTS else words[: _STARTS - 1].rstrip() + "…"


def _last(shown: Record, now: int) -> str:
    return f"{span(now - parse_instant(shown.last_run))} ago" if shown.last_run else "-"


def _state(shown: Record, kinds: list[str]) -> str:
    short = {"outside-workflows": "outside", "possible-duplicate": "duplicate"}
    states = {"paused": shown.paused, "held": shown.held, "running": shown.live_runs}
    states["not loaded"] = shown.host is not None and shown.installed is False and not shown.paused
    words = [*(name for name, is_so in states.items() if is_so), *(short.get(k, k) for k in kinds)]
    return ", ".join(dict.fromkeys(words)) or "ok"


def _counts(counts: Mapping[str, int], zeros: bool = False) -> str:
    return ", ".join(f"{name}{_GLUE}{n:,}" for name, n in counts.items() if n or zeros)


def _fields(rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(_wrapped(value, f"{label:<14}") for label, value in rows)


def _wrapped(words: str, lead: str = "") -> str:
    """A command in backticks stays on one line, so that it can be copied."""
    pieces = words.split("`")
    pieces[1::2] = [piece.replace(" ", _GLUE) for piece in pieces[1::2]]
    wrapper = textwrap.TextWrapper(
        _WIDTH, lead, " " * len(lead), break_long_words=False, break_on_hyphens=False
    )
    lines = []
    for paragraph in "`".join(pieces).splitlines():
        lines += wrapper.wrap(paragraph)
        wrapper.initial_indent = wrapper.subsequent_indent
    return "\n".join(lines).replace(_GLUE, " ")
