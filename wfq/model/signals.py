"""The signals that ask a service to end."""

import _thread
import signal
import threading
from collections.abc import Callable


def on_stop_signal(react: Callable[[], object]) -> None:
    """Call `react` at each SIGTERM or SIGINT.

    It runs on a bare thread of its own. In the handler it could want a lock that the interrupted
    code holds, and so could `threading.Thread.start`.
    """
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: _thread.start_new_thread(react, ()))


def stop_event() -> threading.Event:
    stop = threading.Event()
    on_stop_signal(stop.set)
    return stop
