"""The set-up under examination. What several checks need is read once, when one first asks."""

from contextlib import suppress
from functools import cached_property

from wfq.client.descendants import stored_candidates
from wfq.client.preflight.workers import Candidate
from wfq.definition.home import Home
from wfq.definition.validate import Verdict, validate_home
from wfq.ledger import backlog, deployments, members, receipts, server_facts
from wfq.ledger.backlog import Backlog
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.members import Role, Sighting
from wfq.ledger.receipts import DestinationRow
from wfq.ledger.store import Store
from wfq.local.address import Address, find_fleet, require_fleet
from wfq.model.config import Config
from wfq.model.errors import WfqError
from wfq.model.plan import Plan
from wfq.model.settings import Settings

_ROLES: tuple[Role, ...] = ("coordinator", "clock", "worker")


class Setup:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.home = Home(settings.home)

    @cached_property
    def home_config(self) -> Config | None:
        """None if `wfq.toml` is broken."""
        try:
            return self.home.config()
        except WfqError:
            return None

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return validate_home(self.home, self.home_config or Config())

    @cached_property
    def address(self) -> Address | None:
        return find_fleet(self.settings)

    @cached_property
    def store(self) -> Store:
        address = self.address or require_fleet(self.settings)
        return Store(address.redis_url, address.prefix)

    @cached_property
    def info(self) -> dict[str, str]:
        return server_facts.info(self.store)

    @cached_property
    def config(self) -> Config:
        return deployments.deployed_config(self.store)

    @cached_property
    def deployed(self) -> dict[str, str]:
        return deployments.deployed(self.store)

    @cached_property
    def bundles(self) -> Bundles:
        return Bundles(self.store)

    @cached_property
    def runnable(self) -> list[Candidate]:
        """What workers would run: the deployed workflows, and the children and scorers they pin.

        A family with a damaged manifest is left out.
        """
        whole = []
        for bundle in self.deployed.values():
            with suppress(DamagedBundle):
                self.bundles.family(bundle)
                whole.append(bundle)
        return stored_candidates(self.store, whole)

    @property
    def plans(self) -> list[Plan]:
        return [each.manifest.plan for each in self.runnable]

    @cached_property
    def backlog(self) -> Backlog:
        return backlog.read(self.store)

    @cached_property
    def services(self) -> dict[Role, list[Sighting]]:
        return {role: members.sightings(self.store, role) for role in _ROLES}

    @cached_property
    def destinations(self) -> list[DestinationRow]:
        return receipts.destinations(self.store)

    def close(self) -> None:
        if "store" in vars(self):
            self.store.close()
