"""`[schedules]` in `wfq.toml`."""

from dataclasses import dataclass
from typing import Literal

Missed = Literal["run_once", "skip", "run_all"]


@dataclass(frozen=True)
class Schedules:
    missed: Missed = "run_once"  # what becomes of the fires that came under `pause --all`
    max_waiting: int = 100  # in a place under `overlap: queue`, and of the fires in a pause

    @property
    def run_on_resume(self) -> int:
        """How many of each trigger's newest fires."""
        return {"skip": 0, "run_once": 1, "run_all": self.max_waiting}[self.missed]
