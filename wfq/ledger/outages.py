"""How a service sits out an outage of Redis: it says so once, and tries until Redis is back."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

from wfq.model.errors import FleetUnavailable

Result = TypeVar("Result")

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.25


def persist(call: Callable[[], Result], give_up: threading.Event, *, quiet: bool = False) -> Result:
    """Call until Redis answers. Raises FleetUnavailable only once `give_up` is set."""
    warned = False
    while True:
        try:
            result = call()
        except FleetUnavailable as error:
            if not (warned or quiet or give_up.is_set()):
                log.warning("%s Trying again until it does.", error)
                warned = True
            if give_up.wait(_PAUSE_SECONDS):
                raise
        else:
            if warned:
                log.info("Redis answers again.")
            return result


def repeat(one_pass: Callable[[], float], stop: threading.Event, *, quiet: bool = False) -> None:
    """Make passes until `stop` is set. Each pass gives the seconds to rest before the next."""
    try:
        while not stop.wait(persist(one_pass, stop, quiet=quiet)):
            pass
    except FleetUnavailable:
        return
