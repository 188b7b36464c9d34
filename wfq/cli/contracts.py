"""`wfq contracts`: how much the actions in use say about their input and output."""

from argparse import Namespace

from wfq.cli.output import Reply, table
from wfq.definition.actions import ActionPackage
from wfq.definition.home import Home
from wfq.definition.phrases import listed, plural
from wfq.definition.specificity import specificity
from wfq.definition.validate import validate_each
from wfq.model.errors import WfqError
from wfq.model.settings import Settings


def contracts(args: Namespace) -> Reply:
    home = Home(Settings.read(args.dir).home)
    config = home.config()
    paths = [home.find(args.workflow)] if args.workflow else map(home.path_of, home.names())
    users: dict[str, list[str]] = {}
    packages: dict[str, ActionPackage] = {}
    unread = []
    for verdict in validate_each(home, paths, config):
        if (draft := verdict.draft) is None:
            if args.workflow:
                raise WfqError("\n".join(map(str, verdict.issues)))
            unread.append(verdict.name)
            continue
        packages |= draft.actions
        for action, place in draft.action_uses.items():
            if draft.findings.readable(place):
                users.setdefault(action, []).append(verdict.name)

    sides = {action: _sides(packages.get(action)) for action in sorted(users)}
    vague = [action for action, both in sides.items() if both != ("specific", "specific")]
    actions = [
        {"name": action, "input": both[0], "output": both[1], "used_by": users[action]}
        for action, both in sides.items()
    ]
    rows = [(action, *both, listed(users[action])) for action, both in sides.items()]
    text = table(rows, ("ACTION", "INPUT", "OUTPUT", "USED BY")) if rows else "No action is in use."
    if vague:
        text += (
            f"\n{plural(len(vague), 'action')} without a specific contract: {listed(vague)}. "
            "Declare the fields under input and output in action.json."
        )
    aside = f"Left out as unreadable: {listed(unread)}. See `wfq validate`." if unread else ""
    return Reply({"actions": actions, "vague": vague, "unread": unread}, text, not vague, aside)


def _sides(package: ActionPackage | None) -> tuple[str, str]:
    if package is None or package.errors:
        return "unavailable", "unavailable"
    return specificity(package.manifest.input), specificity(package.manifest.output)
