"""How well one schema fits another."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from wfq.definition.connections.terms import Terms
from wfq.definition.issues import Place

Class: TypeAlias = Literal["checked", "runtime", "mismatch"]


@dataclass(frozen=True)
class Fit:
    """`expects` and `found` each continue a sentence that starts with that side's name."""

    verdict: Class
    expects: str = ""
    found: str = ""
    path: Place = ()  # from the value to the part concerned; `*` is any field with no name
    total: bool = False  # no value fits at all, not even one that leaves that part out
    source: Place | None = None  # where in each schema the part is described
    target: Place | None = None

    def inside(self, key: str | int, always_there: bool) -> "Fit":
        return replace(self, path=(key, *self.path), total=self.total and always_there)

    def located(self, source: Terms, target: Terms) -> "Fit":
        """The innermost places are the most useful, so those already known stay."""
        return replace(
            self,
            source=source[0].place if self.source is None and source else self.source,
            target=target[0].place if self.target is None and target else self.target,
        )


CHECKED = Fit("checked")


def doubt(expects: str, found: str) -> Fit:
    return Fit("runtime", expects, found)


def clash(expects: str, found: str) -> Fit:
    return Fit("mismatch", expects, found, total=True)


def worst(fits: list[Fit]) -> Fit:
    """The fit of a value that must pass all of these."""
    ranks = ("checked", "runtime", "mismatch")
    return max(fits, key=lambda fit: (ranks.index(fit.verdict), fit.total), default=CHECKED)
