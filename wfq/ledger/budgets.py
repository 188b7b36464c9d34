"""Monthly budgets. A month is a calendar month in UTC, by Redis's clock."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from wfq.ledger.lines import scopes_of
from wfq.ledger.store import Store
from wfq.model.plan import Plan

_UNITS = 10**9  # in a dollar. Whole numbers add up exactly.
_MOST_UNITS = 2**53


class Exhausted(NamedTuple):
    workflow: str
    budget_usd: float


def stored(budget_usd: float | None) -> int | str:
    return "" if budget_usd is None else round(min(budget_usd * _UNITS, _MOST_UNITS))


def new_token() -> str:
    return secrets.token_hex(12)


def charge(store: Store, payers: Sequence[Plan], cost_usd: float, token: str) -> Exhausted | None:
    """Safe to repeat with the same token. Gives a payer that may spend no more."""
    terms = (t for plan in payers for t in (plan.name, stored(plan.budget_usd_month), plan.alert))
    over = store.run("charge_budgets", token, stored(cost_usd), month_end(store.now()), *terms)
    return Exhausted(over[0].decode(), int(over[1]) / _UNITS) if over else None


def standing(store: Store, workflow: str) -> tuple[float, float | None]:
    """What it has spent this month, and its deployed budget."""
    reads = [("HGET", store.key("spend", scope), "spent") for scope in scopes_of(store, workflow)]
    budget, *spent = store.call_each([("HGET", store.key("workflow", workflow), "budget"), *reads])
    return sum(int(each or 0) for each in spent) / _UNITS, int(budget) / _UNITS if budget else None


def month_end(now: int) -> int:
    today = datetime.fromtimestamp(now / 1000, UTC)
    years, month = divmod(today.month, 12)
    return int(datetime(today.year + years, month + 1, 1, tzinfo=UTC).timestamp()) * 1000
