"""A slot that stays for more steps, and takes them with no Celery message in between.

Its report claims its next attempt in the same call. With none queued it sits for a moment, and the
claim of whatever it is handed is already waiting in Redis, behind the wait for its bell. The moment
is short, since a machine that falls asleep within it may be given a step that it never starts.
"""

import itertools
import json
import secrets
import time
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from wfq.ledger import attempts
from wfq.ledger.attempts import Claim
from wfq.ledger.members import Member
from wfq.ledger.store import Argument, Command, Store
from wfq.model.outcome import Outcome

SIT_SECONDS = 0.1

_PATIENCE_MS = 350  # A wait can be a tick of Redis's late, and the seat must outlast it.
_numbers = itertools.count(1)
_listed = lru_cache(json.dumps)


class Taken(NamedTuple):
    attempt: str
    token: str
    claim: Claim
    asked: tuple[float, float]  # no later than the claim, by the monotonic and the wall clock


def now() -> tuple[float, float]:
    return time.monotonic(), time.time()


class Seat:
    """One thread's. After FleetUnavailable, make the same call again."""

    def __init__(self, store: Store, worker: Member, name: str) -> None:
        self.name = f"{worker.incarnation}:{name}"
        self.taken: Taken | None = None
        self.sitting = False
        self.has_claimed = False  # by the last reply, though replicas may be yet to confirm it
        self._store = store
        self._worker = worker
        self._secret = secrets.token_hex(16)
        self._token = self._secret
        self._queues = "[]"

    def take(self, queues: Sequence[str], report: tuple[str, str, Outcome] | None = None) -> str:
        """`report` is an attempt, its token and its outcome. Gives the verdict on that."""
        self._queues = _listed(tuple(queues))
        return self._ask(_PATIENCE_MS, attempts.report_terms(*report) if report else ())

    def sit(self) -> None:
        self._ask(0, (), ("BLPOP", self._store.key("bell", self.name), SIT_SECONDS))

    def _ask(self, patience: int, report: Sequence[Argument], after: Command = ()) -> str:
        store, number, token, asked = self._store, next(_numbers), self._token, now()
        terms = (self.name, number, token, patience, self._worker.as_claimant, self._queues)
        self.taken, self.sitting = None, False
        with store.one_connection(after) as send:
            verdict, word, *claimed = store.run("take_attempt", *terms, *report, send=send)
            self.has_claimed = bool(claimed)
            if claimed:
                claim = attempts.confirmed(store, claimed[0], send)
                self.taken = Taken(word.decode(), token, claim, asked)
                self._token = f"{self._secret}.{number}"
        self.sitting = word == b"sitting"
        return str(verdict.decode())


def clear(store: Store, seats: Iterable[Seat], queues: Sequence[str]) -> None:
    store.run("clear_seats", json.dumps(queues), *(seat.name for seat in seats))
