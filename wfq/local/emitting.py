"""An event with a key, for the runs in a store and for those that are yet to wait there."""

from collections.abc import Callable

from wfq.local.hearing import KeptEvent
from wfq.local.keeping import Keeping
from wfq.local.kept_events import KeptEvents
from wfq.model.emissions import TOO_LARGE_TO_KEEP, Emission
from wfq.model.errors import WfqError
from wfq.model.kinds.wait import MOST_KEPT_BYTES, topic_of
from wfq.model.requests import sendable
from wfq.model.times import format_instant, local_now
from wfq.model.values import dump

_NO_ROOM = (
    "No step waits for it yet, and the store keeps events for ceilings.kept_events keys already. "
    "Raise that in wfq.toml, or shorten retention.events."
)


def emit(
    kept: KeptEvents,
    keeping_of: Callable[[str], Keeping],
    event: str,
    payload: object,
    event_id: str,
    key: str,
) -> Emission:
    """A woken run is left for a driver to take up. Raises WfqError, and is safe to repeat."""
    data, topic = dump(sendable(payload, event)), topic_of(event, key)
    until = local_now() + kept.config.retention.events
    sent = KeptEvent(topic_of(event, key, event_id), data.decode(), until)
    is_small = len(data) <= MOST_KEPT_BYTES
    events = kept.keep(topic, sent) if is_small else []
    first = next((each for each in events if each.id == sent.id), None)
    waits, faults = [], []
    for run_id in [each["run_id"] for each in kept.store.list_parked() if topic in each["state"]]:
        try:
            hearings = kept.give(keeping_of(run_id), {topic: events or [sent]})
        except WfqError as error:  # One bad record must not keep the event from the others.
            faults.append(error)
        else:
            waits += [each.wait for each in hearings if each.event == sent.id]
    if faults:
        raise faults[0]
    if first:
        return Emission(event_id, [], waits, format_instant(first.until))
    cause = _NO_ROOM if is_small else TOO_LARGE_TO_KEEP
    return Emission(event_id, [], waits, error=None if waits else cause)
