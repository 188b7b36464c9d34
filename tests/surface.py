"""The public names, read from the product. Each reader gives pairs of a subject and its names."""

import argparse
import dataclasses
import inspect
import json
import re
from pathlib import Path
from typing import get_args, get_type_hints

import wfq
from tests.by_hand import coordinate, join, perform_next
from tests.fleet import shell
from wfq.cli.parser import build_parser
from wfq.definition.json_schema import format_schema
from wfq.definition.maintenance import WINDOW_KEYS
from wfq.definition.manifests import ActionManifest, DeclaredError
from wfq.inventory import snapshots
from wfq.inventory.hosts.scanning import scan
from wfq.ledger import host_jobs
from wfq.model.config import Config
from wfq.model.emissions import Emission, Target, Woken
from wfq.model.errors import Refusal
from wfq.model.kinds.action import CAPABILITIES
from wfq.model.kinds.human import Decision
from wfq.model.messages import Sent
from wfq.model.settings import Settings
from wfq.model.usage import Usage
from wfq.monitor.metrics import FleetCollector
from wfq.steps.capabilities.offered import LlmReply, ShellResult
from wfq.steps.models.conversation import Tool, ToolResult

SOURCE = Path(wfq.__file__).parent

# Only wfq makes these, so their constructors are private.
MADE_BY_WFQ = {
    *("Run", "AsyncRun", "LocalRun", "Context", "Alert", "ModelRequest", "Question"),
    *("Refused", "RunFailed", "CapabilityError", "Store", "ParkingStore"),
}
UNEXPORTED = (Emission, Target, Woken, Sent, Decision, Usage, Tool, ToolResult)


def python():
    yield "python wfq", dir(wfq)
    for name in wfq.__all__:
        thing = getattr(wfq, name)
        if not inspect.isclass(thing):
            yield _call(name, thing)
            continue
        if name not in MADE_BY_WFQ and "__init__" in vars(thing):
            yield _call(name, thing)
        if issubclass(thing, Exception):
            yield f"python {name} is a", [base.__name__ for base in thing.__mro__[1:-2]]
        yield from _members(name, thing)
    for kind in (*UNEXPORTED, LlmReply, ShellResult):
        yield f"python given {kind.__name__}", list(kind.__annotations__)
    yield "python Refused.reason", get_args(Refusal)
    yield "python Alert.kind", get_args(get_type_hints(wfq.Alert)["kind"])
    for name, offered in vars(wfq.Context.for_test(CAPABILITIES).capabilities).items():
        name = f"Context.capabilities.{name}"
        yield from [_call(name, offered)] if callable(offered) else _members(name, type(offered))


def _members(name, kind):
    attributes = set()
    for owner in kind.__mro__:
        if owner.__module__.startswith("wfq."):
            attributes |= {*vars(owner), *inspect.get_annotations(owner)}
            attributes |= set(re.findall(r"self\.(\w+)(?::.*)? = ", inspect.getsource(owner)))
    protocols = ("__enter__", "__aenter__")
    public = sorted(each for each in attributes if each[0] != "_" or each in protocols)
    methods = [each for each in public if inspect.isroutine(getattr(kind, each, None))]
    if others := [each for each in public if each not in methods]:
        yield f"python {name}", others
    yield from (_call(f"{name}.{each}", getattr(kind, each)) for each in methods)


def _call(name, function):
    """Optional keywords are its names, so that only a new one of those is an addition."""
    signature, fixed, optional = inspect.signature(function), [], []
    for each in signature.parameters.values():
        each = each.replace(annotation=each.empty)
        if each.kind is each.KEYWORD_ONLY and each.default is not each.empty:
            optional.append(str(each))
        elif each.name != "self":
            fixed.append(each)
    waits = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    return f"python {name}{inspect.Signature(fixed)}{' async' * waits}", optional


def commands():
    parser, by_name = build_parser()
    yield "command", [flag for action in parser._actions for flag in action.option_strings]
    for name, command in by_name.items():
        usage, names = [name], []
        for action in command._actions:
            word = "/".join(action.option_strings) or action.dest.upper()
            if not action.option_strings:
                usage.append(word + (action.nargs or ""))
            elif action.required:
                usage.append(word)
            if action.choices:
                names += (f"{word}={choice}" for choice in action.choices)
            elif action.option_strings and action.default is not argparse.SUPPRESS:
                names.append(word + "=" * (action.nargs != 0))
        yield f"command {' '.join(usage)}", names


