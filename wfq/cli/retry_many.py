"""`wfq retry` with filters in place of a run."""

import contextlib
import signal
from argparse import Namespace
from dataclasses import replace

from wfq.cli.arguments import UsageError
from wfq.cli.output import Reply, say, table
from wfq.cli.versions import bring_up_to_date
from wfq.client.recovery import Handled, Recovery, Selection, select
from wfq.client.retrying import UNMEANT_STATUSES
from wfq.definition.phrases import plural, suggest
from wfq.engine.decisions import Decisions
from wfq.engine.doubts import Undecided
from wfq.ledger import continuations, deployments
from wfq.ledger.store import Store
from wfq.local.address import Address
from wfq.model.errors import FleetUnavailable, Refused, WfqError
from wfq.model.runs import RETRY_STATUSES
from wfq.model.settings import Settings

FILTERS = ("workflow", "since", "until", "status", "error", "rate")

_REPORT_EVERY = 100


def retry_many(args: Namespace, store: Store, address: Address) -> Reply:
    selection = _selection(args, store)
    chosen = select(store, selection)
    stopped = [] if args.status else select(store, replace(selection, statuses=["stopped"]))
    if args.latest:
        for name in _workflows(store, chosen):
            bring_up_to_date(store, address, Settings.read(args.dir), name)
    if chosen and not args.dry_run:
        say(f"Found {plural(len(chosen), 'run')}. Ctrl-C stops, and the same command goes on.")
    decisions = Decisions(args.rerun or ())
    recovery = Recovery(store, decisions, latest=args.latest, despite_pause=bool(args.workflow))
    handled: list[Handled] = []
    error = None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for each in recovery.carry_out(chosen, args.rate or 0, args.dry_run):
            handled.append(each)
            if len(handled) % _REPORT_EVERY == 0 and not args.dry_run:
                say(f"{len(handled)} of {len(chosen)}")
    except (KeyboardInterrupt, FleetUnavailable) as cause:
        left = plural(len(chosen) - len(handled), "run")
        error = f"{cause} Stopped with {left} to go. The same command goes on from here.".lstrip()

    return _reply(handled, len(stopped), args.dry_run, error)


def _workflows(store: Store, chosen: list[Handled]) -> set[str]:
    names = set()
    for run in chosen:
        with contextlib.suppress(Refused):  # The run is listed for a person in its turn.
            names.add(continuations.name_today(store, run.run_id, run.workflow))
    return names


def _selection(args: Namespace, store: Store) -> Selection:
    statuses = args.status or UNMEANT_STATUSES
    if not set(statuses) <= set(RETRY_STATUSES):
        raise UsageError(f"A run can be continued if its status is {', '.join(RETRY_STATUSES)}.")
    known = deployments.known_workflows(store)
    if args.workflow is not None and args.workflow not in known:
        mend = suggest(args.workflow, known, "`wfq runs --unrecovered` names them.")
        raise WfqError(f"The fleet has no workflow named {args.workflow!r}. {mend}")
    return Selection(args.workflow, args.since or 0, args.until, statuses, args.error or "")


def _reply(handled: list[Handled], stopped: int, dry_run: bool, error: str | None) -> Reply:
    done = [each for each in handled if not each.refusal]
    left = [each for each in handled if each.refusal]
    data = {
        "dry_run": dry_run,
        "continued": [
            {"run_id": each.continuation, "retry_of": each.run_id, "workflow": each.workflow}
            for each in done
        ],
        "needs_person": [
            {
                "run_id": each.run_id,
                "workflow": each.workflow,
                "error": str(each.refusal),
                "undecided": each.refusal.steps if isinstance(each.refusal, Undecided) else {},
            }
            for each in left
        ],
        "stopped": stopped,
    }
    rows = [
        (e.run_id[:8], e.workflow, f"continued as {e.continuation[:8]}" if e.continuation else "")
        for e in done
    ] + [(each.run_id[:8], each.workflow, _why(each)) for each in left]
    summary = f"{'Would continue' if dry_run else 'Continued'} {plural(len(done), 'run')}."
    if left:
        summary += f" Left {len(left)} for a person: `wfq retry RUN` says what each needs."
    if stopped:
        summary += f" Left out {plural(stopped, 'stopped run')}: --status stopped selects those."
    text = f"{table(rows, ('RUN', 'WORKFLOW', ''))}\n{summary}" if rows else summary
    return Reply(data | ({"error": error} if error else {}), text, not error, error or "")


def _why(each: Handled) -> str:
    if isinstance(each.refusal, Undecided):
        steps = (f"step {name}: {reason}" for name, reason in each.refusal.steps.items())
        return f"needs a person: {'; '.join(steps)}"
    return f"needs a person: {each.refusal}"
