"""`wfq step`."""

from argparse import Namespace

from wfq.cli.arguments import UsageError
from wfq.cli.editor import Editor
from wfq.cli.output import Reply
from wfq.definition.editing import steps
from wfq.model import values
from wfq.model.values import Json

_EXAMPLE = """like --fields '{"argv": ["cat"], "side_effects": ["none"]}'"""


def step(args: Namespace) -> Reply:
    edit, name, first, base = args.edit, args.workflow, args.step, args.base_hash
    joins = edit in ("connect", "disconnect")
    if joins != (args.to is not None):
        takes = "two steps, FROM and TO" if joins else "one step's id"
        raise UsageError(f"`wfq step {edit}` takes a workflow's name and {takes}.")
    fields = _fields(args)
    if edit in ("add", "set"):
        if not fields:
            raise UsageError(f"`wfq step {edit}` needs --kind, --fields or --needs, {_EXAMPLE}.")
        write = steps.add_step if edit == "add" else steps.set_step
        done = f"Added {first} to {name}." if edit == "add" else f"Changed {first} in {name}."
        return Editor(args).edit(lambda home: write(home, name, first, fields, base), done)
    if fields:
        raise UsageError("--kind, --fields and --needs go with `wfq step add` and `wfq step set`.")
    if joins:
        join = steps.connect if edit == "connect" else steps.disconnect
        done = f"{args.to} {'now' if edit == 'connect' else 'no longer'} needs {first}."
        return Editor(args).edit(lambda home: join(home, name, first, args.to, base), done)
    return Editor(args).edit(
        lambda home: steps.remove_step(home, name, first, base), f"Removed {first} from {name}."
    )


def _fields(args: Namespace) -> dict[str, Json]:
    try:
        given = {} if args.fields is None else values.parse(args.fields)
    except values.NotJson as error:
        raise UsageError(f"--fields is not JSON: {error}. Quote it, {_EXAMPLE}.") from None
    if not isinstance(given, dict):
        raise UsageError(f"--fields takes a JSON object, {_EXAMPLE}.")
    flags: dict[str, Json] = {} if args.kind is None else {"kind": args.kind}
    if args.needs is not None:
        flags["needs"] = [need.strip() for need in args.needs.split(",") if need.strip()] or None
    for key in flags:
        if given.get(key, flags[key]) != flags[key]:
            raise UsageError(f"--{key} and --fields disagree about {key}. Give it once.")
    return flags | given
