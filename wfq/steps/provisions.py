"""What a driver provides to the executors, which know of no store themselves."""

from collections.abc import Callable
from dataclasses import dataclass, field

from wfq.model.config import Config
from wfq.steps.budget import Budget
from wfq.steps.key_values import KeyValues
from wfq.steps.models.conversation import JudgmentClient, ModelClient


@dataclass(slots=True)
class Provisions:
    """Nothing here costs anything until a step uses it."""

    config: Callable[[], Config] = Config
    key_values: KeyValues = field(default_factory=KeyValues)
    budget: Budget = field(default_factory=Budget)
    model_client: ModelClient | None = None  # a host's, in place of every lane
    judgment_client: JudgmentClient | None = None  # a host's, in place of the callers' lanes
