"""Limited and wide runs, with the test as coordinator and workers."""

import json
import secrets

from tests.by_hand import SUCCESS, coordinate, join, pop, settle, settled_until
from tests.fleet import shell
from tests.waiting import wait_until
from wfq.ledger import attempts

MAC = "mac.files"


class Hands:
    def __init__(self, fleet, toml=""):
        self.fleet = fleet
        self.store = fleet.store
        fleet.configure(toml)
        self.coordinator = coordinate(fleet)
        self.workers = {"general": join(fleet)}
        self.tokens = {}

    def wake_mac(self):
        self.workers[MAC] = join(self.fleet, "mac", [MAC])

    def start(self, name, count=1, **fields):
        """A run of `count` steps at once, which are called name0, name1 and so on."""
        steps = {f"{name}{number}": shell(**fields) for number in range(count)}
        self.fleet.deploy(name, steps, concurrency=count)
        run = self.fleet.client.enqueue(name)
        settle(self.coordinator)
        return run

    def hinted(self, queue="general"):
        """The steps in the queue, the next first."""
        ids = (json.loads(hint)["headers"]["id"] for hint in self.fleet.hints(queue)[::-1])
        return [each.split(":")[1] for each in ids]

    def take(self, queue="general"):
        """The step of the next hint, or None if its claim is refused."""
        attempt, token = pop(self.fleet, queue), secrets.token_hex(4)
        if not attempts.claim(self.store, attempt, token, self.workers[queue]):
            return None
        self.tokens[step := attempt.split(":")[1]] = attempt, token
        return step

    def end(self, step, outcome=SUCCESS):
        verdict = attempts.report(self.store, *self.tokens[step], outcome)
        settle(self.coordinator)
        return verdict

    def perform(self, queue="general"):
        self.end(step := self.take(queue))
        return step

    def until(self, condition):
        """Let time pass, with the workers alive."""

        def holds():
            for worker in self.workers.values():
                attempts.renew(self.store, worker, {})
            return condition()

        wait_until(settled_until(self.coordinator, holds))

    def leftovers(self):
        lasting = [*self.fleet.keys("limit-*"), *self.fleet.keys("crowd*")]
        lasting = [key for key in lasting if self.store.call("PTTL", self.store.key(key)) == -1]
        depths = attempts.queue_depths(self.store)
        return lasting + [queue for queue in depths if depths[queue] or self.hinted(queue)]
