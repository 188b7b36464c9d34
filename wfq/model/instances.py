"""The names of step instances, which are stored, typed by people and part of idempotency keys.

send          a step that runs once
draft@2       its second iteration, for a step that can be reworked
send.0        the first item of a fan-out
charge.undo   the reversal of any of those, as in `send@2.0.undo`
"""

from functools import lru_cache
from typing import NamedTuple

UNDO = ".undo"


class Instance(NamedTuple):
    step: str  # as written, so for an undo the step that it reverses
    iteration: int | None = None
    item: int | None = None
    undo: bool = False

    def __str__(self) -> str:
        iteration = "" if self.iteration is None else f"@{self.iteration}"
        item = "" if self.item is None else f".{self.item}"
        return f"{self.step}{iteration}{item}{UNDO * self.undo}"

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(name: str) -> "Instance":
        """Of a name that wfq made. Raises ValueError for some others."""
        whole, _, item = name.removesuffix(UNDO).partition(".")
        step, _, iteration = whole.partition("@")
        numbers = int(iteration) if iteration else None, int(item) if item else None
        return Instance(step, *numbers, name.endswith(UNDO))


def step_of(name: str) -> str:
    """The id under which the plan has this instance's step. An undo is a step of its own there."""
    return name.partition(".")[0].partition("@")[0] + UNDO * name.endswith(UNDO)


def whole_of(name: str) -> str:
    """The instance that an item or an undo belongs to. Any other is its own."""
    return name.partition(".")[0]
