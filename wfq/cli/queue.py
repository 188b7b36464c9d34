"""`wfq queue`: queues of messages, and their dead letters."""

from argparse import Namespace
from dataclasses import asdict

from wfq.cli.arguments import UsageError
from wfq.cli.connection import connect
from wfq.cli.inputs import read_input
from wfq.cli.output import Reply, elapsed, pretty, table
from wfq.client import dead_letters, queues
from wfq.definition.phrases import plural
from wfq.ledger import deployments
from wfq.ledger.queues import Depths

_TAKEN = {
    "list": (),
    "send": ("queue", "body", "id"),
    "dead": ("queue", "letter"),
    "resend": ("queue", "letter", "all", "singly"),
    "drop": ("queue", "letter", "all"),
    "purge": ("queue", "confirm"),
}


def queue(args: Namespace) -> Reply:
    verb = args.verb or "list"
    for name in {name for names in _TAKEN.values() for name in names} - set(_TAKEN[verb]):
        if getattr(args, name) not in (None, False):
            word = name.upper() if name in ("queue", "letter") else f"--{name}"
            mend = " A message goes after --body." * (verb == "send" and name == "letter")
            raise UsageError(f"`wfq queue {verb}` takes no {word}.{mend}")
    if verb != "list" and args.queue is None:
        raise UsageError(f"Name the queue: `wfq queue {verb} QUEUE`.")
    if verb in ("resend", "drop") and (args.letter is not None) == args.all:
        raise UsageError(f"Give `wfq queue {verb}` either a dead letter's id or --all.")
    verbs = {"send": _send, "dead": _dead, "resend": _resend, "drop": _drop, "purge": _purge}
    return verbs.get(verb, _list)(args)


def _list(args: Namespace) -> Reply:
    found = queues.listing(connect(args))
    return Reply({"queues": found}, describe(found) or "No deployed workflow has a queue trigger.")


def describe(found: list[Depths]) -> str:
    rows = [
        (
            *(each["name"], each["waiting"], elapsed(each["waited_ms"] or None)),
            *(each["running"], each["retrying"], each["dead"]),
            ", ".join(each["workflows"]) or "none listens",
        )
        for each in found
    ]
    heading = ("MESSAGE QUEUE", "WAITING", "FOR", "RUNNING", "RETRYING", "DEAD", "WORKFLOWS")
    return table(rows, heading) if rows else ""


def _send(args: Namespace) -> Reply:
    if args.body is None:
        raise UsageError("""Give the message, like --body '{"order": 7}'.""")
    body, store = read_input(args.body, "--body"), connect(args)
    sent = queues.send(store, args.queue, body, args.id)
    text = f"{args.queue} has already had {sent.id}." if sent.duplicate else f"Sent {sent.id}."
    heard = deployments.listeners(store, "queue", args.queue)
    aside = "" if heard else f"No workflow listens to {args.queue} now, so its messages wait."
    return Reply({"queue": args.queue, **asdict(sent)}, text, aside=aside)


def _dead(args: Namespace) -> Reply:
    store = connect(args)
    if args.letter is not None:
        letter_id = dead_letters.full_id(store, args.queue, args.letter)
        letter, messages = dead_letters.read(store, args.queue, letter_id)
        facts = table((name, fact) for name, fact in letter.items() if fact is not None)
        shown = "Its messages are confidential." if messages is None else pretty(messages)
        return Reply({**letter, "messages": messages}, f"{facts}\n\n{shown}")
    letters, more = dead_letters.page(store, args.queue, args.limit)
    rows = (
        (
            each["id"],
            each["at"],
            each["size"],
            (each["run_id"] or "")[:8],
            each["reason"],
            each["detail"],
        )
        for each in letters
    )
    text = table(rows, ("LETTER", "AT", "MESSAGES", "RUN", "REASON", "DETAIL"))
    aside = "These are the oldest. --limit shows more." if more else ""
    none = f"{args.queue} has no dead letters."
    return Reply({"dead_letters": letters}, text if letters else none, aside=aside)


def _resend(args: Namespace) -> Reply:
    store = connect(args)
    if args.all:
        sent, left = dead_letters.resend_all(store, args.queue, singly=args.singly)
    else:
        sent, left = [dead_letters.full_id(store, args.queue, args.letter)], []
        dead_letters.resend(store, args.queue, sent[0], singly=args.singly)
    text = f"Sent {plural(len(sent), 'dead letter')} again."
    if left:
        text += f" Left {len(left)}: an unsafe one is sent only by its id, an unreadable one never."
    return Reply({"resent": sent, "left": left}, text)


def _drop(args: Namespace) -> Reply:
    store = connect(args)
    if args.all:
        dropped = dead_letters.drop_all(store, args.queue)
    else:
        dropped = [dead_letters.full_id(store, args.queue, args.letter)]
        dead_letters.drop(store, args.queue, dropped[0])
    return Reply({"dropped": dropped}, f"Dropped {plural(len(dropped), 'dead letter')}.")


def _purge(args: Namespace) -> Reply:
    if args.confirm != args.queue:
        raise UsageError(f"This deletes every message that waits. Add --confirm {args.queue}.")
    purged = queues.purge(connect(args), args.queue)
    return Reply({"purged": purged}, f"Deleted {plural(purged, 'message')}.")
