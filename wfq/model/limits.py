"""A named limit of `wfq.toml`, which steps cite."""

from collections.abc import Sequence
from dataclasses import dataclass

from wfq.model.times import parse_rate

MOST_CITED = 10  # by one step


@dataclass(frozen=True)
class Limit:
    concurrency: int | None = None
    rate: str | None = None  # as `parse_rate` reads it

    @property
    def gap(self) -> float:
        """The seconds from one start to the next."""
        return parse_rate(self.rate) if self.rate else 0


def describe_limits(names: Sequence[str]) -> str:
    """What a step that cites these waits for, in words."""
    return f"its turn at the limit{'s' * (len(names) > 1)} {' and '.join(names)}"
