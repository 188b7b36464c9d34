"""`wfq scores`."""

from argparse import Namespace
from statistics import fmean

from wfq.cli.connection import connect
from wfq.cli.output import Reply, table
from wfq.client.scores import listing
from wfq.definition.phrases import plural


def scores(args: Namespace) -> Reply:
    rows = listing(connect(args), args.workflow, args.since or 0, args.limit)
    given = [row["score"] for row in rows if row["score"] is not None]
    mean = fmean(given) if given else None
    data: dict[str, object] = {"workflow": args.workflow, "scores": rows, "mean": mean}
    if not rows:
        return Reply(data, f"No run of {args.workflow} has been scored. `evaluate` asks for that.")
    shown = [
        (
            row["run_id"][:8],
            row["at"],
            "-" if row["score"] is None else f"{row['score']:.2f}",
            " ".join(str(row["reason"] or row["error"] or "").split())[:200],
        )
        for row in rows
    ]
    summary = f"\nThe mean of {plural(len(given), 'score')} is {mean:.2f}." if given else ""
    return Reply(data, table(shown, ("RUN", "AT", "SCORE", "WHY")) + summary)
