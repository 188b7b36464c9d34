"""`wfq token`. A new token alone goes to stdout, so that a shell can keep it."""

import re
from argparse import Namespace
from dataclasses import asdict

from wfq.cli.arguments import UsageError
from wfq.cli.connection import connect, open_store
from wfq.cli.output import Reply, table
from wfq.definition.phrases import choose, listed, suggest
from wfq.ledger import deployments, tokens
from wfq.local.address import require_fleet
from wfq.model.errors import WfqError
from wfq.model.settings import Settings
from wfq.model.times import format_instant
from wfq.model.tokens import LONGEST_NAME, SCOPES, Scope, Token

_NAME = re.compile(rf"[A-Za-z0-9][A-Za-z0-9._@-]{{0,{LONGEST_NAME - 1}}}")


def token(args: Namespace) -> Reply:
    if args.verb != "create" and (args.scope or args.namespace is not None):
        raise UsageError("--scope and --namespace go with `wfq token create`.")
    if args.verb == "list":
        if args.name:
            raise UsageError("`wfq token list` takes no name.")
        return _list(args)
    if not _NAME.fullmatch(args.name or ""):
        form = f"up to {LONGEST_NAME} letters, digits, dots, hyphens, _ and @"
        raise UsageError(f"Name the token, as in `wfq token {args.verb} shop`, with {form}.")
    return _create(args) if args.verb == "create" else _revoke(args)


def _create(args: Namespace) -> Reply:
    new = Token(args.name, _scopes(args.scope or ["enqueue"]), _namespace(args.namespace))
    address = require_fleet(Settings.read(args.dir))
    store = open_store(address)
    reached = list(filter(new.covers, deployments.deployed(store)))
    secret = tokens.create(store, new)
    lines = [f"The token {new.name} may {listed(new.scopes)}. It is shown only this once."]
    if new.namespace and not reached:
        lines.append(f"warning: No deployed workflow is under {new.namespace}/.")
    elif new.has("enqueue") and address.web_url:
        route = f"{address.web_url}/v1/workflows/{next(iter(reached), 'NAME')}/runs?wait=30s"
        curl = f"""curl -H "Authorization: Bearer $TOKEN" '{route}' -d '{{"input": {{}}}}'"""
        lines += [
            "With it in TOKEN, and the workflow's input in the {}, this starts a run:",
            f"  {curl}",
        ]
    about = {"name": new.name, "scopes": new.scopes, "namespace": new.namespace}
    return Reply({"token": secret, **about}, secret, aside="\n".join(lines))


def _scopes(given: list[str]) -> tuple[Scope, ...]:
    words = [word.strip() for text in given for word in text.split(",")]
    for word in words:
        if word not in SCOPES:
            raise UsageError(f"{word!r} is not a scope. {choose(word, SCOPES)}")
    return tuple(scope for scope in SCOPES if scope in words)


def _namespace(given: str | None) -> str | None:
    if given is None:
        return None
    from wfq.definition.format.fields import NAME_PATTERN  # Slow to import.

    if not re.fullmatch(NAME_PATTERN, namespace := given.strip().removesuffix("/")):
        mend = "Give the start of workflows' names, such as billing for billing/send-invoice."
        raise UsageError(f"{given!r} is not a namespace. {mend}")
    return namespace


def _list(args: Namespace) -> Reply:
    found = tokens.every(connect(args))
    data = [asdict(each) | {"created_at": format_instant(each.created_at)} for each in found]
    rows = [(t["name"], ",".join(t["scopes"]), t["namespace"], t["created_at"]) for t in data]
    text = table(rows, ("TOKEN", "SCOPES", "NAMESPACE", "CREATED"))
    return Reply({"tokens": data}, text if rows else "There is none. Try `wfq token create NAME`.")


def _revoke(args: Namespace) -> Reply:
    store = connect(args)
    if not tokens.revoke(store, args.name):
        names = (each.name for each in tokens.every(store))
        mend = suggest(args.name, names, "`wfq token list` shows their names.")
        raise WfqError(f"No token has that name. {mend}")  # It may be a token itself.
    return Reply({"name": args.name}, f"The token {args.name} is revoked.")
