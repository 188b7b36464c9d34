"""Hints: the Celery messages that tell workers of attempts.

A hint carries ids only, and may be lost or repeated. It is written out here, in Celery's protocol
2 inside kombu's envelope, because it has to be queued inside the coordinator's own commit.
"""

import json
import re
from functools import lru_cache

from wfq.model.runs import AttemptId

TASK = "wfq.step"
# The run's id becomes the name of its scratch folder.
ATTEMPT = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}:[^:/\s]{1,200}:[0-9]{1,9}")

_ID, _RUN = "<attempt id>", "<run id>"
_NO_CANVAS = {"callbacks": None, "errbacks": None, "chain": None, "chord": None}


def celery_queue(queue: str) -> str:
    """Celery's name for a queue. With the fleet's prefix it is the list's key."""
    return f"queue:{queue}"


def make_hint(attempt: AttemptId, label: str, queue: str) -> str:
    """`label` is the name under which Flower lists the task."""
    return _form(label, queue).replace(_ID, str(attempt)).replace(_RUN, attempt.run)


@lru_cache(maxsize=4096)
def _form(label: str, queue: str) -> str:
    """With blanks for the ids, which need no escaping. No name in it may hold a space."""
    return json.dumps(
        {
            "body": json.dumps([[_ID], {}, _NO_CANVAS]),
            "properties": {
                "delivery_tag": _ID,
                "delivery_info": {"exchange": "", "routing_key": celery_queue(queue)},
            },
            "content-encoding": "utf-8",
            "content-type": "application/json",
            "headers": {
                "lang": "py",
                "task": TASK,
                "id": _ID,
                "root_id": _RUN,
                "argsrepr": repr([_ID]),
                "kwargsrepr": "{}",
                "shadow": label,
            },
        },
        separators=(",", ":"),
    )
