"""The Redis lists that plain Celery applications send `wfq.enqueue` to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypedDict

from wfq.ledger import admission
from wfq.ledger.admission import Call
from wfq.ledger.store import Store
from wfq.model import values
from wfq.model.times import format_instant

QUEUE = "intake"
# kombu has a list for each step of priority, of which 0 is the highest. The first separator is its
# default, and the second is the one that Celery's manual sets.
LISTS = (QUEUE, *(f"{QUEUE}{sep}{step}" for step in range(1, 10) for sep in ("\x06\x16", ":")))
LONGEST_ENTRY = 24 << 20  # the largest input, in base64
_WAITING = "intake-waiting"
_KEPT = "refused-tasks"
_MOST_PEEKED = 100


@dataclass(frozen=True)
class Entry:
    list: str
    digest: str
    text: bytes  # empty if it is too long

    @property
    def waits_for(self) -> str | None:
        kind, _, workflow = self.list.partition(":")
        return workflow if kind == _WAITING else None


class RefusalRow(TypedDict):
    at: str
    task_id: str | None
    workflow: str | None
    reason: str
    error: str


def next_entry(store: Store, lists: Sequence[str]) -> Entry | None:
    """It stays where it is."""
    found = store.run("read_intake", LONGEST_ENTRY, *lists)
    return Entry(found[0].decode(), found[1].decode(), found[2]) if found else None


def await_entry(store: Store, seconds: float) -> None:
    """Until the list without a priority has one. Moving it to where it is changes nothing."""
    store.call("BLMOVE", store.key(QUEUE), store.key(QUEUE), "RIGHT", "RIGHT", seconds)


def waiting_lists(store: Store) -> list[str]:
    return [f"{_WAITING}:{name}" for name in store.names(_WAITING)]


def admit(store: Store, entry: Entry, call: Call) -> str:
    options: dict[str, object] = {
        "id": call.run_id,
        "start_at": call.start_at or 0,
        "same_input": True,
        "fingerprint": values.fingerprint(call.given),
        "list": entry.list,
        "digest": entry.digest,
        "has_waited": entry.waits_for is not None,
    }
    request = admission.request(call.origin, call.input, options, call.slot_key)
    return str(store.run("admit_task", *request).decode())


def park(store: Store, entry: Entry, workflow: str) -> None:
    store.run("park_task", entry.list, entry.digest, workflow)


def refuse(
    store: Store, entry: Entry, task: str, workflow: str, reason: str, cause: str, *, keep: bool
) -> None:
    store.run("refuse_task", entry.list, entry.digest, task, workflow, reason, cause, int(keep))


def resend(store: Store, workflow: str) -> int:
    """Those that are kept now, and none that is refused again meanwhile. Gives their number."""
    sent = 0
    for last, _ in store.call("XREVRANGE", store.key(_KEPT, workflow), "+", "-", "COUNT", 1):
        while moved := store.run("resend_tasks", workflow, last):
            sent += moved
    return sent


def drop(store: Store, workflow: str) -> int:
    key = store.key(_KEPT, workflow)
    return int(store.call_each([("XLEN", key), ("UNLINK", key)])[0])


def unread(store: Store) -> int:
    kinds = store.call_each(("TYPE", store.key(name)) for name in LISTS)
    lists = [name for name, kind in zip(LISTS, kinds, strict=True) if kind == b"list"]
    return sum(store.call_each(("LLEN", store.key(name)) for name in lists))


def misdirected(store: Store) -> dict[str, int]:
    """Tasks for wfq in the lists that a producer's usual slips lead to, among each one's newest."""
    lists = [name for name in ("celery", QUEUE) if name != store.key(QUEUE)]
    counts = store.run("read_misdirected", _MOST_PEEKED, *lists)
    return {name: count for name, count in zip(lists, counts, strict=True) if count}


def waiting(store: Store) -> dict[str, int]:
    """How many tasks wait for each workflow."""
    names = store.names(_WAITING)
    lengths = store.call_each(("LLEN", store.key(_WAITING, name)) for name in names)
    return dict(zip(names, lengths, strict=True))


def refusals(store: Store, since: int = 0) -> Iterator[RefusalRow]:
    for at, row in store.newest_first("intake-refusals", since):
        yield {
            "at": format_instant(at),
            "task_id": row["task_id"] or None,
            "workflow": row["workflow"] or None,
            "reason": row["reason"],
            "error": row["cause"],
        }
