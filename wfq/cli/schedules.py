"""`wfq schedules`: list them, or add, change, pause, resume or delete one on the fleet."""

from argparse import Namespace
from dataclasses import asdict

from wfq.cli import deploy_gate as gate
from wfq.cli.arguments import UsageError
from wfq.cli.connection import connect, find_store
from wfq.cli.edit_triggers import minutes_in
from wfq.cli.inputs import read_input
from wfq.cli.output import Reply, table
from wfq.client.schedules import changing
from wfq.client.schedules.checkout import undeployed
from wfq.client.schedules.errors import ScheduleRefused
from wfq.client.schedules.listing import Asked, Lister, Row
from wfq.client.schedules.publishing import Editor
from wfq.definition.editing.original import Data
from wfq.definition.home import Home
from wfq.definition.phrases import listed
from wfq.ledger.schedules import is_fleet_paused
from wfq.ledger.versions import this_author
from wfq.model.key_files import chosen_key
from wfq.model.settings import Settings

_FILTERS = ("workflow", "type", "state", "enabled", "limit", "cursor")
_FIELDS = ("cron", "tz", "every", "at", "fields")
_TAKES: dict[str | None, tuple[str, ...]] = {
    None: _FILTERS,
    "add": (*_FIELDS, "sign"),
    "set": (*_FIELDS, "sign"),
}
_TAKES |= {"pause": (), "resume": ("sign",), "delete": ("sign",)}
_OFF = {"file": "disabled", "pause": "paused", "workflow": "workflow paused"}
_WAITS = {"deploy": "not deployed", "clock": "no clock yet", "timezone": "no zone is set"}


def schedules(args: Namespace) -> Reply:
    for name in (*_FILTERS, *_FIELDS, "sign"):
        if vars(args)[name] is not None and name not in _TAKES[args.verb]:
            command = f"wfq schedules {args.verb or ''}".rstrip()
            raise UsageError(f"--{name} does not go with `{command}`.")
    if args.verb is None:
        return _list(args)
    if args.which is None:
        raise UsageError("Name a workflow." if args.verb == "add" else "Give a schedule's id.")
    try:
        return _edit(args)
    except ScheduleRefused as refusal:
        return Reply.failure(str(refusal), refused=refusal.code)


def _list(args: Namespace) -> Reply:
    settings = Settings.read(args.dir)
    store = find_store(settings)
    lister = Lister(store)
    deployed = lister.deployed(args.workflow)
    filed, broken = undeployed(store, Home(settings.home), deployed, args.workflow)
    enabled = args.enabled and args.enabled == "true"
    asked = Asked(args.workflow, enabled, args.type, args.state, args.limit or 50, args.cursor)
    page = lister.page([*deployed, *filed], asked)

    notes = [f"Not valid, so their files were not read: {listed(broken)}."] * bool(broken)
    if store is None:
        notes.append("No fleet is running, so none of these fires until `wfq up` or a deploy.")
    elif is_fleet_paused(store):
        notes.append("The whole fleet is paused, so none of these starts a run.")
    if page.next:
        notes.append(f"{page.total:,} in all. For more: --limit N, or --cursor '{page.next}'")
    text = _table(page.schedules) if page.schedules else "No schedules."
    return Reply(asdict(page), text, aside="\n".join(notes))


def _edit(args: Namespace) -> Reply:
    fields = _fields(args)
    if args.verb == "set" and not fields:
        raise UsageError("Give --cron, --tz, --every, --at or --fields.")
    if args.verb == "add" and args.cron is not None and "timezone" not in fields:
        raise UsageError("--cron needs --tz, as in --tz Europe/Paris or --tz UTC.")
    key = None if args.verb == "pause" else chosen_key(args.sign)
    editor = Editor(store := connect(args), Settings.read(args.dir), this_author(), key)
    with gate.uncertain_if_cut_off():
        if args.verb == "add":
            outcome = changing.add(editor, args.which, fields)
        elif args.verb == "delete":
            outcome = changing.delete(editor, args.which)
        else:
            enabled = None if args.verb == "set" else args.verb == "resume"
            outcome = changing.change(editor, args.which, fields, enabled)
    row, notes = Lister(store).row(outcome.schedule), outcome.notes
    if outcome.number:
        name = row["workflow"]
        where = "and is in its file" if editor.home.has(name) else "and `wfq pull` takes it home"
        notes = [*notes, f"It is deployed as change {outcome.number}, {where}."]
    if args.verb == "delete":
        text = f"Deleted {row['id']} of {row['workflow']}: {row['words']}."
    else:
        text = _table([row])
    data = {"schedule": row, "number": outcome.number, "notes": outcome.notes}
    return Reply(data, "\n".join([text, *notes]))


def _fields(args: Namespace) -> Data:
    more = read_input(args.fields, "--fields")
    if not isinstance(more, dict) or {"type", "enabled"} & more.keys():
        raise UsageError(
            "--fields takes a JSON object of a trigger's fields, but type and enabled."
        )
    minutes = None if args.every is None else minutes_in(args.every)
    given = {"cron": args.cron, "timezone": args.tz, "minutes": minutes, "at": args.at}
    return {name: value for name, value in given.items() if value is not None} | more


def _table(rows: list[Row]) -> str:
    def cells(row: Row) -> tuple[str, ...]:
        when = _OFF.get(row["disabled_by"]) or row["next"] or "never"
        state = f"pending: {_WAITS[row['pending_on']]}" if row["pending_on"] else "synced"
        return row["id"] or "-", row["workflow"], when, state, row["words"]

    return table(map(cells, rows), ("ID", "WORKFLOW", "NEXT", "STATE", "WHEN"))
