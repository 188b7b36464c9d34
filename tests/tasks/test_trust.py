"""A worker with trusted keys, on a fleet whose Redis the test changes behind wfq's back."""

import base64
import json
import os
import pickle
from contextlib import closing
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import pytest

from tests.by_hand import coordinate, pop, settled_until
from tests.desk import desk_fixture  # noqa: F401
from tests.fleet import shell
from tests.waiting import wait_until
from wfq.ledger import deployments, members
from wfq.ledger.bundles import Bundles
from wfq.ledger.members import Member
from wfq.model.config import Config, Periods
from wfq.model.runs import AttemptId
from wfq.model.values import dump
from wfq.steps.job import Cancel
from wfq.tasks.app import make_app
from wfq.tasks.disk import Scratch, remove_tree
from wfq.tasks.hints import make_hint
from wfq.tasks.slot import Slots
from wfq.tasks.trust import Trust
from wfq.tasks.wary import Wary


class Guarded:
    """A worker's slots, in the test's process."""

    def __init__(self, fleet):
        self.cache = fleet.folder / "bundles"
        self._fleet = fleet
        self._coordinator = coordinate(fleet)
        self._worker = Member("worker", "x", general=True)
        self._executors = Wary(self._worker)
        self._started = []

    def restart(self, *keys):
        store = self._fleet.store
        scratch, trust = Scratch(store, self._fleet.folder / "runs/x"), Trust(store, "x", keys)
        self._started += [Slots(store, self._worker, self._executors, self.cache, scratch, trust)]

    def run(self, value=None, queue="general", forged=None, **job):
        """How `w` fares, with these fields put in its attempt's record and in the job there."""
        fleet = self._fleet
        ended = len(fleet.ledger())
        fleet.client.enqueue("w", value)
        wait_until(settled_until(self._coordinator, lambda: fleet.hints(queue)))
        attempt = pop(fleet, queue)
        record = fleet.store.key("attempt", attempt)
        job = json.loads(fleet.store.call("HGET", record, "job")) | job
        for field, content in {"job": json.dumps(job), **(forged or {})}.items():
            fleet.store.call("HSET", record, field, content)
        outcome = self._started[-1].perform(attempt)
        wait_until(settled_until(self._coordinator, lambda: fleet.ledger()[ended:]))
        return outcome.error or outcome.status

    def jobs_to_the_end(self):
        """Each job of the one live run, with its outcome, by instance."""
        fleet, jobs, run = self._fleet, {}, self._executors.run

        def noted(job, *more):
            jobs[job.instance] = job, run(job, *more)
            return jobs[job.instance][1]

        with patch.object(self._executors, "run", noted):
            while True:
                wait_until(
                    settled_until(self._coordinator, lambda: fleet.hints() or fleet.ledger())
                )
                if fleet.ledger():
                    return jobs
                self._started[-1].perform(pop(fleet))

    def judge(self, job):
        outcome = self._executors.run(job, Cancel())
        return outcome.error or outcome.status

    def close(self):
        for slots in self._started:
            slots.leases.drop_all()
        self._executors.close()


@pytest.fixture
def key(desk):
    return desk.new_key("key")


@pytest.fixture
def worker(fleet, key):
    with closing(Guarded(fleet)) as worker:
        worker.restart(key[1])
        yield worker


def sign(desk, key, steps):
    desk.fleet.define("w", steps)
    return desk.change("deploy", "w", "--sign", key[0])["deployed"][0]["bundle"]


def test_only_a_trusted_signature_of_that_very_bundle_counts(desk, fleet, key, worker):
    signed = desk.ship("w", 1, "--sign", key[0])
    assert (worker.run(), desk.history()[0]["signers"]) == ("succeeded", [key[1]])

    other = fleet.deploy("w", {"only": fleet.noted()}).hash
    refusal = f"no key that worker x trusts has signed bundle {other[:12]}; deploy it with --sign"
    assert worker.run() == refusal
    stranger = desk.new_key("stranger")
    sign(desk, stranger, {"only": fleet.noted()})
    assert worker.run() == refusal
    for bundle, signer in ((signed, key[1]), (other, stranger[1])):
        borrowed = fleet.store.call("HGET", fleet.store.key("signatures", bundle), signer)
        fleet.store.call("HSET", fleet.store.key("signatures", other), key[1], borrowed)
        assert worker.run() == refusal
    assert desk.history()[0]["signers"] == [stranger[1]]

    desk.change("rollback", "w")
    assert (worker.run(bundle=other), worker.run()) == (refusal, "succeeded")
    assert (fleet.notes(), [folder.name for folder in worker.cache.iterdir()]) == ([], [signed])


