"""The leases that one worker holds, renewed together from outside the processes that run steps.

A step is ended only when Redis says that its attempt is gone. Cut off from Redis, it runs on.
"""

import threading

from wfq.ledger import attempts
from wfq.ledger.attempts import Renewal
from wfq.ledger.members import Member
from wfq.ledger.store import Store
from wfq.steps.job import Cancel


class Leases:
    def __init__(self, store: Store, worker: Member) -> None:
        self.dropping = threading.Event()  # the worker is ending, and will not wait for its steps
        self._store = store
        self._worker = worker
        self._held: dict[str, tuple[str, Cancel]] = {}  # by token

    def __len__(self) -> int:
        return len(self._held)

    def hold(self, attempt: str, token: str) -> Cancel:
        cancel = Cancel()
        self._held[token] = attempt, cancel
        if self.dropping.is_set():
            cancel.set()
        return cancel

    def release(self, token: str) -> None:
        del self._held[token]

    def renew(self) -> Renewal:
        held = self._held.copy()
        by_token = {token: attempt for token, (attempt, _) in held.items()}
        renewal = attempts.renew(self._store, self._worker, by_token)
        for token in renewal.gone:
            held[token][1].set()
        return renewal

    def drop_all(self) -> None:
        self.dropping.set()
        for _, cancel in self._held.copy().values():
            cancel.set()
