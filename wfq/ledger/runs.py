"""Runs as a reader sees them: finding one, waiting for its end, and what is stored of it."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from wfq.ledger import deployments, lines, records
from wfq.ledger.store import Command, Store
from wfq.model.errors import UnknownRun
from wfq.model.runs import Origin, Progress, StepState
from wfq.model.stored_runs import StoredRun
from wfq.model.times import MINUTE, format_duration, format_instant


@dataclass(frozen=True)
class LiveRun:
    id: str
    origin: Origin
    accepted_at: int
    start_at: int | None = None  # of a delayed run whose time is yet to come
    undoing: bool = False


def find(store: Store, prefix: str) -> str:
    """The id of the one run that starts with this prefix."""
    start = b"[" + prefix.strip().lower().encode(errors="replace")
    found = store.call("ZRANGEBYLEX", store.key("run-ids"), start, start + b"\xff", "LIMIT", 0, 2)
    if not found or start == b"[":
        listed = "`wfq runs` and `wfq runs --active` list them."
        raise UnknownRun(
            f"No run's id starts with {prefix!r}. {listed} {where_old_runs_are(store)}".strip()
        )
    if len(found) > 1:
        raise UnknownRun(f"More than one run's id starts with {prefix!r}. Give more of it.")
    return str(found[0].decode())


def with_key(store: Store, workflows: Sequence[str], key: str) -> list[str]:
    """The runs that have used this occurrence key, for as long as it is kept."""
    found = store.run("read_key_users", key.encode(errors="replace"), *workflows)
    return list(dict.fromkeys(run_id.decode() for run_id in found))


def await_end(store: Store, run_id: str, block_ms: int) -> bool:
    """Whether the run has ended, waiting up to `block_ms` for it to."""
    ended, stored = store.call_each(
        [("HEXISTS", store.key("ledger-ids"), run_id), ("ZSCORE", store.key("run-ids"), run_id)]
    )
    if ended:
        return True
    if stored is None:
        raise gone(store, run_id)
    return block_ms > 0 and bool(store.call(*_awaiting(store, run_id, block_ms / 1000)))


def gone(store: Store, run_id: str) -> UnknownRun:
    """The error for a run that Redis once had, such as the one that a used key names."""
    start = f"Redis at {store.address} no longer has run {run_id}"
    if not (pruning := where_old_runs_are(store)):
        return UnknownRun(f"{start}: it has lost data.")
    lost_at = int(store.call("HGET", store.key("ledger-state"), "lost_at") or 0)
    if lost_at > store.now() - deployments.setting(store, "retention.ledger"):
        pruning += (
            f" A run that was live at {format_instant(lost_at)} may be lost: see `wfq alerts`."
        )
    return UnknownRun(f"{start}. {pruning}")


def live_among(store: Store, run_ids: Sequence[str]) -> set[str]:
    """Those that Redis knows, and that have not ended."""
    stored = store.call("ZMSCORE", store.key("run-ids"), *run_ids)
    states = zip(run_ids, stored, lines.entries_of(store, run_ids), strict=True)
    return {run_id for run_id, known, ended in states if known and not ended}


def read(store: Store, run_id: str) -> StoredRun | None:
    """None once the run's values have been deleted."""
    stored = records.stored_run(store.call("HGETALL", store.key("run", run_id)))
    if stored is None:
        return None
    return StoredRun(records.decode_run(run_id, stored), records.decode_late_reports(stored))


def origin_of(store: Store, run_id: str) -> Origin | None:
    """None once the run's values have been deleted."""
    stored = store.call("HGET", store.key("run", run_id), "origin")
    return records.decode_origin(stored) if stored else None


def lineage(store: Store, run_id: str | None) -> Iterator[Origin]:
    """The origins of a run and of its ancestors, as far as Redis still has them."""
    while run_id and (origin := origin_of(store, run_id)):
        yield origin
        run_id = origin.parent_run


