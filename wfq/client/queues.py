"""Sending messages to a queue, and seeing how deep the queues are."""

import uuid
from collections.abc import Sequence

from wfq.definition.phrases import suggest
from wfq.ledger import queues, troubles
from wfq.ledger.queues import Depths
from wfq.ledger.store import Store
from wfq.model import values
from wfq.model.errors import Refused
from wfq.model.messages import MAX_SENT, Sent, checked_id, encoded_body, is_queue_name


def send(store: Store, queue: str, body: object, id: str | None = None) -> Sent:
    """Raises Refused."""
    return send_many(store, queue, [(body, id)])[0]


def send_many(
    store: Store, queue: str, messages: Sequence[tuple[object, str | None]]
) -> list[Sent]:
    """Send bodies with their ids, in order, and all or none. Raises Refused."""
    if len(messages) > MAX_SENT:
        raise Refused("invalid", f"One call sends up to {MAX_SENT:,} messages. Make several.")
    checked = [_checked(body, given) for body, given in messages]
    if sum(len(body) for _, _, body in checked) > values.MAX_BYTES:
        raise Refused("invalid", "One call sends up to 16 MB of messages. Make several.")
    verdict, new = queues.send(store, _checked_name(queue), checked)
    if verdict == "unknown":
        raise _unknown(store, queue)
    if verdict == "full":
        raise troubles.full(store.address)
    if verdict == "long":
        raise Refused(
            "busy",
            f"The queue {queue} has no room under queue_messages in [ceilings] of wfq.toml. "
            "Try again later, or raise that.",
        )
    return [Sent(name, not is_new) for (name, _, _), is_new in zip(checked, new, strict=True)]


def listing(store: Store) -> list[Depths]:
    """The queues that have a listener, or anything in them."""
    found = queues.depths(store)
    return [row for row in found if any(value for key, value in row.items() if key != "name")]


def check_known(store: Store, queue: str) -> None:
    """Raises Refused."""
    if _checked_name(queue) not in queues.known(store):
        raise _unknown(store, queue)


def purge(store: Store, queue: str) -> int:
    """Delete the messages that wait, and give their number. Raises Refused."""
    check_known(store, queue)
    return queues.purge(store, queue)


def _checked(body: object, given: str | None) -> tuple[str, bool, bytes]:
    if given is not None:
        checked_id(given)
    try:
        return given or str(uuid.uuid4()), given is not None, encoded_body(body)
    except values.NotJson as error:
        raise Refused("input", f"A message's body cannot be sent: {error}.") from None


def _checked_name(queue: str) -> str:
    if not is_queue_name(queue):
        raise Refused("invalid", "A queue's name is up to 128 letters, digits and . _ - : /.")
    return queue


def _unknown(store: Store, queue: str) -> Refused:
    mend = suggest(queue, queues.known(store), "Deploy one that has a queue trigger for it.")
    return Refused("invalid", f"No deployed workflow has listened to the queue {queue}. {mend}")
