"""The provisions of jobs that run in this process."""

from dataclasses import dataclass

from wfq.local.memories import Memories
from wfq.local.spending import RunBudget, Spending
from wfq.local.work import Work
from wfq.model.config import Config
from wfq.steps.models.conversation import JudgmentClient, ModelClient
from wfq.steps.provisions import Provisions


@dataclass(frozen=True)
class Supplies:
    config: Config
    memories: Memories
    spending: Spending
    model_client: ModelClient | None = None
    judgment_client: JudgmentClient | None = None

    def provide(self, work: Work) -> Provisions:
        return Provisions(
            config=lambda: self.config,
            key_values=self.memories.of(work.plan.name),
            budget=RunBudget(self.spending, work.lineage),
            model_client=self.model_client,
            judgment_client=self.judgment_client,
        )
