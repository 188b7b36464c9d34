"""Queues of messages: what waits in them, and who could take it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from wfq.ledger.store import Store, pages
from wfq.model import request_ids
from wfq.model.messages import MAX_BODY_BYTES, MAX_ID_BYTES, Message, read_message

BATCH_BYTES = 4 << 20  # A batch ends with the message that takes it past this.
_PAGE = 200
_MOST_NEWS = 1000  # as many as the stream is sure to keep


class Listener(NamedTuple):
    workflow: str
    bundle: str
    ready: bool


@dataclass(frozen=True)
class Look:
    waiting: int
    due_in_ms: int | None  # until an undelivered batch is due
    due: str  # the id of one that is
    listeners: list[Listener]


class Entry(NamedTuple):
    id: str
    message: Message
    fault: str


class Depths(TypedDict):
    """`waiting` counts messages, and the last three count batches."""

    name: str
    workflows: list[str]
    waiting: int
    waited_ms: int  # by the oldest
    running: int
    retrying: int
    dead: int


def send(
    store: Store, queue: str, messages: Sequence[tuple[str, bool, bytes]]
) -> tuple[str, list[bool]]:
    """Each has an id, whether its sender chose it, and a body. Also gives which are new."""
    words = (word for name, chosen, body in messages for word in (name, int(chosen), body))
    verdict, *new = store.run("send_messages", queue, request_ids.receipt()[:12], *words)
    return verdict.decode(), list(map(bool, new))


def known(store: Store) -> list[str]:
    """Every queue that a deployed workflow has listened to, until it is purged."""
    return store.names("message-queues")


def look(store: Store, queue: str) -> Look:
    waiting, wait, due, found = store.run("look_at_queue", queue)
    listeners = [Listener(name.decode(), bundle.decode(), bool(on)) for name, bundle, on in found]
    return Look(waiting, None if wait < 0 else wait, due.decode(), listeners)


def oldest(store: Store, queue: str, most: int) -> list[Entry]:
    found = store.run("read_messages", queue, most, BATCH_BYTES, MAX_BODY_BYTES, MAX_ID_BYTES)
    return [Entry(entry.decode(), *read_message(entry.decode(), *rest)) for entry, *rest in found]


def latest_news(store: Store) -> bytes:
    found = store.call("XREVRANGE", store.key("queue-news"), "+", "-", "COUNT", 1)
    return bytes(found[0][0]) if found else b"0"


def await_news(
    store: Store, after: bytes, empty: Collection[str], block_ms: int
) -> tuple[bytes | None, set[str]]:
    """Wait for news, or for a message in one of the `empty` queues. Gives the queues to look at,
    after the place to go on from, which is None if news may have been missed."""
    news = store.key("queue-news")
    streams = {store.key("messages", queue).encode(): queue for queue in empty}
    block = ("BLOCK", block_ms) if block_ms > 0 else ()
    starts = (after, *[b"0"] * len(streams))
    woken = store.call("XREAD", "COUNT", 1, *block, "STREAMS", news, *streams, *starts) or ()
    queues = {streams[key] for key, _ in woken if key in streams}
    if len(queues) == len(woken):
        return after, queues
    rows = store.call("XRANGE", news, b"(" + after, "+", "COUNT", _MOST_NEWS)
    queues.update(fields[1].decode() for _, fields in rows)
    return rows[-1][0] if 0 < len(rows) < _MOST_NEWS else None, queues


def depths(store: Store) -> Iterator[Depths]:
    for page in pages(known(store), _PAGE):
        for name, row in zip(page, store.run("read_queue_depths", *page), strict=True):
            listeners, waiting, waited_ms, running, retrying, dead = row
            yield {
                "name": name,
                "workflows": sorted(workflow.decode() for workflow in listeners),
                "waiting": waiting,
                "waited_ms": waited_ms,
                "running": running,
                "retrying": retrying,
                "dead": dead,
            }


def purge(store: Store, queue: str) -> int:
    """Gives how many messages waited, in the stream or in batches that were to go again."""
    index, purged = store.key("undelivered", queue), 0
    while ids := store.call("ZRANGEBYSCORE", index, "(0", "+inf", "LIMIT", 0, _PAGE):
        purged += store.run("drop_batches", "waiting", *ids)
    return purged + int(store.run("purge_queue", queue))
