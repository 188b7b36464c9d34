"""A driver's turn at its family: one change, which a store may ask it to make again.

A stored family has one driver at a time, which holds it by a lease. An attempt is stored as running
before it starts. So whoever takes over from a dead driver knows what may have begun, and the engine
repeats it only if that is safe. One that has lost its hold can store nothing, so starts nothing.
"""

import uuid
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from wfq.local import moves
from wfq.local.family import Family
from wfq.local.gate import Gate
from wfq.local.loose_ends import Notice
from wfq.local.questions import approval_of
from wfq.local.work import Work
from wfq.model.events import Admitted, AttemptEnded
from wfq.model.times import SECOND

Ending: TypeAlias = Literal["ended", "parked", "taken"]


@dataclass(frozen=True)
class Sight:
    """What a turn leaves for the driver to do, unless it is its last."""

    starting: list[Work]
    wanted: set[str]  # the attempts that should go on
    notices: list[Notice]
    next_at: int | None


@dataclass
class Turns:
    lease_ms: int  # 0 for a family that is not stored
    gate: Gate
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    told: int = 0  # the number of the last notice that was given
    admitted: bool = False
    leaving: bool = False
    has_held: bool = False

    def take(
        self, family: Family, ended: Iterable[AttemptEnded], begun: Container[str], now: int
    ) -> Sight | Ending:
        if self.lease_ms and not self._hold(family, now):
            return "taken"
        family.notices = [each for each in family.notices if each.number > self.told]
        for event in ended:
            moves.take(family, event, now)
        moves.catch_up(family, now)
        self.gate.give_back_all_but(family.attempts)
        if self.admitted and not self.leaving:
            moves.take(family, Admitted(family.root), now)
            self.gate.start_ready(family, now)
        if family.line:
            return "ended"
        running = family.at_stage("running")
        if self.lease_ms and not running and not family.notices:
            family.holder = None
            if self.leaving or (at := family.wake_at) is None or at > now + SECOND:
                return "parked"
            family.holder = self.token
        starting = [Work.of(family, each) for each in running if str(each.id) not in begun]
        wanted = {str(each.id) for each in running if not each.cut}
        return Sight(starting, wanted, self.untold(family), family.next_at)

    def take_hold(self, family: Family, now: int) -> None:
        family.holder, family.held_until = self.token, now + self.lease_ms

    def untold(self, family: Family) -> list[Notice]:
        untold = []
        for each in family.notices:
            if each.number > self.told and each.kind == "question":
                asked = family.attempts.get(each.body)
                untold.append(Notice(each.number, each.kind, asked and approval_of(family, asked)))
            elif each.number > self.told:
                untold.append(each)
        return untold

    def _hold(self, family: Family, now: int) -> bool:
        if family.holder != self.token:
            if self.has_held or family.kept_until or (family.holder and family.held_until > now):
                return False
            self.take_hold(family, now)
            for attempt in family.at_stage("running"):
                cause = "its process ended while it ran"
                lost = AttemptEnded(*attempt.id, "lost", claimed_at=attempt.since, error=cause)
                moves.take(family, lost, now)
        if family.held_until - now < self.lease_ms * 2 // 3:
            self.take_hold(family, now)
        return True
