"""Worker needs and offers, and the queue that each set of needs has."""

import re
from collections.abc import Collection, Iterable

GENERAL = "general"
FORMS = "mac.files, mac.app:<name>, mac.lan, mac.subscription:<lane>, mac.browser or worker.<label>"

_LABEL = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"
_APP = r"\w(?:[\w .+-]{0,62}[\w+])?"
_NEED = re.compile(rf"mac\.(?:files|lan|browser|app:{_APP}|subscription:{_LABEL})|worker\.{_LABEL}")


def is_worker_need(text: str) -> bool:
    return _NEED.fullmatch(text) is not None


def queue_of(needs: Iterable[str]) -> str:
    """The queue for steps with exactly these worker needs. No need holds a comma."""
    return ",".join(sorted(set(needs))) or GENERAL


def takes(queue: str, offers: Collection[str], general: bool) -> bool:
    """Whether a worker with these offers takes this queue's steps."""
    return general if queue == GENERAL else all(need in offers for need in queue.split(","))


def describe_worker(queue: str) -> str:
    """The worker that a queue's steps wait for, in words."""
    if queue == GENERAL:
        return "a worker that takes general steps"
    return "a worker that offers " + " and ".join(queue.split(","))
