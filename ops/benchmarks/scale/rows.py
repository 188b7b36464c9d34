"""What every part is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

Row = Sequence[str]
Tables = Iterator[tuple[Row, list[Row]]]  # each with its heading; a row ends in its verdict


class Sizes(NamedTuple):
    rounds: int
    small: bool

    def of(self, full: int) -> int:
        return full // 10 if self.small else full


def verdict(met: bool, target: str) -> str:
    return f"{'met' if met else 'MISSED'}: {target}"
