"""A webhook's event. Its sender can be told to try again, so unlike others it is never dropped."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial

from wfq.client import waking
from wfq.client.events import Taking, event_key, offer
from wfq.ledger import admission, deployments, waits
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.errors import Refused
from wfq.model.kinds.wait import key_text
from wfq.model.references import MissingPath, follow
from wfq.model.values import Json
from wfq.model.webhooks import Webhook


@dataclass(frozen=True)
class Handover:
    takings: list[Taking]
    woke: waits.Waking = waking.NOT_AWAITED
    lacks_key: bool = False  # and steps can wait for the event


def deployed_webhooks(store: Store) -> dict[str, Webhook]:
    return _webhooks(deployments.deployed_config_text(store))


def hand_over(
    store: Store, bundles: Bundles, hook: Webhook, event: str, event_id: str, payload: Json
) -> Handover:
    occurrence_key, key = event_key(event, event_id)[1], _key_in(payload, hook)
    store.check_format()
    woke = waking.wake(store, event, payload, event_id, key)
    names = deployments.listeners(store, "event", event)
    takings = offer(
        *(store, bundles, names, event, payload, occurrence_key),
        partial(admission.admit_delivery, store),
    )
    return Handover(takings, woke, key is None and waits.is_awaited(store, event))


def _key_in(payload: Json, hook: Webhook) -> str | None:
    for path in hook.key:
        with suppress(MissingPath, Refused):
            return key_text(follow(payload, path.split("."), 1))
    return None


@lru_cache(maxsize=4)
def _webhooks(config: bytes | None) -> dict[str, Webhook]:
    return deployments.decode_config(config).webhooks
