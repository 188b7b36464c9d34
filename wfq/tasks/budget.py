"""A run's budgets on a fleet: its own workflow's, and those of the runs that called it."""

import threading
from collections.abc import Callable
from functools import cached_property

from wfq.ledger import budgets, runs
from wfq.ledger.bundles import Bundles
from wfq.ledger.outages import Result, persist
from wfq.ledger.store import Store
from wfq.model.plan import Plan
from wfq.steps.budget import Budget


class FleetBudget(Budget):
    def __init__(self, store: Store, bundles: Bundles, run: str, give_up: threading.Event) -> None:
        self._store, self._bundles, self._run, self._give_up = store, bundles, run, give_up
        self._is_clear = False  # Redis has answered, and no payer was over its budget

    def refusal(self) -> str | None:
        # Only Redis knows of a budget that was deployed after the run began, so an attempt asks
        # once. After that, the answer to each charge tells of one.
        if self._is_clear and all(plan.budget_usd_month is None for plan in self._payers):
            return None
        if not (over := self._charge(0)):
            return None
        return (
            f"{over.workflow} has spent its budget_usd_month of ${over.budget_usd:g}; "
            "raise that and deploy, or wait for the next month"
        )

    def charge(self, cost_usd: float) -> None:
        self._charge(cost_usd)

    def _charge(self, cost_usd: float) -> budgets.Exhausted | None:
        token = budgets.new_token()
        over = self._persist(lambda: budgets.charge(self._store, self._payers, cost_usd, token))
        self._is_clear = over is None
        return over

    @cached_property
    def _payers(self) -> list[Plan]:
        lineage = runs.lineage(self._store, self._run)
        return [self._bundles.manifest(origin.bundle).plan for origin in lineage]

    def _persist(self, call: Callable[[], Result]) -> Result:
        return persist(call, self._give_up, quiet=True)
