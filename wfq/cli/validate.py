"""`wfq validate`: every issue in a definition, or in the whole home."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from wfq.cli.output import Reply
from wfq.definition import family
from wfq.definition.connections.listing import connections_of
from wfq.definition.home import Home
from wfq.definition.issues import Issue
from wfq.definition.phrases import plural
from wfq.definition.validate import Verdict, validate, validate_home
from wfq.model.errors import WfqError
from wfq.model.settings import Settings


def check(args: Namespace) -> Reply:
    if args.workflow is not None:
        return verdict_reply(_with_broken_children(verdict_of(args)))
    home = Home(Settings.read(args.dir).home)
    verdicts, strays = validate_home(home, home.config()), home.strays()
    if not verdicts:
        empty = f"{home.root} has no workflows. `wfq new NAME` writes one, and --dir names a home."
        raise WfqError("\n".join([*strays, empty]))
    replies = list(map(verdict_reply, verdicts))
    broken = sum(not reply.ok for reply in replies)
    total = plural(len(verdicts), "workflow")
    summary = f"Of {total}, {broken} invalid." if broken else f"{total}, all valid."
    lines = [reply.text for reply in replies if not reply.ok or reply.data["warnings"]]
    data = {"valid": not broken, "workflows": [reply.data for reply in replies], "ignored": strays}
    return Reply(data, "\n".join([*lines, *strays, summary]), not broken)


def _with_broken_children(verdict: Verdict) -> Verdict:
    """A child's issues are its own, but they stop its callers too."""
    below = family.descendants(verdict.draft).values() if verdict.draft else ()
    issues = [issue for child in below for issue in child.issues]
    return replace(verdict, unrunnable=[*verdict.unrunnable, *issues])


def issue_rows(issues: Iterable[Issue]) -> list[dict[str, object]]:
    names = ("path", "code", "message", "file", "line", "column")
    return [{name: getattr(issue, name) for name in names} for issue in issues]


def verdict_of(args: Namespace) -> Verdict:
    home = Home(Settings.read(args.dir).home)
    return validate(home, home.find(args.workflow), home.config())


def verdict_reply(verdict: Verdict) -> Reply:
    warnings = [*verdict.warnings, *(verdict.unrunnable if verdict.valid else ())]
    if not verdict.valid:
        summary = f"{verdict.name} has {plural(len(verdict.issues), 'issue')}."
    elif verdict.unrunnable:
        summary = f"{verdict.name} is valid, but cannot run as it stands."
    else:
        summary = f"{verdict.name} is valid."
    classes = Counter(c.verdict for c in (connections_of(verdict.draft) if verdict.draft else ()))
    data = {
        "valid": verdict.valid,
        "name": verdict.name,
        "path": str(verdict.path),
        "errors": [f"{i.file}:{i.line}:{i.column}: {i.message}" for i in verdict.issues],
        "issues": issue_rows(verdict.issues),
        "warnings": issue_rows(warnings),
        "connections": {name: classes[name] for name in ("checked", "runtime", "mismatch")},
    }
    lines = [*map(str, verdict.issues), *(f"warning: {issue}" for issue in warnings), summary]
    return Reply(data, "\n".join(lines), verdict.valid)
