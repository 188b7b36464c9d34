"""`wfq backfill`: run the occurrences of a past range that have not run."""

import signal
from argparse import Namespace
from functools import cache

from wfq.cli.arguments import UsageError
from wfq.cli.connection import connect
from wfq.cli.output import Reply, say, table
from wfq.client.backfilling import Backfill
from wfq.client.starting import Started
from wfq.definition.phrases import plural
from wfq.model.errors import FleetUnavailable, Refused
from wfq.model.times import format_instant


def backfill(args: Namespace) -> Reply:
    if args.until is not None and args.until < args.since:
        since, until = format_instant(args.since), format_instant(args.until)
        raise UsageError(f"--from is {since}, which is later than --to, {until}.")
    work = Backfill(connect(args), args.workflow, args.since, args.until)
    if work.doubtful and not args.force:
        raise Refused("invalid", work.doubt())
    repetition = "" if args.force else work.repetition()
    if args.dry_run:
        return _forecast(args, work, repetition)
    if repetition:
        raise Refused("invalid", repetition)
    if not args.json:
        say(_range(work))

    @cache
    def waiting() -> None:
        say(f"Waiting for room. `wfq runs {args.workflow} --active` shows what is ahead.")

    if work.gaps:
        say(
            f"{plural(len(work.gaps), 'run')} to start. Ctrl-C stops, and the same command goes on."
        )
    handled: list[Started] = []
    stop: dict[str, str] = {}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for each in work.carry_out(args.rate, waiting):
            handled.append(each)
            if not args.json and not each.duplicate:
                say(f"{len(handled)}/{len(work.gaps)}  {each.run_id[:8]}  {each.occurrence_key}")
    except (KeyboardInterrupt, Refused, FleetUnavailable) as cause:
        left = plural(len(work.gaps) - len(handled), "run")
        stop["error"] = f"{cause} Stopped with {left} to go. The same command goes on.".lstrip()
        if isinstance(cause, Refused):
            stop["refused"] = cause.reason
    run_ids = {each.occurrence_key: each.run_id for each in handled if not each.duplicate}
    used = work.used + len(handled) - len(run_ids)
    rows = [row for row in _rows(work, run_ids) if row["run_id"]]
    data = {**_head(args, work, used, len(work.gaps) - len(handled)), "runs": rows, **stop}
    return Reply(data, _summary("Started", len(rows), used), not stop, stop.get("error", ""))


def _forecast(args: Namespace, work: Backfill, warning: str) -> Reply:
    rows = _rows(work, {})
    text = _summary("Would start", len(rows), work.used)
    if rows:
        lines = ((row["scheduled_for"], row["occurrence_key"]) for row in rows)
        text = f"{table(lines, ('SCHEDULED FOR', 'KEY'))}\n{text}"
    data = {**_head(args, work, work.used, len(rows)), "runs": rows, "warning": warning or None}
    return Reply(data, f"{_range(work)}\n{text}", aside=warning)


def _range(work: Backfill) -> str:
    text = f"From {format_instant(work.since)} to {format_instant(work.until)}"
    if zones := work.principal_zones():
        text += f", with the principal in {', then '.join(zones)}"
    return f"{text}."


def _head(args: Namespace, work: Backfill, used: int, left: int) -> dict[str, object]:
    return {
        "workflow": args.workflow,
        "from": format_instant(work.since),
        "to": format_instant(work.until),
        "principal_zones": work.principal_zones(),
        "dry_run": args.dry_run,
        "already_run": used,
        "left": left,
    }


def _rows(work: Backfill, run_ids: dict[str, str]) -> list[dict[str, str | None]]:
    return [
        {"occurrence_key": key, "scheduled_for": format_instant(at), "run_id": run_ids.get(key)}
        for (at, _, key), _ in work.gaps
    ]


def _summary(verb: str, count: int, used: int) -> str:
    return f"{verb} {plural(count, 'run')}. {plural(used, 'occurrence')} had a run already."
