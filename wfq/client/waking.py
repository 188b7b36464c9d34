"""What an event with a key does for the steps that wait for it."""

from wfq.ledger import troubles, waits
from wfq.ledger.store import Store
from wfq.model.emissions import TOO_LARGE_TO_KEEP
from wfq.model.kinds.wait import MOST_COPIED_BYTES
from wfq.model.requests import sendable
from wfq.model.values import dump

NOT_AWAITED = waits.Waking("kept", None, [])


def wake(
    store: Store,
    event: str,
    payload: object,
    event_id: str,
    key: str | None,
    namespace: str | None = None,
) -> waits.Waking:
    """Raises Refused."""
    if key is None or not waits.is_awaited(store, event, namespace):
        return NOT_AWAITED
    return waits.wake(store, event, key, event_id, dump(sendable(payload, event)), namespace)


def why_lost(store: Store, waking: waits.Waking) -> str | None:
    """Why the event has woken nothing and is not kept either, if that is so."""
    match "kept" if waking.waits else waking.verdict:
        case "large":
            return TOO_LARGE_TO_KEEP
        case "full":
            return f"No step waits for it yet, and it is not kept. {troubles.full(store.address)}"
        case "copies":
            return (
                "It woke nothing: a copy of its payload for each step that waits would come to "
                f"over {MOST_COPIED_BYTES // 1024**2} MB. Send a smaller one."
            )
    return None
