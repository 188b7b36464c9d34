"""A service ends when a later release of wfq changes the stored format."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from wfq.ledger.outages import repeat
from wfq.ledger.store import Store

log = logging.getLogger(__name__)

_LOOK_SECONDS = 3.0


@contextmanager
def stopping_at_newer_format(store: Store, *, quiet: bool) -> Iterator[None]:
    """Raises at the end if that is what ended it. Unless `quiet`, it logs outages too."""
    ended = threading.Event()
    threading.Thread(target=_watch, args=(store, ended, quiet), daemon=True).start()
    try:
        yield
    finally:
        ended.set()
    if store.newer_format:
        raise store.newer_format


def _watch(store: Store, ended: threading.Event, quiet: bool) -> None:
    def look() -> float:
        store.check_writable()
        return _LOOK_SECONDS

    repeat(look, ended, quiet=quiet)
    # A service that is still starting would die of the signal, with no message.
    while not (callable(signal.getsignal(signal.SIGTERM)) or ended.wait(0.05)):
        pass
    if not ended.is_set():
        log.error("Stopping, since a later release of wfq has changed the stored format.")
        os.kill(os.getpid(), signal.SIGTERM)
