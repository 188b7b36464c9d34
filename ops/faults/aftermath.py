"""Once the faults are over: wait for the fleet to come to rest, and read what it has to show."""

import contextlib
import json
import signal
import time
from collections.abc import Callable, Sequence

import psutil

from ops.faults import processes
from ops.faults.approvers import decide_all
from ops.faults.arrivals import CONSUMERS
from ops.faults.clients import input_for
from ops.faults.constructs import COUNTER, COUNTING
from ops.faults.evidence import Answer, Evidence
from ops.faults.rig import PATIENCE, Rig
from ops.faults.services import Service
from ops.faults.workloads import SECRET, WORKERS, probes
from wfq import Client, Refused
from wfq.client import dead_letters, replaying
from wfq.ledger import lines, notices, runs, triggers
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.steps.key_values import KEYS, Place, unpacked
from wfq.tasks.key_values import FleetKeyValues

# With no run under way, these keys are gone or have a time to live.
_LIVE = (
    *("attempt", "active", "queued", "timers", "unclaimed", "queue", "occurrence", "places"),
    *("children", "unfinished", "approvals", "links", "handover", "delivering", "undelivered"),
    *("behind", "series", "fires", "counted"),
    *("crowd", "limit-line", "limit-calls", "limit-holders", "waits", "waits-in"),
    *("key-holders", "key-lines", "key-entries", "key-heads", "unkeyed"),
)
_TALLIES = ("crowds", "limit-lines")  # each is one key
_DRAINED = ("inbox", "messages")
_KEPT_A_WHILE = ("run", "history", "log", "done", "seat", "idle")


def come_to_rest(rig: Rig, evidence: Evidence, patience: float) -> None:
    """Gives up on whatever has not happened after `patience` seconds with no progress."""
    store = rig.store

    def await_(condition: Callable[[], object]) -> None:
        ended = None
        while ended != (ended := store.call("XLEN", store.key("ledger"))):
            if processes.comes_true(condition, patience, 0.1):
                return

    def nothing_is_live() -> bool:
        with Client(rig.url, prefix=store.prefix) as client:
            decide_all(client, evidence)
        # A link or a message can become a run during one look, but that run must end to evade two.
        ended = store.call("XLEN", store.key("ledger"))
        if _live_keys(store, _LIVE) or _live_keys(store, _LIVE):
            return False
        return bool(ended == store.call("XLEN", store.key("ledger")))

    rig.await_services()
    with Client(rig.url, prefix=store.prefix) as client:
        for probe in probes(WORKERS):
            run = client.enqueue(probe.name, input_for("probe"), key="probe")
            evidence.answers.append(Answer(probe.name, "probe", run.id))
    await_(lambda: (triggers.next_due(store) or float("inf")) > evidence.load_ended * 1000)
    _dismiss(rig.having("clock"))
    await_(nothing_is_live)
    await_(lambda: all(_copied(store, each) for each in rig.having("coordinator")))
    await_(lambda: not _step_processes(rig))
    evidence.orphans += map(processes.describe, _step_processes(rig))
    _dismiss(rig.services)
    await_(lambda: not processes.marked(rig.journal.path))
    evidence.orphans += map(processes.describe, processes.marked(rig.journal.path))


def gather(rig: Rig, evidence: Evidence) -> None:
    store = rig.store
    evidence.lives = [life for service in rig.services for life in service.lives]
    evidence.journal = rig.journal.records()
    evidence.ledger = [dict(line) for line in lines.newest_first(store)][::-1]
    evidence.copies = {each.name: _copy_of(each) for each in rig.having("coordinator")}
    evidence.alerts = [dict(row) for row in notices.alerts(store)][::-1]
    evidence.skips = [dict(row) for row in notices.skips(store)][::-1]
    evidence.live_keys = _live_keys(store, _LIVE + _KEPT_A_WHILE)
    ended = [str(line["run_id"]) for line in evidence.ledger]
    histories = store.call_each(("LRANGE", store.key("history", run), 0, -1) for run in ended)
    for run, history in zip(ended, histories, strict=True):
        evidence.attempts[run] = [e for e in map(json.loads, history) if e["event"] == "attempt"]
    for run in (str(line["retry_of"]) for line in evidence.ledger if "retry_of" in line):
        if stored := runs.read(store, run):
            evidence.late[run] = {step: report.status for step, report in stored.late.items()}
    _gather_messages(store, evidence)
    _replay(store, evidence)
    _, [counter] = FleetKeyValues(store, COUNTING).read([Place(KEYS, COUNTER)])
    evidence.counter = unpacked(counter) or 0
    rig.kill_redis()
    written = (rig.folder / "redis").rglob("*.aof*")
    evidence.secret_in_redis = any(SECRET.encode() in path.read_bytes() for path in written)


def _replay(store: Store, evidence: Evidence) -> None:
    bundles = Bundles(store)
    for run in (line["run_id"] for line in evidence.ledger):
        with contextlib.suppress(Refused):
            evidence.replays[run] = replaying.rebuild(store, bundles, run).differences


def _gather_messages(store: Store, evidence: Evidence) -> None:
    fed = [line["run_id"] for line in evidence.ledger if line["trigger"] == "queue"]
    inputs = store.call_each(("HGET", store.key("run", run), "input") for run in fed)
    for run, given in zip(fed, inputs, strict=True):
        evidence.batches[run] = [message["id"] for message in json.loads(given)["messages"]]
    for queue in (consumer.name for consumer in CONSUMERS):
        for letter in dead_letters.page(store, queue, len(fed) + len(evidence.messages))[0]:
            messages = dead_letters.read(store, queue, letter["id"])[1] or []
            evidence.dead_letters.append({**letter, "messages": [each["id"] for each in messages]})


def _dismiss(services: Sequence[Service]) -> None:
    for service in services:
        service.dismiss()
    give_up = time.monotonic() + PATIENCE
    for service in services:
        if not processes.comes_true(service.has_ended, give_up - time.monotonic()):
            service.dismiss(signal.SIGKILL)
            processes.comes_true(service.has_ended, PATIENCE)


def _live_keys(store: Store, kinds: Sequence[str]) -> list[str]:
    patterns = [*(store.key(kind, "*") for kind in kinds), *map(store.key, _TALLIES)]
    keys = [key for pattern in patterns for key in store.call("KEYS", pattern)]
    lives = store.call_each(("PTTL", key) for key in keys)
    inboxes = [key for kind in _DRAINED for key in store.call("KEYS", store.key(kind, "*"))]
    lengths = store.call_each(("XLEN", inbox) for inbox in inboxes)
    return [
        *(key.decode() for key, life in zip(keys, lives, strict=True) if life == -1),
        *(inbox.decode() for inbox, length in zip(inboxes, lengths, strict=True) if length),
    ]


def _copy_of(coordinator: Service) -> list[str]:
    path = coordinator.folder / "runs.jsonl"
    return path.read_text().splitlines() if path.exists() else []


def _copied(store: Store, coordinator: Service) -> bool:
    return bool(len(_copy_of(coordinator)) >= store.call("XLEN", store.key("ledger")))


def _step_processes(rig: Rig) -> list[psutil.Process]:
    """Steps start shells and sleeps. An idle fleet has only Python."""
    found = []
    for process in processes.marked(rig.journal.path):
        with contextlib.suppress(psutil.Error):
            if process.cmdline()[:1] in (["sh"], ["sleep"]):
                found.append(process)
    return found