def replies(fleet, desk):
    """The fields that the commonest commands print about one small run."""
    triggers = [{"type": "event", "name": "e"}, {"type": "interval", "minutes": 5}]
    fleet.deploy("w", {"ID": shell()}, triggers=triggers, queue_size=1)
    # First, since a worker that is played by hand would not answer the preflight.
    yield "json deploy w --dry-run", _paths(desk.json("deploy", "w", "--dry-run"))
    join(fleet)
    emitted = desk.json("emit", "e")
    run = emitted["targets"][0]["run_id"]
    yield "json emit", _paths(emitted)
    yield "json runs --active", _paths(desk.json("runs", "--active"))
    perform_next(fleet, coordinate(fleet))
    (crontab := fleet.folder / "crontab").write_text("@daily job\n")
    report = scan([crontab], system=False)
    host_jobs.write(fleet.store, report)
    snapshots.record(fleet.store, Settings.read())
    given = {"RUN": run, "JOB": report.jobs[0].id, "HOST": report.host}
    for line in (
        *("help", "list", "validate w", "graph w", "next w", "show w", "action list"),
        *("inspect RUN", "logs RUN", "replay RUN", "runs", "run w --dry-run", "status"),
        *("deployments", "schedules", "timezone", "hold w", "holds"),
        *("release w", "token create t", "token list", "approvals", "alerts", "spend", "intake"),
        *(f"inventory {verb}" for verb in ("summary", "attention --runtime workflow", "list")),
        *(f"inventory {verb}" for verb in ("show w", "json", "snapshot", "acknowledge")),
        *("inventory adopt JOB", "inventory forget HOST"),
    ):
        paths = _paths(desk.json(*(given.get(word, word) for word in line.split())))
        users = re.compile(r"\.(input|output)\.|^actions\[\]\.\w+\.")  # schemas and values
        yield f"json {line}", [path for path in paths if not users.search(path)]


def _paths(value, at=""):
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [path for item in value for path in _paths(item, f"{at}[]")]
    if not isinstance(value, dict):
        return []
    fields = {f"{at}.{key}".lstrip("."): each for key, each in value.items()}
    return [*fields, *(path for key, each in fields.items() for path in _paths(each, key))]


def routes(app):
    document = app.openapi()

    def fields(schema, at):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        for choice in schema.get("anyOf", ()):
            yield from fields(choice, at)
        if "items" in schema:
            yield from fields(schema["items"], f"{at}[]")
        if isinstance(each := schema.get("additionalProperties"), dict):
            yield from fields(each, f"{at}.*")
        for name, each in schema.get("properties", {}).items():
            yield f"{at}.{name}"
            yield from fields(each, f"{at}.{name}")

    def body(part):
        return part.get("content", {}).get("application/json", {}).get("schema", {})

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"route {method.upper()} {path}"
            given = [each for each in operation.get("parameters", ()) if each["in"] != "path"]
            yield route, [f"{each['in']}.{each['name']}" for each in given]
            yield route, [f"scope={scope}" for scope in operation.get("x-scopes", ())]
            yield route, fields(body(operation.get("requestBody", {})), "body")
            for status, reply in operation["responses"].items():
                if status < "300":
                    yield route, [status, *fields(body(reply), "reply")]
    yield "route problems", fields({"$ref": "ProblemBody"}, "reply")


def metrics(store):
    for family in FleetCollector(store).scrape().metrics:
        name = family.name + "_total" * (family.type == "counter")
        yield f"metric {name}, a {family.type}", family._labelnames
    # Some are there only under certain settings of Redis.
    for name in re.findall(r'_gauge\("(\w+)"', (SOURCE / "monitor/metrics.py").read_text()):
        yield f"metric wfq_{name}, a gauge", ()


def variables():
    for path in SOURCE.rglob("*.py"):
        yield "variable", re.findall(r'"((?:WFQ|LIFEOS|WORKFLOWS)_[A-Z_]*[A-Z])"', path.read_text())


def files():
    for table, kind in get_type_hints(Config).items():
        named = get_args(kind)
        keys = [each.name for each in dataclasses.fields(named[1] if named else kind)]
        keys = WINDOW_KEYS if table == "maintenance" else keys
        yield f"wfq.toml [{table}{'.NAME' * bool(named)}]", keys
    schema = format_schema()
    for name, part in {"Workflow": schema, **schema["definitions"]}.items():
        if name != "Schema":
            yield f"definition {name}", part["properties"]
    yield "action.json", ActionManifest.written_keys()
    yield "action.json errors", DeclaredError.written_keys()
    for path in SOURCE.glob("builtin/actions/*/action.json"):
        manifest = json.loads(path.read_text())
        for side in ("input", "output"):
            names = manifest[side].get("properties", ())
            yield f"built-in {path.parent.name}", [f"{side}.{name}" for name in names]
