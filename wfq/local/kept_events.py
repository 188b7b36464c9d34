"""Events that came early, in a store of parked runs: a record for each topic, which is not `live`.

A sender keeps its event and then looks for waits. A wait is stored and then looks for events. So
whichever is second finds the other, in any process.
"""

import json
import uuid
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, replace
from typing import Any

from wfq.ledger.local_stores import ParkingStore
from wfq.local import hearing
from wfq.local.hearing import Hearing, KeptEvent
from wfq.local.keeping import Keeping
from wfq.model.config import Config
from wfq.model.errors import WfqError
from wfq.model.kinds.wait import MOST_KEPT_PER_KEY
from wfq.model.times import local_now

FORMAT = 1
PREFIX = "event-"  # With a topic it is as long as a run's id, so it fits the same column.

_EVER = 2**53
_FEW = 10


@dataclass(frozen=True)
class KeptEvents:
    store: ParkingStore
    config: Config

    def keep(self, topic: str, event: KeptEvent) -> list[KeptEvent]:
        """Gives the topic's events, which lack this one if there is no room. A repeat adds none."""
        topics = self._topics(_EVER)
        if topic not in topics and len(topics) >= self.config.ceilings.kept_events:
            return []

        def add(kept: list[KeptEvent]) -> list[KeptEvent]:
            is_repeat = any(each.id == event.id for each in kept)
            return kept if is_repeat else [*kept, event][-MOST_KEPT_PER_KEY:]

        return self._change(topic, add)

    def offer(self, keeping: Keeping, topics: Collection[str]) -> list[Hearing]:
        """Give a run's waits whatever is kept under these topics."""
        if len(topics) > _FEW:  # One query, in place of one for each item of a fan-out.
            topics = self._topics(_EVER).intersection(topics)
        found = {topic: kept for topic in topics if (kept := self._read(topic)[1])}
        return self.give(keeping, found) if found else []

    def give(self, keeping: Keeping, events: dict[str, list[KeptEvent]]) -> list[Hearing]:
        hearings = keeping.change(lambda family: hearing.hear(family, events, local_now()))
        for topic, event in {(each.topic, each.event) for each in hearings if each.confidential}:
            self._shorten(topic, event, local_now() + self.config.retention.confidential_values)
        return hearings

    def sweep(self) -> None:
        for topic in self._topics(local_now()):
            self._change(topic, list)

    def _shorten(self, topic: str, event: str, until: int) -> None:
        def cut(each: KeptEvent) -> KeptEvent:
            return replace(each, until=min(each.until, until)) if each.id == event else each

        self._change(topic, lambda kept: list(map(cut, kept)))

    def _topics(self, due_by: int) -> set[str]:
        due = self.store.due_parked(due_by)
        return {name.removeprefix(PREFIX) for name in due if name.startswith(PREFIX)}

    def _read(self, topic: str) -> tuple[str | None, list[KeptEvent]]:
        if (record := self.store.load_parked(PREFIX + topic)) is None:
            return None, []
        try:
            state = json.loads(record["state"])
            if state["format"] > FORMAT:
                raise WfqError("The store's events were kept by a newer wfq. Upgrade this one.")
            events = [KeptEvent(**each) for each in state["events"]]
        except (ValueError, KeyError, TypeError):  # Their messages may quote values.
            raise WfqError(f"The store's record {PREFIX}{topic} is damaged. Delete it.") from None
        return record["revision"], [each for each in events if each.until > local_now()]

    def _change(
        self, topic: str, move: Callable[[list[KeptEvent]], list[KeptEvent]]
    ) -> list[KeptEvent]:
        while True:
            revision, kept = self._read(topic)
            events = move(kept)
            record = _record_of(topic, events) if events else None
            if not (revision or record) or self.store.swap_parked(PREFIX + topic, revision, record):
                return events


def _record_of(topic: str, events: list[KeptEvent]) -> dict[str, Any]:
    return {
        "run_id": PREFIX + topic,
        "revision": uuid.uuid4().hex,
        "live": False,
        "wake_at": min(each.until for each in events),
        "state": json.dumps({"format": FORMAT, "events": list(map(asdict, events))}),
    }
