"""An incoming webhook, as `[webhooks.<name>]` of `wfq.toml` gives it."""

from dataclasses import dataclass
from typing import Literal

Scheme = Literal["standard", "github"]
Identity = Literal["id", "body"]


@dataclass(frozen=True)
class Webhook:
    scheme: Scheme = "standard"
    secret: tuple[str, ...] = ()  # each `env:NAME`; any one may have signed
    event: str = ""
    key: tuple[str, ...] = ()  # paths such as `payload.order.id`; the first with a key counts
    deduplicate: Identity = "id"
    per_minute: int = 6000  # signed deliveries, as each web process counts
