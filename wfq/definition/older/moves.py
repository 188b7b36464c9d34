"""Issues found in a lifted document, reported where their cause is written."""

import re
from collections.abc import Mapping

from wfq.definition.issues import Findings, Issue, Place, Spot, dotted

_NEWER = re.compile(r"\b(?:queue_size|enabled|idempotent|recipient|authority|runs_on|human step)\b")


class MovedFindings(Findings):
    """`moves` leads from a place in the lifted document to its place in the file."""

    def __init__(self, file: str, spots: Mapping[Place, Spot]) -> None:
        super().__init__(file, spots)
        self.moves: dict[Place, Place] = {}

    def issue(self, place: Place, code: str, cause: str, mend: str, on_key: bool = False) -> Issue:
        lifted, written = self._move(place)
        if lifted and re.match(rf"{re.escape(dotted(lifted))}\b", cause):
            cause = dotted(written) + cause.removeprefix(dotted(lifted))
        return super().issue((*written, *place[len(lifted) :]), code, cause, mend, on_key)

    def spot(self, place: Place) -> Spot:
        lifted, written = self._move(place)
        return super().spot((*written, *place[len(lifted) :]))

    def _move(self, place: Place) -> tuple[Place, Place]:
        starts = (place[:depth] for depth in range(len(place), 0, -1))
        return next(
            ((start, self.moves[start]) for start in starts if start in self.moves), ((), ())
        )


class OlderFindings(MovedFindings):
    def error(self, place: Place, code: str, cause: str, mend: str, on_key: bool = False) -> None:
        if code != "name-mismatch":  # `check_name` has these formats' own rule.
            super().error(place, code, cause, mend, on_key)

    def issue(self, place: Place, code: str, cause: str, mend: str, on_key: bool = False) -> Issue:
        if code != "unknown-key" and _NEWER.search(mend):
            mend += " New keys take version 2: see `wfq migrate`."
        return super().issue(place, code, cause, mend, on_key)
