"""What is deployed: each workflow's bundle, limits and time triggers, and the configuration."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

from wfq.ledger import budgets, schedules, windows
from wfq.ledger.bundles import Bundles
from wfq.ledger.scripts import numeric_settings
from wfq.ledger.store import Store
from wfq.ledger.switching import Change, Version, switch
from wfq.ledger.versions import CONFIG, Provenance, histories, this_author
from wfq.model.beginnings import first_needs
from wfq.model.bundle import Bundle, content_hash
from wfq.model.config import Config
from wfq.model.errors import WfqError
from wfq.model.plan import Plan
from wfq.model.slot_keys import rule_of
from wfq.model.triggers import Source, identity_of

if TYPE_CHECKING:
    from pydantic import TypeAdapter

PARTITIONS = 16  # part of the stored format: live runs sit in their partition's inbox and timers


def partition_of(workflow: str) -> int:
    return zlib.crc32(workflow.encode()) % PARTITIONS


def deploy(
    store: Store,
    bundles: Sequence[Bundle],
    *,
    remove: Sequence[str] = (),
    config: Config | None = None,
    by: str | None = None,
) -> None:
    """Publish the bundles, remove the named workflows and set the configuration, all at once."""
    shelf, author = Bundles(store), this_author()
    provenance = replace(author, by=by or author.by)
    shelf.put(*bundles, afresh=True)
    wanted = [config_version(encode_config(config), provenance)] if config else []
    wanted += [Version(name, provenance=provenance) for name in remove]
    wanted += [workflow_version(bundle.plan, bundle.hash, provenance) for bundle in bundles]
    switch(store, Change("deploy" if bundles or config else "undeploy", wanted))


def deployed(store: Store) -> dict[str, str]:
    """Each deployed workflow's bundle."""
    names = known_workflows(store)
    bundles = store.call_each(("HGET", store.key("workflow", name), "bundle") for name in names)
    return {name: bundle.decode() for name, bundle in zip(names, bundles, strict=True) if bundle}


def kept_bundles(store: Store) -> set[str]:
    """The bundles that are deployed, or that a rollback can return to."""
    records = chain.from_iterable(histories(store).values())
    earlier = {record.digest for record in records if record.digest and record.name != CONFIG}
    return earlier | set(deployed(store).values())


def deployed_config(store: Store) -> Config:
    """Unverified. A worker asks its `Trust` instead."""
    return decode_config(deployed_config_text(store))


def deployed_config_text(store: Store) -> bytes | None:
    stored: bytes | None = store.call("HGET", store.key("config"), "json")
    return stored


def encode_config(config: Config) -> bytes:
    return json.dumps(asdict(config)).encode()


@cache
def _configs() -> "TypeAdapter[Config]":
    from pydantic import TypeAdapter  # Slow to import, and most commands never need it.

    return TypeAdapter(Config)


def decode_config(text: bytes | None) -> Config:
    try:
        return _configs().validate_json(text) if text else Config()
    except ValueError:
        raise WfqError(
            f"The deployed {CONFIG} cannot be read. Deploy it again with --all, or upgrade wfq."
        ) from None


def known_workflows(store: Store) -> list[str]:
    """Every workflow that may have runs, deployed or not."""
    return store.names("workflows")


def deployed_bundle(store: Store, workflow: str) -> str | None:
    bundle = store.call("HGET", store.key("workflow", workflow), "bundle")
    return bundle.decode() if bundle else None


def listeners(store: Store, source: Source, name: str) -> list[str]:
    """The deployed workflows with a trigger for this event, upstream workflow or queue."""
    return store.names("listeners", source, name)


def heard_events(store: Store) -> set[str]:
    """Those for which a deployed workflow has a trigger."""
    found = store.call_each(("SMEMBERS", store.key("sources", name)) for name in deployed(store))
    sources = (source.decode().partition(":") for each in found for source in each)
    return {name for source, _, name in sources if source == "event"}


def set_paused(store: Store, workflow: str | None, paused: bool) -> int:
    """None stands for the whole fleet. Gives how many fires its pause has counted."""
    return int(store.run("set_paused", workflow or "", int(paused)))


def enable(store: Store, workflow: str) -> None:
    """Overrule a deployed `enabled: false` until the next deployment."""
    key = store.key("workflow", workflow)
    if store.call("HGET", key, "enabled") == b"0":
        store.call("HSET", key, "enabled", 1, "expected_from", store.now())


def is_paused(store: Store, workflow: str) -> bool:
    """By its own name, whatever the whole fleet is."""
    enabled, flag = store.call("HMGET", store.key("workflow", workflow), "enabled", "paused")
    return enabled == b"0" or bool(flag)


def pauses(store: Store) -> tuple[bool, list[str]]:
    """Whether the whole fleet is paused, and which workflows are."""
    names = list(deployed(store))
    states = store.call_each(
        ("HMGET", store.key("workflow", n), "enabled", "paused") for n in names
    )
    paused = [n for n, (on, flag) in zip(names, states, strict=True) if on == b"0" or flag]
    return schedules.is_fleet_paused(store), paused


def setting(store: Store, name: str) -> int:
    """One number of the deployed configuration, such as `periods.on_time`."""
    return int(store.call("HGET", store.key("config"), name) or numeric_settings(Config())[name])


def limits(plan: Plan) -> dict[str, str | int]:
    """What admission reads of a workflow."""
    return {
        "partition": partition_of(plan.name),
        "enabled": "1" if plan.enabled else "0",
        "max_runs": plan.max_concurrent_runs,
        "key_rule": rule_of(plan),
        "queue_size": "" if plan.queue_size is None else plan.queue_size,
        "budget": budgets.stored(plan.budget_usd_month),
        "follows": json.dumps([f"{t.workflow}:{end}" for t in plan.links for end in t.ends]),
    }


def config_version(text: bytes, provenance: Provenance) -> Version:
    """The text is stored as it is, since signatures are of its bytes."""
    config = decode_config(text)
    content = {**numeric_settings(config), **windows.stored(config), "json": text.decode()}
    return Version(CONFIG, content_hash(text), content, provenance)


def workflow_version(plan: Plan, bundle: str, provenance: Provenance) -> Version:
    first_steps = [
        {"queue": queue} if wait is None else {"queue": queue, "max_wait": wait}
        for queue, wait in first_needs(plan)
    ]
    content = {
        "fields": {**limits(plan), "bundle": bundle, "first_steps": json.dumps(first_steps)},
        "queues": sorted({step.queue for step in plan.steps.values()}),
        "sources": [
            *(f"event:{trigger.name}" for trigger in plan.events),
            *(f"after:{trigger.workflow}" for trigger in plan.links),
            *(f"queue:{trigger.queue}" for trigger in plan.queues),
        ],
        "triggers": {
            f"{plan.name}:{identity_of(trigger)}": json.dumps(asdict(trigger))
            for trigger in plan.triggers
        },
        "schedules": schedules.entries_of(plan),
    }
    provenance = replace(provenance, definition_hash=plan.definition_hash)
    return Version(plan.name, bundle, content, provenance)
