"""How an event gets into a family. As on a fleet, a step hears each event in one round only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wfq.local import moves
from wfq.local.family import Family
from wfq.local.loose_ends import ending_of
from wfq.model.emissions import Woken
from wfq.model.instances import Instance
from wfq.model.outcome import Outcome


@dataclass(frozen=True)
class KeptEvent:
    id: str  # a digest of its name, its key and the sender's id
    payload: str  # JSON
    until: int


@dataclass(frozen=True)
class Hearing:
    topic: str
    event: str
    wait: Woken
    confidential: bool


def topics_of(family: Family) -> set[str]:
    return {attempt.topic for attempt in family.at_stage("listening") if attempt.topic}


def hear(family: Family, events: Mapping[str, Sequence[KeptEvent]], now: int) -> list[Hearing]:
    """Give each wait the oldest event of its topic that is news to it."""
    moves.catch_up(family, now)  # An event after max_wait is late, though nobody was there to see.
    hearings = []
    for attempt in family.at_stage("listening"):
        if (topic := attempt.topic or "") not in events or str(attempt.id) not in family.attempts:
            continue
        hearer, round_ = _hearer_and_round(family, attempt.run, attempt.instance)
        for event in events[topic]:
            if family.heard.setdefault(f"{event.id} {hearer}", round_) == round_:
                plan = family.plan_of(attempt.run)
                step = "/".join(family.path_of(attempt.run, attempt.instance))
                woken = Woken(plan.name, "woken", family.root, step)
                hearings.append(Hearing(topic, event.id, woken, plan.confidential))
                outcome = Outcome("succeeded", event.payload.encode())
                moves.take(family, ending_of(attempt.id, outcome, attempt.since, now), now)
                break
    return hearings


def _hearer_and_round(family: Family, run: str, instance: str) -> tuple[str, str]:
    origin, own = family.runs[run].origin, Instance.parse(instance)
    hearer = round_ = ""
    if origin.parent_run and origin.parent_step:
        hearer, round_ = _hearer_and_round(family, origin.parent_run, origin.parent_step)
    return f"{hearer}/{own.step}", f"{round_}{origin.retry_of or ''}@{own.iteration or ''}/"
