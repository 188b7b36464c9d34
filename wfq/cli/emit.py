"""`wfq emit`: start an event's workflows and wake its waits, on the fleet or else here."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, astuple, replace

from wfq.cli.connection import find_store
from wfq.cli.here import check_key_is_ours, run_here
from wfq.cli.inputs import read_input
from wfq.cli.output import Reply, say, table
from wfq.client import events, holding
from wfq.client.starting import Request
from wfq.definition import trigger_plans
from wfq.definition.format.steps import WaitStep
from wfq.definition.home import Home
from wfq.definition.phrases import suggest
from wfq.definition.validate import validate_home
from wfq.ledger import waits
from wfq.ledger.bundles import Bundles
from wfq.local.drafts import valid_draft
from wfq.local.in_process import emit_in_process
from wfq.model.emissions import Emission, Target, key_or_id
from wfq.model.errors import Refused
from wfq.model.runs import Origin
from wfq.model.settings import Settings
from wfq.model.values import Json

_MOST_SHOWN = 100


def emit(args: Namespace) -> Reply:
    settings, value, event = Settings.read(args.dir), read_input(args.input), args.event
    key, remarks = key_or_id(args.key, args.id), []
    if store := find_store(settings):
        emission = events.emit(store, Bundles(store), event, value, args.id, key)
        awaited = waits.is_awaited(store, event)
        started = (each.workflow for each in emission.targets if each.status == "started")
        if held := [name for name in started if holding.queue_of(store, name).holds]:
            remarks.append(f"Held, so the run waits: {', '.join(held)}. `wfq status` says by what.")
    else:
        emission, awaited = _emit_here(settings, event, value, args.id, key)
    if awaited and key is None:
        remarks.append(f"Steps wait for {event} by key, so it woke none. Give --key.")
    data = {"event": event, "event_id": emission.id, **asdict(emission)}
    del data["id"]
    text, aside = _account(emission, bool(store)), "\n".join(remarks)
    errors = [f"{each.workflow}: {each.error}" for each in emission.targets if each.error]
    errors += filter(None, [emission.error])
    if errors:
        return Reply(data | {"error": "\n".join(errors)}, text, aside=aside, ok=False)
    nobody = f"No {'deployed ' * bool(store)}workflow has an enabled trigger for {event}"
    if not (text or awaited or args.json):
        heard = events.heard(store) if store else _heard_here(Home(settings.home))
        text = f"{nobody}, or a step that waits for it. {suggest(event, heard)}".rstrip()
    return Reply(data, text, aside=aside)


def _account(emission: Emission, on_a_fleet: bool) -> str:
    rows = [*map(astuple, emission.targets), *map(astuple, emission.waits)]
    lines = [table(rows[:_MOST_SHOWN])]
    if rows[_MOST_SHOWN:]:
        lines.append(f"… and {len(rows) - _MOST_SHOWN:,} more, which --json lists.")
    if emission.kept_until and not emission.waits:
        kept = f"It is kept until {emission.kept_until}"
        if on_a_fleet:
            lines.append(f"No step waits for that key yet. {kept}.")
        else:
            lines.append(f"{kept}, for any run in this home that waits for that key.")
    return "\n".join(filter(None, lines))


def _emit_here(
    settings: Settings, event: str, value: Json, given_id: str | None, wait_key: str | None
) -> tuple[Emission, bool]:
    """And whether a workflow of the home can wait for it."""
    event_id, key = events.event_key(event, given_id)
    if wait_key is not None:
        check_key_is_ours(settings, "--key" if given_id is None else "--id")
    home = Home(settings.home)
    config, targets = home.config(), []
    verdicts = validate_home(home, config)
    drafts = filter(None, (verdict.draft for verdict in verdicts))
    awaited = any(step.event == event for each in drafts for _, step in each.steps_of(WaitStep))
    emission = Emission(event_id, [])
    if awaited and wait_key is not None:
        emission = emit_in_process(settings, config, event, value, event_id, wait_key)
    for verdict in verdicts:
        name = verdict.name
        if (draft := verdict.draft) is None:
            say(f"{name} cannot be read, so whether it waits for {event} is unknown.")
        elif not (heard := [each for each in trigger_plans.events(draft) if each.name == event]):
            continue
        elif not draft.top.enabled:
            targets.append(Target(name, "paused"))
        else:
            try:
                valid_draft(verdict)
                given = events.input_of(heard[0].into, value, Origin(name, "", key, "event"))
                report = run_here(settings, verdict, config, Request(given, key, "event")).data
                error = None if report["success"] else str(report["error"])
                targets.append(Target(name, "started", str(report["run_id"]), error))
                if report["status"] == "stopped":
                    break
            except Refused as refusal:
                targets.append(_refused(name, refusal))
    return replace(emission, targets=targets), awaited


def _heard_here(home: Home) -> Iterator[str]:
    for draft in filter(None, (verdict.draft for verdict in validate_home(home, home.config()))):
        yield from (trigger.name for trigger in trigger_plans.events(draft))
        yield from (step.event for _, step in draft.steps_of(WaitStep) if step.event)


def _refused(name: str, refusal: Refused) -> Target:
    if refusal.reason == "duplicate-occurrence":
        return Target(name, "duplicate", refusal.run_id)
    if refusal.reason == "paused":
        return Target(name, "paused")
    return Target(name, "refused", error=str(refusal))
