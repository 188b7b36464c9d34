"""Attempt leases.

A claim gives one worker a token. Only that token renews or reports, so a worker that wakes after
its attempt was given away changes nothing. The worker makes the token, so a claim whose reply was
lost can be sent again. Redis's clock judges expiry.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from wfq.ledger import limits
from wfq.ledger.members import Member
from wfq.ledger.store import Argument, Reply, Send, Store
from wfq.model.errors import FleetUnavailable
from wfq.model.outcome import Outcome, details_of
from wfq.model.runs import AttemptId
from wfq.model.values import read

_WAIT_MS = 1000


class Claim(NamedTuple):
    lease_ms: int
    input: bytes
    bundle: str
    step: str
    occurrence_key: str
    idempotency_key: str
    trigger: str = "manual"


@dataclass(frozen=True, slots=True)
class Renewal:
    beat_ms: int
    gone: list[str]  # tokens whose attempts were stopped or given away
    queues: list[str]


@dataclass(frozen=True, slots=True)
class Standing:
    """A live attempt's record, as far as it tells a person what the step waits for."""

    state: str
    worker: str | None
    claimed_at: int | None
    unknown_until: int | None
    awaited_limits: tuple[str, ...] = ()  # until it has been called
    queue: str = ""


def claim(store: Store, attempt: str, token: str, worker: Member) -> Claim | None:
    """None if the attempt is taken, has ended, or cannot be given to this worker now.

    Raises FleetUnavailable if replicas have not confirmed an unsafe step's claim. Ask again with
    the same token, which also renews the lease.
    """
    # WAIT counts only what was written on its own connection.
    with store.one_connection() as send:
        reply = store.run("claim_attempt", attempt, token, worker.as_claimant, send=send)
        return confirmed(store, reply, send) if reply else None


def confirmed(store: Store, reply: Reply, send: Send) -> Claim:
    """The claim that a script has just made on this connection."""
    lease, replicas, job, value = reply
    if replicas and send("WAIT", replicas, min(_WAIT_MS, lease // 5 + 1)) < replicas:
        raise FleetUnavailable(f"The replicas of Redis at {store.address} are behind.")
    return Claim(lease, value, **read(job))


def renew(store: Store, worker: Member, held: Mapping[str, str]) -> Renewal:
    """Check in, and renew these attempts, given by token."""
    pairs = chain.from_iterable((attempt, token) for token, attempt in held.items())
    beat, gone, queues = store.run("renew_attempts", worker.details, *pairs)
    return Renewal(beat, [token.decode() for token in gone], [queue.decode() for queue in queues])


def report(store: Store, attempt: str, token: str, outcome: Outcome) -> str:
    """Gives `recorded`, `late` or `stale`."""
    return str(store.run("report_attempt", *report_terms(attempt, token, outcome)).decode())


def report_terms(attempt: str, token: str, outcome: Outcome) -> tuple[Argument, ...]:
    fate = "lost" if outcome.status == "dropped" else outcome.status
    error, stderr = outcome.error.encode(errors="replace"), outcome.stderr.encode(errors="replace")
    details = json.dumps(said) if (said := details_of(outcome)) else "{}"
    return attempt, token, fate, outcome.output, error, stderr, details


def resend_hints(store: Store) -> int:
    return int(store.run("resend_hints"))


def standings(store: Store, attempts: Sequence[AttemptId]) -> dict[str, Standing]:
    """By instance. An attempt that has just ended has none."""
    names = ("state", "worker", "claimed_at", "unknown_until", "stage", "limits", "queue")
    replies = store.call_each(("HMGET", store.key("attempt", str(a)), *names) for a in attempts)
    return {
        attempt.instance: Standing(
            *(state.decode(), worker and worker.decode(), at and int(at), until and int(until)),
            awaited_limits=tuple(cited.decode().split(",")) if stage and cited else (),
            queue=(queue or b"").decode(),
        )
        for attempt, (state, worker, at, until, stage, cited, queue) in zip(
            attempts, replies, strict=True
        )
        if state
    }


def queue_depths(store: Store) -> dict[str, int]:
    """How many attempts wait for a worker in each queue."""
    queues = store.names("queues")
    hinted = store.call_each(("ZCARD", store.key("unclaimed", queue)) for queue in queues)
    crowded = store.call_each(("HGET", store.key("hints", queue), "crowded") for queue in queues)
    unserved = limits.awaiting_workers(store)
    return {
        queue: hints + int(more or 0) + unserved[queue]
        for queue, hints, more in zip(queues, hinted, crowded, strict=True)
    }