def outline(store: Store, run_id: str, seconds: float) -> tuple[Origin | None, Progress]:
    """After waiting that long for the signal of its end, which lasts for half a minute."""
    wait = [_awaiting(store, run_id, seconds)] if seconds else []
    read = ("HMGET", store.key("run", run_id), "origin", "progress")
    origin, progress = store.call_each([*wait, read])[-1]
    return origin and records.decode_origin(origin), records.decode_progress(progress)


def read_step(store: Store, run_id: str, instance: str) -> StepState | None:
    field = (records.STEP + instance).encode(errors="replace")
    stored = store.call("HGET", store.key("run", run_id), field)
    return records.decode_step(stored) if stored else None


def delete_values(store: Store, run_id: str) -> None:
    """Only for a run that has ended."""
    store.call(*_deletion(store, run_id))


def take_values(store: Store, run_id: str) -> bool:
    """Delete them, and say whether this caller was the first. It may be sent twice."""
    taker, token = store.key("taken", run_id), secrets.token_hex(16)
    claim = ("SET", taker, token, "NX", "PX", 10 * MINUTE)
    *_, first = store.call_each([claim, _deletion(store, run_id), ("GET", taker)])
    return bool(first == token.encode())


def _deletion(store: Store, run_id: str) -> Command:
    return "DEL", *(store.key(part, run_id) for part in ("run", "history", "log"))


def place_in_queue(store: Store, workflow: str, run_id: str) -> tuple[int, int | None] | None:
    """Its number in line and, while it is delayed, its time. None if it does not wait."""
    queued = store.key("queued", workflow)
    rank, joins = store.call_each([("ZRANK", queued, run_id), ("ZSCORE", queued, run_id)])
    if rank is None or joins is None:
        return None
    return int(rank) + 1, yet_to_come(joins, store.now())


def live(store: Store, workflows: Sequence[str], limit: int) -> tuple[list[LiveRun], list[LiveRun]]:
    """These workflows' runs that hold a slot or need none, and the first in each one's queue."""
    reads: list[Command] = [
        ("SUNION", store.key("active", name), store.key("children", name)) for name in workflows
    ]
    reads += [
        ("ZRANGE", store.key("queued", name), 0, limit - 1, "WITHSCORES") for name in workflows
    ]
    replies, now = store.call_each(reads, atomic=True), store.now()
    active = {run_id: None for group in replies[: len(workflows)] for run_id in group}
    queued = {
        run_id: yet_to_come(joins, now)
        for group in replies[len(workflows) :]
        for run_id, joins in zip(group[::2], group[1::2], strict=True)
    }
    return describe(store, active), describe(store, queued)


def where_old_runs_are(store: Store) -> str:
    """Empty until some run has left Redis."""
    if not store.call("HEXISTS", store.key("ledger-state"), "pruned"):
        return ""
    period = format_duration(deployments.setting(store, "retention.ledger"))
    return (
        f"A run leaves Redis {period} after its end, though its key may still be used. Its line "
        "stays in a coordinator's runs.jsonl, where `wfq inspect` on that machine finds it."
    )


def yet_to_come(score: bytes | int, now: int) -> int | None:
    """The time of a run with this score in a queue, if it is delayed still."""
    at = int(float(score)) // 1000
    return at if at > now else None


def describe(store: Store, starts: Mapping[bytes, int | None]) -> list[LiveRun]:
    names = ("origin", "accepted_at", "progress")
    replies = store.call_each(("HMGET", store.key("run", run.decode()), *names) for run in starts)
    return [
        LiveRun(
            *(run_id.decode(), records.decode_origin(origin), int(accepted_at), start_at),
            undoing=records.decode_progress(progress).undoing,
        )
        for (run_id, start_at), (origin, accepted_at, progress) in zip(
            starts.items(), replies, strict=True
        )
        if origin
    ]


def _awaiting(store: Store, run_id: str, seconds: float) -> Command:
    """Moving the signal of its end onto itself leaves it there for every other waiter."""
    signal = store.key("done", run_id)
    return "BLMOVE", signal, signal, "LEFT", "LEFT", seconds
