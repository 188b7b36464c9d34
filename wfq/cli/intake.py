"""`wfq intake`: what has become of Celery producers' tasks that are not runs."""

from argparse import Namespace
from itertools import islice

from wfq.cli.arguments import UsageError
from wfq.cli.connection import connect
from wfq.cli.output import Reply, table
from wfq.definition.phrases import plural
from wfq.ledger import intake


def show_intake(args: Namespace) -> Reply:
    if args.resend is not None and args.drop is not None:
        raise UsageError("Give either --resend or --drop.")
    store = connect(args)
    if args.resend is not None:
        sent = intake.resend(store, args.resend)
        aside = "`wfq intake` lists any that is refused again." * bool(sent)
        return Reply({"resent": sent}, f"Sent {plural(sent, 'refused task')} again.", aside=aside)
    if args.drop is not None:
        dropped = intake.drop(store, args.drop)
        return Reply({"dropped": dropped}, f"Dropped {plural(dropped, 'refused task')}.")
    queue, unread, waiting = store.key(intake.QUEUE), intake.unread(store), intake.waiting(store)
    refused = list(islice(intake.refusals(store, args.since or 0), args.limit))
    parts = [f"The Celery queue {queue} has {plural(unread, 'unread task')}."]
    misdirected = intake.misdirected(store)
    parts += [
        f"The list {name} has at least {plural(count, 'wfq.enqueue task')}, and this fleet does "
        f'not read it. Have the producer send with queue="{queue}".'
        for name, count in misdirected.items()
    ]
    if waiting:
        parts.append(table(waiting.items(), ("WORKFLOW", "WAITING")))
    if refused:
        rows = ((r["at"], r["task_id"], r["workflow"], r["error"]) for r in refused)
        parts.append(table(rows, ("REFUSED", "TASK", "WORKFLOW", "CAUSE")))
    data = {"queue": queue, "unread": unread, "waiting": waiting, "refused": refused}
    return Reply({**data, "misdirected": misdirected}, "\n\n".join(parts))