def test_a_signed_bundle_that_was_changed_in_redis_or_on_disk_is_not_run(desk, fleet, key, worker):
    other = fleet.deploy("other", {"only": fleet.noted()})
    noting = f"echo ran >> {fleet.journal}; echo 2"
    fleet.write("run.sh", "echo 1")
    bundle = sign(desk, key, {"only": shell(argv=["sh", "./run.sh"])})
    script = Bundles(fleet.store).manifest(bundle).files["run.sh"].hash
    assert worker.run() == "succeeded"

    for part, content in ((script, noting), (bundle, other.encoded)):
        blob = fleet.store.key("blob", part)
        whole = fleet.store.call("GET", blob)
        fleet.store.call("SET", blob, content)
        remove_tree(worker.cache)
        worker.restart(key[1])
        assert "damaged in Redis" in worker.run()
        fleet.store.call("SET", blob, whole)

    assert worker.run() == "succeeded"
    cached = worker.cache / bundle / "run.sh"
    cached.chmod(0o644)
    cached.write_text(noting)
    worker.restart(key[1])
    assert (worker.run(), cached.read_text(), fleet.notes()) == ("succeeded", "echo 1", [])


def test_a_claim_is_held_to_the_signed_definition(desk, fleet, key, worker):
    schema = {"type": "object", "properties": {"n": {"maximum": 9}}}
    mapping = {"to": ["ada"], "n": {"$ref": "input.n"}}
    steps = {
        "only": fleet.noted(input=schema, **{"with": mapping}),
        "mac": fleet.noted(needs=["only", "mac.files"], when={"ref": "input.n", "equals": 0}),
    }
    sign(desk, key, steps)
    forgeries = {
        '{"to":["eve"],"n":1}': "signed `with`",
        '{"to":["ada","eve"],"n":1}': "signed `with`",
        '{"to":["ada"],"n":1,"cc":"eve"}': "signed `with`",
        '{"to":["ada"],"n":10}': "signed schema",
        '{"to":["eve"],"to":["ada"],"n":1}': "not JSON as",
        "{": "not JSON as",
    }
    for forged, cause in forgeries.items():
        assert cause in worker.run({"n": 1}, forged={"input": forged})
    assert "on other workers" in worker.run({"n": 1}, step="mac")
    assert fleet.notes() == []
    odd = [0.1, 1e16, -0.0, 12345678901234567890, "é\0😀", {}, None]
    assert [worker.run({"n": n}) for n in (9, odd)] == ["succeeded"] * 2


def test_an_item_and_its_undo_are_held_to_the_signed_list(desk, fleet, key, worker):
    def ref(path, **default):
        return {"$ref": path, **default}

    mapping = {"to": ref("item.to"), "n": ref("item.n", default=0), "at": ref("index")}
    undo = shell(**{"with": mapping | {"was": ref("steps.pay.status")}})
    items = [{"to": "ada", "n": ref("input.n")}, {"to": "bob"}]
    pay = shell(for_each=items, max_parallel=1, undo=undo, **{"with": mapping})
    sign(desk, key, {"pay": pay, "ship": shell("exit 1", needs=["pay"])})
    fleet.client.enqueue("w", {"n": 5})
    jobs = worker.jobs_to_the_end()
    assert list(jobs) == ["pay.0", "pay.1", "ship", "pay.1.undo", "pay.0.undo"]
    assert [name for name, (_, ended) in jobs.items() if ended.status != "succeeded"] == ["ship"]

    def forged(name, instance=None, **fields):
        job = jobs[name][0]
        value = dump(json.loads(job.input) | fields)
        return worker.judge(replace(job, input=value, instance=instance or name))

    assert forged("pay.0", n=6) == "succeeded"
    for name in ("pay.1", "pay.1.undo"):
        for fields in ({"to": "eve"}, {"to": "ada"}, {"n": 5}, {"at": 0}):
            assert "signed `with`" in forged(name, **fields)
    assert "signed `with`" in forged("pay.1.undo", was="; rm")
    for instance in ("pay", "pay.2", "pay.-1", "pay.x"):
        assert "no such item" in forged("pay.1", instance)


def test_a_configuration_must_be_signed_unless_it_is_the_default(desk, fleet, key, worker):
    fleet.write("wfq.toml", '[periods]\non_time = "2m"\n')
    fleet.define("w")
    desk.change("deploy", "--all", "--sign", key[0])
    assert worker.run() == "succeeded"
    signed = fleet.home.config()
    deployments.deploy(fleet.store, [], config=replace(signed, periods=Periods(on_time=1000)))
    assert "has signed the deployed wfq.toml" in worker.run()
    desk.change("rollback", "wfq.toml")
    assert worker.run() == "succeeded"
    fleet.store.call("HSET", fleet.store.key("config"), "json", "[")
    assert "cannot read the deployed wfq.toml" in worker.run()
    assert "cannot be read" in desk.change("deploy", "w", exits=1)["error"]
    deployments.deploy(fleet.store, [], config=Config())
    assert worker.run() == "succeeded"


