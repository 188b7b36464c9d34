"""A worker that runs nothing: it takes hints, claims, adds one to `n` and reports."""

import json
import os
import secrets

from wfq.ledger import attempts
from wfq.ledger.members import Member
from wfq.ledger.store import Store
from wfq.model.outcome import Outcome
from wfq.model.settings import DEFAULT_PREFIX

_SLOTS = 16


def main() -> None:
    store = Store(os.environ["WFQ_REDIS_URL"], DEFAULT_PREFIX)
    worker, queue = Member("worker", general=True), store.key("queue", "general")
    while True:
        attempts.renew(store, worker, {})
        _, hints = store.call("BLMPOP", 1, 1, queue, "RIGHT", "COUNT", _SLOTS) or (None, ())
        for hint in hints:
            attempt, token = json.loads(hint)["headers"]["id"], secrets.token_hex(16)
            if claim := attempts.claim(store, attempt, token, worker):
                output = json.dumps({"n": json.loads(claim.input)["n"] + 1}).encode()
                attempts.report(store, attempt, token, Outcome("succeeded", output))


if __name__ == "__main__":
    main()
