"""`wfq approvals`, `wfq approve` and `wfq decline`."""

import json
import shlex
from argparse import Namespace
from collections import Counter
from textwrap import indent

from wfq.cli.arguments import UsageError
from wfq.cli.connection import connect
from wfq.cli.inputs import read_input
from wfq.cli.output import Reply, pretty, visible
from wfq.client import approving
from wfq.client.approvals import of_run, page
from wfq.client.channel import Approval
from wfq.definition.format.steps import HumanStep
from wfq.definition.phrases import suggest
from wfq.ledger import deployments, members, runs
from wfq.ledger.approvals import count
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.decisions import Answer, this_user
from wfq.model.errors import Refused, WfqError
from wfq.model.instances import whole_of
from wfq.model.typed_names import some_of


def approvals(args: Namespace) -> Reply:
    if args.run and (args.workflow or args.cursor is not None):
        raise UsageError("--workflow and --cursor are for many runs. Leave out them or the run.")
    store = connect(args)
    if args.run:
        rows, after = of_run(store, Bundles(store), runs.find(store, args.run)), None
        total = len(rows)
    else:
        rows, after = page(store, Bundles(store), args.workflow, args.cursor or 0, args.limit)
        total = count(store, args.workflow)
        if args.workflow and not total:
            _check_known(store, args.workflow)
    parts = list(map(_describe, rows)) or [f"Nothing{' more' * bool(total)} waits for a person."]
    parts += _together(rows) if args.run else []
    if after is not None:
        only = ["--workflow", args.workflow] if args.workflow else []
        more = shlex.join(["wfq", "approvals", *only, "--cursor", str(after)])
        parts.append(f"{len(rows):,} of {total:,}, oldest first. For the next: {more}")
    return Reply({"approvals": rows, "total": total, "next": after}, "\n\n".join(parts))


def approve(args: Namespace) -> Reply:
    return _decide(args, approved=True)


def decline(args: Namespace) -> Reply:
    return _decide(args, approved=False)


def _decide(args: Namespace, approved: bool) -> Reply:
    output = None if args.output is None else read_input(args.output, "--output")
    answer = Answer(approved, this_user() if args.by is None else args.by, args.note, output)
    store = connect(args)
    run_id = runs.find(store, args.run)
    decider, short = approving.Decider(store, Bundles(store)), run_id[:8]
    if args.all:
        decided = decider.decide_all(run_id, args.step, answer)
        data: dict[str, object] = {"step": args.step, "decisions": decided}
    else:
        try:
            step, decision = decider.decide(run_id, args.step, answer)
        except Refused as refusal:
            if refusal.reason != "ambiguous":
                raise
            mend = f"`wfq approvals {short}` shows them, and --all decides them all."
            raise Refused("ambiguous", f"{refusal} {mend}") from None
        decided, data = {step: decision}, {"step": step, "decision": decision}
    done = f"{'Approved' if approved else 'Declined'} {some_of(list(decided))} of run {short}"
    idle = not members.living(store, "coordinator")
    return Reply(
        {"run_id": run_id, **data},
        f"{done}, as {next(iter(decided.values()))['by']}. `wfq wait {short}` follows the run.",
        aside="No coordinator is alive, so the run goes on once one is." * idle,
    )


def _together(rows: list[Approval]) -> list[str]:
    wholes = Counter((row["run_id"][:8], whole_of(row["step"])) for row in rows)
    return [
        f"For all {count:,} items of {whole} at once: wfq approve {short} {whole} --all"
        for (short, whole), count in wholes.items()
        if count > 1
    ]


def _check_known(store: Store, workflow: str) -> None:
    if workflow not in (known := deployments.known_workflows(store)):
        mend = suggest(workflow, known, "`wfq deployments` lists those that it has.")
        raise WfqError(f"The fleet at {store.address} has no workflow {workflow!r}. {mend}")


def _describe(row: Approval) -> str:
    short = row["run_id"][:8]
    within = f", a child of {row['parent_run_id'][:8]}" if row["parent_run_id"] else ""
    until = f" until {row['expires_at']}" if row["expires_at"] else ""
    lines = [row["prompt"].strip().replace("\r\n", "\n")]
    if row["input_withheld"]:
        lines += [f"Its input is {row['input_withheld']}. To see it: wfq approvals {short}"]
    else:
        lines += [f"Input: {pretty(row['input'])}"]
    if row["output_schema"] not in (HumanStep.model_fields["output"].default, True):
        lines += [f"--output must fit: {json.dumps(row['output_schema'], ensure_ascii=False)}"]
    step = f"-- {row['step']}" if row["step"].startswith("-") else row["step"]
    lines += [f"wfq {verb} {short} {step}" for verb in ("approve", "decline")]
    heading = f"{row['workflow']}: {row['step']} (run {short}{within}), since {row['since']}{until}"
    return "\n".join([heading, indent(visible("\n".join(lines)), "  ")])
