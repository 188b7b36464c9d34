"""Batches of messages, from their delivery to their end as dead letters.

Each change names the `turn` at which the batch was read, and does nothing once that has passed.
"""

import json
import secrets
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from wfq.ledger import admission
from wfq.ledger.queues import Entry
from wfq.ledger.store import Store, text_fields
from wfq.model import values
from wfq.model.messages import Batch, Death, Message
from wfq.model.plan import Plan
from wfq.model.runs import Origin
from wfq.model.slot_keys import key_of
from wfq.model.values import Json

_NUMBERS = {field.name for field in fields(Batch) if field.type is int}
_MOST_MATCHES = 100


def new_id() -> str:
    return secrets.token_hex(8)


def read(store: Store, ids: Sequence[str]) -> list[Batch]:
    """Those that are still there."""
    found = store.call_each(("HGETALL", store.key("batch", each)) for each in ids)
    return [_decoded(each, text_fields(row)) for each, row in zip(ids, found, strict=True) if row]


def messages_of(store: Store, batch: Batch) -> list[Message]:
    """None, if the batch has gone since it was read."""
    return list(json.loads(store.call("GET", store.key("batch-messages", batch.id)) or b"[]"))


def deliver(
    store: Store,
    batch: Batch,
    entries: Sequence[Entry],
    plan: Plan,
    run: tuple[str, Origin, Json],
) -> str:
    """Gives admission's verdict on the run, or 'moved'. A new batch is made of `entries`."""
    run_id, origin, value = run
    stored = {
        "bundle": origin.bundle,
        "deliveries": batch.deliveries + 1,
        "tries": batch.tries + 1,
        "confidential": int(plan.confidential),
        "first_key": origin.first_key or origin.occurrence_key,
        "first_run": origin.first_run or run_id,
        "first_workflow": origin.first_workflow or origin.workflow,
    }
    options = {"id": run_id, "delivery": _change(batch, entries, stored)}
    request = admission.request(origin, value, dict(options), key_of(plan, value))
    return str(store.run("deliver_batch", *request, _text(entries)).decode())


def postpone(store: Store, batch: Batch, wait_ms: int) -> None:
    store.run("postpone_batch", batch.id, batch.turn, wait_ms)


def bury(store: Store, batch: Batch, entries: Sequence[Entry], plan: Plan, death: Death) -> None:
    """With no `first_key`, its next delivery has new idempotency keys."""
    stored = {
        "workflow": plan.name,
        "reason": death.reason,
        "detail": death.detail,
        "confidential": int(plan.confidential or batch.confidential),
        "first_key": batch.first_key,
    }
    alert = f"Batch {batch.id} of the queue {batch.queue} is a dead letter: {death.detail}."
    letter = {
        **_change(batch, entries, stored),
        "severity": plan.alert,
        "alert": alert,
        # It can never be delivered, so a mended message may have its id.
        "free_id": death.reason == "unreadable" and entries[0].message["id"],
    }
    store.run("bury_batch", json.dumps(letter), _text(entries))


def dead_letters(store: Store, queue: str, after: int, most: int) -> list[tuple[str, int]]:
    """The oldest letters' ids, each with a place from which a listing can go on."""
    start = f"({max(after, store.now() * 1000)}"
    index = store.key("dead-letters", queue)
    found = store.call("ZRANGEBYSCORE", index, start, "+inf", "WITHSCORES", "LIMIT", 0, most)
    return [(i.decode(), int(float(at))) for i, at in zip(found[::2], found[1::2], strict=True)]


def letters_starting(store: Store, queue: str, digits: str) -> list[str]:
    index, cursor, found = store.key("dead-letters", queue), b"0", set[bytes]()
    while True:
        cursor, page = store.call("ZSCAN", index, cursor, "MATCH", f"{digits}*", "COUNT", 1000)
        found.update(page[::2])
        if cursor == b"0" or len(found) > _MOST_MATCHES:
            return [each.decode() for each in found]


def last_place(store: Store, queue: str) -> int:
    found = store.call("ZRANGE", store.key("dead-letters", queue), -1, -1, "WITHSCORES")
    return int(float(found[1])) if found else 0


def resend(store: Store, letter: Batch, singly: Sequence[Message] = ()) -> bool:
    """False if it is no longer as it was read."""
    # Batches that are due at the same time go in the order of their ids.
    ids = sorted(new_id() for _ in singly)
    texts = (values.dump([message]) for message in singly)
    parts: list[str | bytes] = [word for part in zip(ids, texts, strict=True) for word in part]
    return bool(store.run("resend_letter", letter.id, letter.turn, new_id(), *parts))


def drop(store: Store, ids: Sequence[str]) -> None:
    store.run("drop_batches", "dead", *ids)


def _change(batch: Batch, entries: Sequence[Entry], stored: dict[str, Any]) -> dict[str, object]:
    return {
        "batch": batch.id,
        "queue": batch.queue,
        "turn": batch.turn,
        "entries": [entry.id for entry in entries],
        "fields": {**stored, "size": batch.size or len(entries)},
    }


def _text(entries: Sequence[Entry]) -> bytes:
    return values.dump([entry.message for entry in entries])


def _decoded(batch_id: str, stored: dict[str, str]) -> Batch:
    typed: dict[str, Any] = {k: int(v) if k in _NUMBERS else v for k, v in stored.items()}
    return Batch(batch_id, **typed)
