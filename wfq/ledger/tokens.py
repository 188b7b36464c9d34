"""Bearer tokens. Only their hashes are stored: 256 random bits need no slow hash."""

import hashlib
import json
import secrets
from dataclasses import asdict, replace

from wfq.ledger.store import Store, text_fields
from wfq.model.config import Ceilings
from wfq.model.errors import WfqError
from wfq.model.tokens import Token

_LIMITS = ("requests_per_minute", "failed_logins_per_minute", "waits_per_token")


def create(store: Store, token: Token) -> str:
    """Gives the secret, which cannot be had again."""
    secret = f"wfq_{secrets.token_urlsafe(32)}"
    record = json.dumps(asdict(replace(token, created_at=store.now())))
    if not store.run("create_token", token.name, hash_of(secret), record):
        raise WfqError(
            f"There is already a token named {token.name}. Choose another name, or end that one "
            f"with `wfq token revoke {token.name}`."
        )
    return secret


def revoke(store: Store, name: str) -> bool:
    """False if no token has this name."""
    if hashed := store.call("HGET", store.key("token-names"), name):
        store.run("revoke_token", name, hashed)
    return bool(hashed)


def every(store: Store) -> list[Token]:
    stored = text_fields(store.call("HGETALL", store.key("tokens")))
    return sorted(map(_decode, stored.values()), key=lambda token: token.name)


def find(store: Store, secret: str) -> tuple[Token | None, Ceilings]:
    """With the ceilings on callers, since every request needs both."""
    return find_by_hash(store, hash_of(secret))


def find_by_hash(store: Store, hashed: str) -> tuple[Token | None, Ceilings]:
    stored, given = store.call_each(
        [
            ("HGET", store.key("tokens"), hashed),
            ("HMGET", store.key("config"), *(f"ceilings.{name}" for name in _LIMITS)),
        ]
    )
    limits = {name: int(value) for name, value in zip(_LIMITS, given, strict=True) if value}
    return _decode(stored) if stored else None, Ceilings(**limits)


def _decode(stored: bytes | str) -> Token:
    fields = json.loads(stored)
    return Token(fields["name"], tuple(fields["scopes"]), fields["namespace"], fields["created_at"])


def hash_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
