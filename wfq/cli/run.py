"""`wfq run`: choose the version to run, start it, and follow it."""

import sys
from argparse import Namespace
from pathlib import Path

from wfq.cli.connection import open_store
from wfq.cli.follow import follow_to_end
from wfq.cli.output import Reply, say, table
from wfq.client.client import Run
from wfq.client.starting import Request, Started, Starter, checked_input, checked_key
from wfq.definition.bundling import build_bundle
from wfq.definition.home import Home
from wfq.definition.validate import validate
from wfq.ledger import deployments
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.local.address import find_fleet, require_fleet
from wfq.model import values
from wfq.model.bundle import Bundle
from wfq.model.errors import Refused, WfqError
from wfq.model.plan import Action, Plan
from wfq.model.settings import Settings
from wfq.model.values import Json


def run(args: Namespace) -> Reply:
    settings = Settings.read(args.dir)
    home = Home(settings.home)
    value = _read_input(args.input)
    request = Request(value, checked_key(args.occurrence), args.trigger, despite_pause=True)
    address = find_fleet(settings)

    if address and not address.follows_home:
        store = open_store(address)
        starter = Starter(store, Bundles(store))
        plan = _deployed_plan(store, starter, home, args.workflow)
        if args.dry_run:
            return _dry_run(plan, value)
        started = starter.start(plan.name, request)
    else:
        path, bundle = _from_file(home, args.workflow)
        plan = bundle.plan
        if args.dry_run:
            return _dry_run(plan, value)
        checked_input(plan, value)
        store = open_store(address or require_fleet(settings))
        if home.holds(path):
            deployments.deploy(store, [bundle])
        started = Starter(store, Bundles(store)).start_pinned(bundle, request)
    return _follow(store, plan, started, args.detach)


def _follow(store: Store, plan: Plan, started: Started, detach: bool) -> Reply:
    if started.duplicate:
        raise Refused(
            "duplicate-occurrence",
            f"The key {started.occurrence_key} has already started run {started.run_id} of "
            f"{plan.name}. See it with `wfq inspect {started.run_id[:8]}`, or use another key.",
            started.run_id,
        )
    live = Run(store, Bundles(store), started.run_id)
    return Reply(live.inspect(), live.id) if detach else follow_to_end(live)


def _from_file(home: Home, asked: str) -> tuple[Path, Bundle]:
    try:
        path, config = home.find(asked), home.config()
    except WfqError as error:
        raise Refused("invalid", str(error)) from None
    return path, build_bundle(validate(home, path, config), config)


def _deployed_plan(store: Store, starter: Starter, home: Home, asked: str) -> Plan:
    """The plan that the fleet has, with a word if the file here is something else."""
    try:
        path = home.find(asked)
    except WfqError:
        return starter.deployed_plan(asked)
    name, here = asked, None
    try:
        config = home.config()
        verdict = validate(home, path, config)
        name = verdict.name
        here = build_bundle(verdict, config).hash
    except WfqError:
        if deployments.deployed_bundle(store, name) is None:
            raise
    plan = starter.deployed_plan(name)
    if here != deployments.deployed_bundle(store, name):
        say(f"Running the deployed version of {name}, which differs from the files here.")
    return plan


def _read_input(given: str | None) -> Json:
    if given is None:
        return {}
    source, mend = "--input", """ Quote it for the shell, like --input '{"name": "Ada"}'."""
    text: bytes | str = given
    if given == "-":
        source, mend, text = "Standard input", "", sys.stdin.buffer.read(values.MAX_BYTES + 1)
    elif given.startswith("@"):
        source, mend = given[1:], ""
        try:
            with Path(source).expanduser().open("rb") as file:
                text = file.read(values.MAX_BYTES + 1)
        except OSError as error:
            raise Refused("input", f"Cannot read the input {source}: {error.strerror}.") from None
    elif given.endswith(".json"):
        mend = f" To read a file, write --input @{given}."
    if len(text) > values.MAX_BYTES:
        raise Refused("input", f"{source} is larger than 16 MB. Pass a file's path instead.")
    try:
        return values.parse(text)
    except values.NotJson as error:
        raise Refused("input", f"{source} is not JSON: {error}.{mend}") from None


def _dry_run(plan: Plan, value: Json) -> Reply:
    checked_input(plan, value)
    steps = {
        name: {
            "kind": step.work.kind,
            "runs": step.work.name if isinstance(step.work, Action) else step.work.argv[0],
            "needs": [*step.needs, *step.worker_needs],
        }
        for name, step in plan.steps.items()
    }
    rows = [(name, s["kind"], s["runs"], ", ".join(s["needs"])) for name, s in steps.items()]
    return Reply(
        {"workflow": plan.name, "dry_run": True, "steps": steps},
        table(rows, ("STEP", "KIND", "RUNS", "NEEDS")),
        aside=f"{plan.name} would run with this input. Nothing was started.",
    )
