"""Logins to the pages.

A session stands for the secret that opened it, and holds that secret's hash. So it ends when the
token is revoked, and whoever reads Redis learns neither the token nor the cookie.
"""

import json
import secrets

from wfq.ledger.store import Store
from wfq.ledger.tokens import hash_of

LIFE_SECONDS = 30 * 24 * 3600
MOST_FOR_A_TOKEN = 1000  # or one that may only read could fill Redis


def begin(store: Store, secret: str) -> str:
    """Gives the cookie."""
    cookie, token = secrets.token_urlsafe(32), hash_of(secret)
    record = json.dumps({"opened_with": token})
    store.run("begin_session", hash_of(cookie), token, record, LIFE_SECONDS, MOST_FOR_A_TOKEN)
    return cookie


def opened_with(store: Store, cookie: str) -> str | None:
    stored = store.call("GET", _key(store, cookie))
    return json.loads(stored)["opened_with"] if stored else None


def end(store: Store, cookie: str) -> None:
    store.call("DEL", _key(store, cookie))


def _key(store: Store, cookie: str) -> str:
    return store.key("session", hash_of(cookie))
