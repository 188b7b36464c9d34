"""The coordinator's passes and a worker's calls, made by the test itself on a real Redis."""

import json
import secrets

from wfq.engine.coordinator import Coordinator
from wfq.ledger import attempts
from wfq.ledger.members import Member
from wfq.model.outcome import Outcome

SUCCESS = Outcome("succeeded", b"{}")


def settle(coordinator):
    """Make passes until there is nothing left to do."""
    coordinator.tick()
    while coordinator.drain():
        pass
    return coordinator


def coordinate(fleet):
    return settle(Coordinator(fleet.store))


def join(fleet, name="server", offers=()):
    worker = Member("worker", name, offers=tuple(offers), general=not offers)
    attempts.renew(fleet.store, worker, {})
    return worker


def pop(fleet, queue="general"):
    """The attempt in the queue's oldest hint."""
    return json.loads(fleet.store.call("RPOP", fleet.store.key("queue", queue)))["headers"]["id"]


def claim_next(fleet, worker, queue="general"):
    attempt, token = pop(fleet, queue), secrets.token_hex(4)
    assert attempts.claim(fleet.store, attempt, token, worker)
    return attempt, token


def perform_next(fleet, coordinator, queue="general", outcome=SUCCESS):
    worker = Member("worker", "hand", offers=tuple(queue.split(",")), general=True)
    attempt, token = claim_next(fleet, worker, queue)
    assert attempts.report(fleet.store, attempt, token, outcome) == "recorded"
    settle(coordinator)
    return attempt


def settled_until(coordinator, condition):
    """For `wait_until`: keeps the coordinator's passes going while time brings something about."""
    return lambda: settle(coordinator) and condition()
