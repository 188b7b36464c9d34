"""`wfq inventory`."""

import json
from argparse import Namespace
from collections.abc import Callable

import msgspec

from wfq.cli import inventory_text as text
from wfq.cli.adopt import adopt, forget
from wfq.cli.arguments import UsageError
from wfq.cli.connection import open_store
from wfq.cli.output import Reply
from wfq.definition.phrases import as_typed, choose, listed, nearest, plural
from wfq.inventory import snapshots
from wfq.inventory.baseline import renewed, write_baseline
from wfq.inventory.hosts.scanning import scan
from wfq.inventory.records import KINDS
from wfq.inventory.stocktaker import Stocktaker
from wfq.inventory.summary import Inventory
from wfq.ledger import host_jobs
from wfq.local.address import find_fleet
from wfq.model.errors import WfqError
from wfq.model.host_jobs import HostReport
from wfq.model.settings import Settings
from wfq.model.times import MINUTE

_FILTERED = ("summary", "attention", "list", "json")
_VERBS_OF_FLAGS = {
    "runtime": _FILTERED,
    "namespace": _FILTERED,
    "all": ("attention",),
    "fail_on": ("attention",),
    "limit": ("snapshot",),
    "name": ("adopt",),
}
_USUAL_DAYS = 30
_FRESH = 10 * MINUTE

_plain = msgspec.to_builtins


def inventory(args: Namespace) -> Reply:
    for flag, verbs in _VERBS_OF_FLAGS.items():
        if getattr(args, flag) and args.verb not in verbs:
            raise UsageError(f"--{flag.replace('_', '-')} goes with {listed(verbs, 'or')}.")
    if args.id is not None and args.verb not in ("show", "adopt", "forget"):
        raise UsageError(f"{args.verb} takes no id. `wfq inventory show {args.id}` shows one.")
    if args.no_scan and args.jobs_from:
        raise UsageError("Give only one of --jobs-from and --no-scan.")
    return _VERBS[args.verb](_Asked(args))


class _Asked:
    def __init__(self, args: Namespace) -> None:
        self.args, self.settings = args, Settings.read(args.dir)
        address = find_fleet(self.settings)
        self.store = open_store(address) if address else None
        self.taker = Stocktaker(self.store, self.settings, even_if_empty=True)

    def take(self) -> Inventory:
        found, args = self.taker.take(self.scanned()), self.args
        if args.namespace:
            found = found.within(lambda id: id.startswith(f"{args.namespace.strip('/')}/"))
        return found.of_runtime(args.runtime) if args.runtime else found

    def reply(self, found: Inventory, data: object, said: str, ok: bool = True) -> Reply:
        if said == text.EMPTY and (self.args.namespace or self.args.runtime):
            said = "No record matches. `wfq inventory list` has them all."
        notes = []
        if not found.has_fleet:
            machine = "" if self.args.no_scan or self.args.jobs_from else " and this machine"
            notes.append(f"No fleet is running, so this is from the home's files{machine}.")
        if not found.has_home:
            notes.append(f"There is no home at {as_typed(self.settings.home)}. --dir names one.")
        return Reply(_plain(data), said, ok, "\n".join(notes))

    def scanned(self) -> list[HostReport]:
        """A fleet that is elsewhere knows its hosts by their workers' reports."""
        if self.args.jobs_from:
            return [scan(self.args.jobs_from, system=False)]
        if self.args.no_scan or self.settings.redis_url:
            return []
        here, reported = scan(), host_jobs.every(self.store)
        # A worker may have been told to report other files than the machine's own.
        is_reported = any(r.host == here.host and r.at > here.at - _FRESH for r in reported)
        return [] if is_reported else [here]


def _summary(asked: _Asked) -> Reply:
    found = asked.take()
    data = {"at": found.at, "hosts": found.hosts, "summary": found.summary}
    return asked.reply(found, data, text.summary(found))


def _snapshot(asked: _Asked) -> Reply:
    if asked.store is None:
        days = [snapshots.snapshot_of(asked.take())]
        note = "No fleet is running, so this is today alone. `wfq up` records one each day."
    else:
        days, note = snapshots.series(asked.store)[-(asked.args.limit or _USUAL_DAYS) :], ""
    return Reply({"snapshots": _plain(days)}, text.snapshots(days), aside=note)


def _attention(asked: _Asked) -> Reply:
    also = {"-".join(each.lower().split()) for each in (asked.args.fail_on or "").split(",")} - {""}
    for kind in also.difference(KINDS):
        raise UsageError(f"--fail-on: {kind} is no kind of finding. {choose(kind, KINDS)}")
    found = asked.take().blocked_by(also)
    shown = [each for each in found.findings if asked.args.all or not each.acknowledged]
    blocking = found.summary.blocking
    data = {"findings": shown, "blocking": blocking, "acknowledged": found.summary.acknowledged}
    return asked.reply(found, data, text.attention(found, asked.args.all), not blocking)


def _list(asked: _Asked) -> Reply:
    found = asked.take()
    return asked.reply(found, {"records": found.records}, text.listing(found))


def _show(asked: _Asked) -> Reply:
    if (id := asked.args.id) is None:
        raise UsageError("Name a record. `wfq inventory list` gives their ids.")
    found = asked.take()
    if (record := found.record(id)) is None:
        ids = [each.id for each in found.records]
        near = nearest(id, ids) or next((each for each in ids if id in each), None)
        mend = f"Did you mean {near}?" if near else "`wfq inventory list` gives the ids."
        raise WfqError(f"The inventory has no {id}. {mend}")
    findings = found.findings_of(id)
    data = {"record": record, "findings": findings}
    return asked.reply(found, data, text.record(record, findings, found.at))


def _json(asked: _Asked) -> Reply:
    data = _plain(asked.take())
    return Reply(data, json.dumps({"ok": True, **data}, indent=2))


def _acknowledge(asked: _Asked) -> Reply:
    found, overlay, baseline = asked.take(), asked.taker.overlay, asked.taker.baseline
    if not asked.settings.home.is_dir():
        home = as_typed(asked.settings.home)
        raise WfqError(f"There is no home at {home} to keep the baseline. --dir names one.")
    if error := baseline.error or overlay.error:
        raise WfqError(error)
    entries = renewed(found, baseline.content, overlay.content.cards)
    write_baseline(baseline.path, entries)
    added, removed = sorted(entries - baseline.content), sorted(baseline.content - entries)
    said = (
        f"{as_typed(baseline.path)} has {plural(len(entries), 'finding')}: {len(added)} added, "
        f"{len(removed)} removed. Commit it."
    )
    if left := sum(f.blocks and f.kind not in ("missing", "orphan") for f in found.findings):
        said += f"\n`wfq inventory attention` still fails on {left} that cannot be acknowledged."
    changes = {"added": added, "removed": removed}
    data = {name: [each._asdict() for each in some] for name, some in changes.items()}
    return asked.reply(found, {"path": str(baseline.path), "entries": len(entries), **data}, said)


_VERBS: dict[str, Callable[[_Asked], Reply]] = {
    "summary": _summary,
    "snapshot": _snapshot,
    "attention": _attention,
    "list": _list,
    "show": _show,
    "json": _json,
    "acknowledge": _acknowledge,
    "adopt": lambda asked: adopt(asked.args, asked.store, asked.scanned()),
    "forget": lambda asked: forget(asked.args),
}
