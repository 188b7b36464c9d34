"""`wfq new`, `show`, `put`, `rename` and `remove`: definitions as whole files."""

import sys
from argparse import Namespace
from pathlib import Path

from wfq.cli.arguments import UsageError
from wfq.cli.editor import Editor, edit_reply, fleet_reply
from wfq.cli.output import Reply
from wfq.definition.editing import creating, renaming, whole
from wfq.definition.editing.commit import locked
from wfq.definition.editing.templates import DEFAULT
from wfq.definition.home import SUFFIX, Home
from wfq.definition.phrases import as_typed
from wfq.definition.source import MAX_BYTES, Unreadable
from wfq.model.bundle import content_hash
from wfq.model.errors import WfqError
from wfq.model.settings import Settings


def new(args: Namespace) -> Reply:
    template = args.template or (DEFAULT if args.after is None else "after-chain")
    if template == "after-chain" and args.after is None:
        raise UsageError("The after-chain template needs --after UPSTREAM.")
    if template != "after-chain" and args.after is not None:
        raise UsageError("--after goes with --template after-chain.")
    editor = Editor(args)
    root = editor.home.root
    if (
        root == Path("workflows").absolute()
        and not root.exists()
        and any(Path().glob(f"*{SUFFIX}"))
    ):
        raise WfqError(
            "This folder has workflows of its own, and a new one would go in ./workflows. "
            "Add --dir . to write it here, or create that folder first."
        )
    edit = editor.write(lambda home: creating.create(home, args.workflow, template, args.after))
    summary = f"Wrote {as_typed(edit.path)}."
    return edit_reply(edit, summary, editor.fleet.edited(edit.name), template=template)


def show(args: Namespace) -> Reply:
    home = Home(Settings.read(args.dir).home)
    path = home.find(args.workflow)
    try:
        content, text = home.read(path)
    except Unreadable as error:
        raise WfqError(str(error.issue(as_typed(path)))) from None
    name, digest = (home.place_of(path) or path.name).removesuffix(SUFFIX), content_hash(content)
    # With any byte-order mark, so that the text given back to `put` has the same hash.
    data = {"name": name, "path": str(path), "hash": digest, "text": content.decode()}
    return Reply(data, text.removesuffix("\n").removesuffix("\r"), aside=f"hash: {digest}")


def put(args: Namespace) -> Reply:
    if args.file == "-":
        content = sys.stdin.buffer.read(MAX_BYTES + 1)
    else:
        with Path(args.file).expanduser().open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    return Editor(args).edit(
        lambda home: whole.put(home, args.workflow, content, args.base_hash),
        f"Replaced the text of {args.workflow}.",
    )


def rename(args: Namespace) -> Reply:
    editor = Editor(args)
    with locked(editor.home):
        edit = renaming.rename(editor.home, args.old, args.new, args.base_hash)
        old = edit.former_name
        obstacles = [str(issue) for issue in edit.warnings if issue.code == "not-runnable"]
        if obstacles and editor.fleet.knows(old):
            cause = f"The fleet runs an earlier {old}, and could not take this one in its place."
            raise WfqError("\n".join([*obstacles, f"{cause} Nothing was renamed."]))
        editor.fleet.commit_rename(edit, old)
    effect = editor.fleet.renamed(old, edit.name, edit.repointed)
    more = {"from": old, "repointed": edit.repointed}
    return edit_reply(edit, f"Renamed {old} to {edit.name}.", effect, **more)


def remove(args: Namespace) -> Reply:
    editor, name = Editor(args), args.workflow
    if editor.is_only_deployed(name, args.base_hash):
        whole.require_unused(editor.home, name)
        return fleet_reply(name, f"{name} has no file here.", editor.fleet.removed(name))
    edit = editor.write(lambda home: whole.remove(home, name, args.base_hash))
    return edit_reply(edit, f"Deleted {as_typed(edit.path)}.", editor.fleet.removed(edit.name))
