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


def pinned(queue: str, worker: str | None) -> str:
    """The queue for those of a queue's steps that only this worker may take. No need holds an @."""
    return f"{queue}@{worker}" if worker else queue


def takes(queue: str, name: str, offers: Collection[str], general: bool) -> bool:
    """Whether the worker with this name and these offers takes this queue's steps."""
    needs, _, worker = queue.partition("@")
    if worker not in ("", name):
        return False
    return general if needs == GENERAL else all(need in offers for need in needs.split(","))


def describe_worker(queue: str) -> str:
    """The worker that a queue's steps wait for, in words."""
    needs, _, worker = queue.partition("@")
    which = f"a worker named {worker}" if worker else "a worker"
    if needs == GENERAL:
        return f"{which} that takes general steps"
    return f"{which} that offers " + " and ".join(needs.split(","))