def test_a_key_is_replaced_with_no_step_refused(desk, fleet, key, worker):
    new = desk.new_key("new")
    fleet.write("wfq.toml", '[periods]\non_time = "2m"\n')
    desk.ship("w", 1, "--sign", key[0])
    fleet.define("w")
    desk.change("deploy", "--all", "--sign", key[0])
    worker.restart(key[1], new[1])
    assert worker.run() == "succeeded"
    desk.change("deploy", "--all", "--sign", new[0])
    assert set(desk.history("w")[0]["signers"]) == {key[1], new[1]}
    worker.restart(new[1])
    assert worker.run() == "succeeded"
    desk.change("rollback", "w")
    assert "no key that worker x trusts" in worker.run()


def test_a_worker_process_obeys_its_keys_and_nothing_else_that_celery_offers(desk, fleet, key):
    process = fleet.start("worker", "--name", "x", "--concurrency", "1", "--trust", key[1])
    coordinator = coordinate(fleet)
    fleet.define("w", {"only": fleet.noted(**{"with": {"to": "ada"}})})
    assert (
        "No key that worker x trusts has signed w" in desk.change("deploy", "w", exits=1)["error"]
    )

    def error_of_a_run():
        ended = len(fleet.ledger())
        fleet.client.enqueue("w")
        [line] = wait_until(settled_until(coordinator, lambda: fleet.ledger()[ended:]))
        return line["error"]

    desk.change("deploy", "w", "--waive-blockers", "to see it refused")
    assert "no key that worker x trusts" in error_of_a_run()
    [member] = members.living(fleet.store, "worker")
    for question in ("{", '{"from": "x", "programs": [["sh", []]], "secrets": []}'):
        fleet.store.call("RPUSH", fleet.store.key("inquiries", member.incarnation), question)
    reply = desk.change("deploy", "w", "--sign", key[0])
    assert [finding["check"] for finding in reply["preflight"]] == ["git"]

    def forged_attempt(run, value):
        job = {"bundle": reply["deployed"][0]["bundle"], "step": "only", "occurrence_key": ""}
        fleet.store.call(
            *("HSET", fleet.store.key("attempt", run, "only", 1), "state", "pending"),
            *("partition", 0, "queue", "general", "input", value),
            *("job", json.dumps(job | {"idempotency_key": run})),
        )
        return json.loads(make_hint(AttemptId(run, "only", 1), "w/only", "general"))

    class Marking:
        def __reduce__(self):
            return os.mkdir, (str(fleet.folder / "unpickled"),)

    hint = json.loads(make_hint(AttemptId("absent", "only", 1), "w/only", "general"))
    follower = {"task": "wfq.step", "args": [], "kwargs": {}, "options": {"queue": "followed"}}
    followed = {"body": json.dumps([["absent:only:1"], {}, {"callbacks": [follower]}])}
    pickled = {
        "body": base64.b64encode(pickle.dumps(Marking())).decode(),
        "content-type": "application/x-python-serialize",
        "content-encoding": "binary",
        "properties": hint["properties"] | {"body_encoding": "base64"},
    }
    for message in (
        hint | pickled,
        hint | followed,
        hint | followed | {"headers": hint["headers"] | {"task": "celery.accumulate"}},
        forged_attempt("../outside", '{"to":"ada"}'),
        forged_attempt("altered", '{"to":"eve"}'),
        forged_attempt("replayed", '{"to":"ada"}'),  # which signing does not prevent
    ):
        fleet.store.call("LPUSH", fleet.store.key("queue:general"), json.dumps(message))
    assert [note[2] for note in wait_until(fleet.notes)] == ["replayed"]
    assert (fleet.keys("*followed*"), (fleet.folder / "unpickled").exists()) == ([], False)

    orders = {"cancel_consumer": {"queue": "queue:general"}, "objgraph": {}, "shutdown": {}}
    with make_app(fleet.url, fleet.prefix) as app:
        ask = partial(app.control.broadcast, destination=["wfq@x"], reply=True, timeout=45)
        for order, arguments in orders.items():
            assert ask(order, arguments) == [{"wfq@x": {"error": f"KeyError('{order}')"}}]
        assert ask("ping") == [{"wfq@x": {"ok": "pong"}}]
    assert (error_of_a_run(), len(fleet.notes()), process.poll()) == (None, 2, None)
