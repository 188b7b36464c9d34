"""What the routes share: the fleet, and where this server runs."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request

from wfq.client.starting import Starter
from wfq.inventory.stocktaker import Stocktaker
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.settings import Settings
from wfq.web.bodies import Room
from wfq.web.rates import Rates
from wfq.web.watch import Watch


@dataclass(frozen=True)
class Served:
    store: Store
    bundles: Bundles
    starter: Starter
    settings: Settings
    watch: Watch
    owner_key: str | None = field(default=None, repr=False)  # `wfq up`'s, for its one-click login
    requests: Rates = field(default_factory=Rates)  # by token
    page_views: Rates = field(default_factory=Rates)  # by token
    failed_logins: Rates = field(default_factory=Rates)  # by address
    strangers: Room = field(default_factory=Room)

    @cached_property
    def stocktaker(self) -> Stocktaker:
        return Stocktaker(self.store, self.settings)


async def _served(request: Request) -> Served:
    served: Served = request.app.state.served
    return served


Fleet = Annotated[Served, Depends(_served)]
