"""The start of an action process. Its arguments are its mode, socket, bookmark and imports."""

import importlib
import io
import logging
import sys
from pathlib import Path

from wfq.steps.context import LOGGER
from wfq.steps.host import folders
from wfq.steps.host.channel import Channel
from wfq.steps.host.failures import failed_setup
from wfq.steps.messages import Reply


def main() -> None:
    mode, fd, bookmark, *imports = sys.argv[1:]
    del sys.argv[1:]  # User code that parses the command line must not trip over these.
    channel = Channel(int(fd), int(bookmark))
    if mode == "async":
        from wfq.steps.host.loop import route_printing, serve

        route_printing(channel)
    else:
        from wfq.steps.host.plain import serve

        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.path.insert(0, str(Path.cwd()))
    for module in imports:
        try:
            importlib.import_module(module)
        except BaseException as error:
            channel.send(failed_setup(module, error))
            return
    _log_to_stderr()
    channel.send(Reply("ready"))
    serve(channel)


def _log_to_stderr() -> None:
    """Done after the imports, since `logging.config` disables the loggers that it finds."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(levelname)s %(message)s"))
    for name in (LOGGER, folders.__name__):  # The second is above an action's `__name__`.
        logger = logging.getLogger(name)
        logger.addHandler(handler)
        logger.setLevel(logger.level or logging.INFO)
        logger.propagate = logger.disabled = False
