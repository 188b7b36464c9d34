"""Named limits: their rates' timers, and who holds and awaits them."""

from collections import Counter
from dataclasses import dataclass

from wfq.ledger import members
from wfq.ledger.store import Store, fields_of
from wfq.model.limits import Limit
from wfq.model.runs import AttemptId
from wfq.model.times import SECOND, format_rate

_IDLE_MS = 4 * SECOND  # within a connection's timeout
# Redis may end a blocking read a tenth of a second late, so the last of a wait is slept here.
_COARSE_MS = 120
_LONGEST_SLEEP_MS = 50


@dataclass(frozen=True)
class Line:
    """The attempts that cite the same limits and are bound for one queue."""

    limits: list[str]
    queue: str
    waiting: int  # and have not been called
    since: int | None  # when the one at the front was dispatched
    has_worker: bool


def in_force(store: Store) -> dict[str, Limit]:
    """As the scripts read them, which takes no reader of the whole configuration."""
    config = store.key("config")
    fields = [name.decode() for name in store.call("HKEYS", config) if name.startswith(b"limits.")]
    stored = dict(zip(fields, store.call("HMGET", config, *fields) if fields else (), strict=True))
    found = {}
    for name in sorted({field.split(".")[1] for field in fields}):
        most, gap = (stored.get(f"limits.{name}.{key}") for key in ("concurrency", "gap_us"))
        found[name] = Limit(most and int(most), gap and format_rate(int(gap) / 1e6))
    return found


def serve_rates(store: Store) -> float:
    """One pass, which waits for the next start or for news of one. Gives seconds to rest."""
    due_in: int | None = store.run("serve_rates")
    if due_in is not None and due_in <= _COARSE_MS:
        return min(due_in, _LONGEST_SLEEP_MS) / SECOND
    block_ms = _IDLE_MS if due_in is None else min(SECOND, due_in - _COARSE_MS + 1)
    store.call("BLPOP", store.key("limit-news"), block_ms / SECOND)
    return 0


def lines(store: Store) -> list[Line]:
    pending = fields_of(store.call("HGETALL", store.key("limit-lines")))
    if not pending:
        return []
    calls = store.call_each(("ZCARD", store.key("limit-calls", name)) for name in pending)
    fronts = store.call_each(("ZRANGE", store.key("limit-line", name), 0, 0) for name in pending)
    records = (store.key("attempt", b"".join(front).decode()) for front in fronts)
    times = store.call_each(("HGET", record, "dispatched_at") for record in records)
    workers, found = members.living(store, "worker"), []
    for (name, count), called, since in zip(pending.items(), calls, times, strict=True):
        names, _, queue = name.partition(" ")
        served = any(worker.takes(queue) for worker in workers)
        waiting = max(0, int(count) - called)
        found.append(Line(names.split(","), queue, waiting, since and int(since), served))
    return found


def awaiting_workers(store: Store) -> Counter[str]:
    """By queue, the attempts in lines that no live worker serves. No limit is to blame for them."""
    counts: Counter[str] = Counter()
    for line in lines(store):
        counts[line.queue] += 0 if line.has_worker else line.waiting
    return counts


def places_taken(store: Store, names: list[str], now: int) -> list[int]:
    held = store.call_each(("SCARD", store.key("limit-holders", name)) for name in names)
    cut = store.call_each(("ZCOUNT", store.key("limit-cut", name), now, "+inf") for name in names)
    return [sum(pair) for pair in zip(held, cut, strict=True)]


def holders(store: Store, name: str, most: int) -> list[AttemptId]:
    found = store.call("SRANDMEMBER", store.key("limit-holders", name), most)
    return [AttemptId.parse(each.decode()) for each in sorted(found)]
