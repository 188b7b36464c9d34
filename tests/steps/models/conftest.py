import pytest

from wfq.model.config import Config
from wfq.model.kinds.asking import Model
from wfq.steps.budget import Budget
from wfq.steps.provisions import Provisions


class Purse(Budget):
    def __init__(self):
        self.ceiling = 1000
        self.charges = []

    def refusal(self):
        return "the budget is spent" if sum(self.charges) >= self.ceiling else None

    def charge(self, cost_usd):
        self.charges.append(cost_usd)


@pytest.fixture(params=["openai", "openai-responses", "anthropic"])
def protocol(request):
    return request.param


@pytest.fixture
def purse():
    return Purse()


@pytest.fixture
def ask(bench, purse):
    """Runs a model step on the lane `sol`."""

    def ask(lane, schema=True, *, client=None, run=bench.run, **fields):
        config = Config(lanes={"sol": lane} if lane else {})
        provisions = Provisions(lambda: config, budget=purse, model_client=client)
        fields.setdefault("timeout", 110)  # The first call of a protocol imports its SDK.
        work, value = Model("sol", "A private prompt."), {"text": "private input"}
        return run(work, value, output_schema=schema, provisions=provisions, **fields)

    return ask
