"""`wfq memory get`, `set` and `forget`."""

import json
from argparse import Namespace
from contextlib import suppress

from wfq.cli.arguments import UsageError
from wfq.cli.connection import find_store
from wfq.cli.inputs import read_input
from wfq.cli.output import Reply, pretty, table
from wfq.definition.home import Home
from wfq.definition.phrases import quoted, suggest
from wfq.ledger import deployments
from wfq.local.file_key_values import FileKeyValues
from wfq.model.errors import Refused
from wfq.model.settings import Settings
from wfq.model.values import Json, dump
from wfq.steps.action_errors import CapabilityError
from wfq.steps.key_values import (
    KEYS,
    MAX_KEYS,
    WATERMARKS,
    KeyValues,
    Place,
    Write,
    is_scope,
    packed,
    unpacked,
)
from wfq.steps.memory import sync
from wfq.steps.memory.changes import name_of
from wfq.tasks.key_values import FleetKeyValues

_LISTED = 100
_PAGE = 200
_IN_PROCESS = "No fleet is running, so this is the memory of in-process runs."


def memory(args: Namespace) -> Reply:
    if (args.verb == "set") != (args.value is not None):
        raise UsageError("--value goes with `wfq memory set`, which needs it.")
    if args.verb == "set" and (args.key is None) == (args.scope is None):
        raise UsageError("Give `set` a key, or else --scope for that scope's watermark.")
    if args.all != (args.verb == "forget" and args.key is None):
        raise UsageError("`wfq memory forget` takes a key or --all, and no other verb takes --all.")
    named = "key" if args.scope is None else "scope"
    setattr(args, named, _as_list(getattr(args, named)))
    try:
        store, aside = _store(Settings.read(args.dir), args.workflow)
        reply = {"get": _get, "set": _set, "forget": _forget}[args.verb](store, args)
    except CapabilityError as error:
        raise Refused("invalid", f"{args.workflow}: {error}.") from None
    return reply._replace(aside=aside)


def _as_list(typed: str | None) -> Json:
    """A list is one name however it is spaced, and whether or not its integers are quoted."""
    with suppress(ValueError, RecursionError):
        parts = json.loads(typed or "")
        if parts and isinstance(parts, list) and all(type(part) in (str, int) for part in parts):
            return parts
    return typed


def _store(settings: Settings, name: str) -> tuple[KeyValues, str]:
    known, aside = [*Home(settings.home).names()], _IN_PROCESS
    store: KeyValues = FileKeyValues(settings.state_dir, name)
    if fleet := find_store(settings):
        store, aside = FleetKeyValues(fleet, name), ""
        known += deployments.known_workflows(fleet)
    if name not in known and not store.sizes():
        cause = f"There is no workflow {quoted(name)}, nor memory of one."
        raise Refused("invalid", f"{cause} {suggest(name, known)}".rstrip())
    return store, aside


def _place(args: Namespace) -> Place:
    if args.scope is None:
        return Place(KEYS, name_of(args.key, "a key"))
    named = {"scope": args.scope, "id": args.key}
    return sync.watermark_of(named) if args.key is None else sync.place_of(named)


def _get(store: KeyValues, args: Namespace) -> Reply:
    if args.key is None and args.scope is None:
        return _overview(store)
    _, [held] = store.read([_place(args)])
    is_record = args.scope is not None and args.key is not None
    value = sync.record_in(held).shown() if held and is_record else unpacked(held)
    text = pretty(value) if held else "Nothing is kept there."
    return Reply({"found": bool(held), "value": value}, text, bool(held))


def _overview(store: KeyValues) -> Reply:
    sizes = store.sizes()
    keys = {key: unpacked(data) for key, data in sorted(store.entries(KEYS, _LISTED))}
    # A scope whose records have all gone still has its watermark.
    marks = {key: unpacked(data) for key, data in store.entries(WATERMARKS, MAX_KEYS)}
    scopes = [
        {"scope": json.loads(name), "records": sizes.get(name, 0), "watermark": marks.get(name)}
        for name in sorted({*filter(is_scope, sizes), *marks})
    ]
    key_rows = [(key, _brief(value)) for key, value in keys.items()]
    scope_rows = [(s["scope"], f"{s['records']:,}", _brief(s["watermark"])) for s in scopes]
    more = sizes.get(KEYS, 0) - len(keys)
    parts = (
        keys and table(key_rows, ("KEY", "VALUE")) + f"\nand {more:,} more" * (more > 0),
        scopes and table(scope_rows, ("SCOPE", "RECORDS", "WATERMARK")),
    )
    text = "\n\n".join(part for part in parts if part) or "It remembers nothing."
    return Reply({"key_count": sizes.get(KEYS, 0), "keys": keys, "scopes": scopes}, text)


def _brief(value: Json) -> str:
    text = dump(value).decode()
    return text if len(text) <= 60 else text[:59] + "…"


def _set(store: KeyValues, args: Namespace) -> Reply:
    value = read_input(args.value, "--value")
    if args.scope is not None and type(value) not in (str, int, float):
        raise Refused("input", "A watermark is a number or text.")
    store.write([Write(_place(args), packed(value))])
    return Reply({"value": value}, f"Set to {_brief(value)}.")


def _forget(store: KeyValues, args: Namespace) -> Reply:
    count = 0
    if args.key is not None or args.scope is not None:
        count += bool(store.read([place := _place(args)])[1][0])
        store.write([Write(place, None)])
    if args.all:
        for name in store.sizes() if args.scope is None else [sync.table_of(vars(args))]:
            while page := store.entries(name, _PAGE):
                store.write([Write(Place(name, key), None) for key, _ in page])
                count += len(page)
    text = f"Forgot {count:,} {'entry' if count == 1 else 'entries'}."
    return Reply({"forgotten": count}, text if count else "Nothing was kept there.")
