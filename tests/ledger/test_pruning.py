"""Retention, with periods so short that they have passed, or so long that they have not."""

import pytest

from tests.by_hand import perform_next, settle
from tests.fleet import shell
from tests.ledger.ended_runs import FAILURE, HOUR, Keeper, alert_kinds, retain
from tests.waiting import wait_until
from wfq import UnknownRun
from wfq.definition.bundling import build_bundle
from wfq.definition.validate import validate
from wfq.ledger import admission, deployments, lines, renames
from wfq.ledger.bundles import Bundles
from wfq.model.request_ids import new_run_id
from wfq.model.runs import Origin
from wfq.model.times import DAY

NO_TIME = {"values": 0, "failed_values": 0, "ledger": 0}


@pytest.fixture
def keeper(keeper):
    return keeper.prune()


def life(fleet, *key):
    return fleet.store.call("PTTL", fleet.store.key(*key))


def traces(fleet, text):
    """The keys that have this text in their name, or anywhere in what they hold."""
    reads = {
        b"string": ("GET",),
        b"hash": ("HGETALL",),
        b"set": ("SMEMBERS",),
        b"list": ("LRANGE", 0, -1),
        b"zset": ("ZRANGE", 0, -1),
        b"stream": ("XRANGE", "-", "+"),
        b"none": ("EXISTS",),
    }

    def content(key):
        command, *rest = reads[fleet.store.call("TYPE", key)]
        return repr(fleet.store.call(command, key, *rest))

    keys = fleet.keys()
    return [key for key in keys if text in key + content(fleet.store.key(key))]


def test_after_retention_a_real_fleet_has_nothing_of_a_run(fleet):
    fleet.deploy("w", {"only": shell('echo hello >&2; mkdir -p "$WFQ_WORKDIR"; echo {}')})
    fleet.deploy("bad", {"only": shell("echo oh >&2; exit 1")})
    retain(fleet, keys=500)
    fleet.serve()
    good, bad = fleet.client.enqueue("w", key="good-key"), fleet.client.enqueue("bad")
    bad.wait(45)
    again = bad.retry()
    assert (good.wait(45)["status"], again.wait(45)["status"]) == ("succeeded", "failed")
    assert {f"{part}:{good.id}" for part in ("run", "history", "log")} < {*traces(fleet, good.id)}

    retain(fleet, **NO_TIME)
    for run in (good, bad, again):
        wait_until(lambda run=run: {*traces(fleet, run.id)} <= {"alerts"})
    assert fleet.keys("key:*") == fleet.keys("ledger:*") == []
    assert fleet.json("inspect", good.id[:8])["occurrence_key"] == "good-key"
    assert fleet.json("wait", bad.id, exits=1)["status"] == "failed"


def test_each_part_of_a_run_has_its_own_period(fleet, keeper):
    good, bad = keeper.end("good"), keeper.end("bad", FAILURE)
    once = Origin("w", deployments.deployed_bundle(fleet.store, "w"), "at-noon", "once")
    admission.admit(fleet.store, once, {})
    keeper.copy().prune()

    parts = [("run", good.id), ("history", good.id), ("run", bad.id), ("key", "w", "good")]
    assert [round(life(fleet, *part) / DAY) for part in parts] == [7, 7, 14, 90]
    assert life(fleet, "key", "w", "at-noon") == -1
    assert len(fleet.ledger()) == 2


def test_a_changed_period_reaches_runs_that_have_ended(fleet, keeper):
    fleet.deploy("private", data_class="confidential")
    good, bad, private = keeper.end(), keeper.end(outcome=FAILURE), keeper.end(workflow="private")
    retain(fleet, values=30 * DAY, failed_values=0)
    keeper.prune()
    assert round(life(fleet, "run", good.id) / DAY) == 30
    assert not bad.inspect()["values_shown"]
    assert 0 < life(fleet, "run", private.id) <= 300_000


def test_a_line_waits_for_its_values_and_holds_up_no_other(fleet, keeper):
    retain(fleet, values=0, ledger=0)
    bad, _ = keeper.end(outcome=FAILURE), keeper.end()
    keeper.copy().prune()
    assert [line["run_id"] for line in lines.newest_first(fleet.store, "w")] == [bad.id]
    retain(fleet, **NO_TIME)
    keeper.prune()
    assert fleet.ledger() == fleet.keys("ledger-held") == []


def test_a_line_stays_until_every_living_coordinator_has_copied_it(fleet, keeper):
    retain(fleet, **NO_TIME)
    run = keeper.end()
    keeper.prune()
    assert fleet.ledger()
    other = Keeper(fleet, "two")
    keeper.copy().prune()
    assert fleet.ledger()
    other.copy().prune()
    assert not fleet.ledger()
    assert keeper.ids() == other.ids() == [run.id]
    assert alert_kinds(fleet) == []


def test_a_dead_coordinator_holds_nothing_up_and_hears_what_it_missed(fleet, keeper):
    retain(fleet, **NO_TIME)
    first = keeper.end()
    dead = Keeper(fleet, "two").copy()
    missed = keeper.end()
    fleet.store.call("ZADD", fleet.store.key("alive:coordinator"), 0, dead.coordinator.member.name)
    keeper.copy().prune()
    assert fleet.ledger() == []
    assert fleet.store.call("HLEN", fleet.store.key("copies")) == 1

    last = keeper.end()
    assert Keeper(fleet, "two").copy().copy().ids() == [first.id, last.id]
    assert keeper.copy().ids() == [first.id, missed.id, last.id]
    [alert] = fleet.alerts()
    assert alert["kind"] == "ledger_gap"
    assert str(dead.path) in alert["message"]


def test_a_pruned_run_keeps_its_key_and_says_where_it_went(fleet, keeper):
    retain(fleet, **NO_TIME)
    run = keeper.end("once-only")
    keeper.copy().prune()
    twin = fleet.client.enqueue("w", key="once-only")
    assert (twin.duplicate, twin.id) == (True, run.id)
    for ask in (twin.wait, twin.inspect, lambda: fleet.client.get_run(run.id)):
        with pytest.raises(UnknownRun, match=r"stays in a coordinator's runs\.jsonl"):
            ask()
    assert "runs.jsonl" in fleet.wfq("runs").stderr


def test_a_pass_is_bounded(fleet, keeper):
    retain(fleet, **NO_TIME)
    bundle = fleet.deploy("full", queue_size=0)
    for number in range(301):
        origin = Origin("full", bundle.hash, str(number), "event")
        admission.admit_event(fleet.store, origin, {}, bundle.plan)
    keeper.copy()
    assert keeper.pruner.prune()
    assert len(fleet.ledger()) == 100
    keeper.prune()
    assert not fleet.ledger()
    assert len(set(keeper.ids())) == 300


def test_old_skip_rows_and_alerts_go_but_an_alert_has_a_day(fleet, keeper):
    store = fleet.store
    retain(fleet, ledger=HOUR)
    for stream in ("skips", "alerts"):
        for age in (2 * DAY, 2 * HOUR, 0):
            store.call("XADD", store.key(stream), f"{store.now() - age}-0", "age", age)
    keeper.prune()
    assert [row["age"] for _, row in store.newest_first("skips")] == ["0"]
    assert [row["age"] for _, row in store.newest_first("alerts")] == ["0", str(2 * HOUR)]


def test_an_old_name_is_forgotten_and_its_lines_and_keys_follow_the_new(fleet, keeper):
    keeper.end("used")
    renames.apply(fleet.store, [renames.Rename("w", "new", fleet.store.now())])
    fleet.deploy("new")
    keeper.copy().prune()
    assert deployments.known_workflows(fleet.store) == ["new", "w"]
    assert fleet.store.call("PEXPIRE", fleet.store.key("versions:w"), 0, "XX")
    keeper.prune()
    assert deployments.known_workflows(fleet.store) == ["new"]
    assert len(list(lines.newest_first(fleet.store, "new"))) == 1
    retain(fleet, **NO_TIME)
    keeper.prune()
    assert fleet.keys("ledger:*") == []
    assert fleet.client.enqueue("new", key="used").duplicate


def stored(fleet, name, script="echo {}", **fields):
    """A bundle that no deployment names, as `wfq run` of a file stores."""
    fleet.write("shared.sh", "echo {}")
    path = fleet.define(name, {"only": shell(argv=["sh", "shared.sh", script], **fields)})
    config = fleet.home.config()
    bundle = build_bundle(validate(fleet.home, path, config), config)
    Bundles(fleet.store).put(bundle)
    return bundle


def start(fleet, bundle, key):
    origin = Origin(bundle.plan.name, bundle.hash, key)
    call = admission.Call(new_run_id(), origin, {}, {})
    [answer] = admission.admit_calls(fleet.store, [call], bundle.plan)
    return fleet.client.get_run(answer.run_id)


def kept_after(fleet, keeper, milliseconds):
    """The bundles that are left once they have all aged this much."""
    store, listed = fleet.store, fleet.store.key("bundles")
    for bundle in store.call("ZRANGE", listed, 0, -1):
        store.call("ZINCRBY", listed, -milliseconds, bundle)
    keeper.prune()
    return {bundle.decode() for bundle in store.call("ZRANGE", listed, 0, -1)}


def test_a_bundle_goes_when_nothing_names_it(fleet, keeper):
    deployed = deployments.deployed_bundle(fleet.store, "w")
    active, queued = stored(fleet, "x", "1"), stored(fleet, "x", "2")
    start(fleet, active, "a"), start(fleet, queued, "b")
    before = fleet.keys()
    unused = stored(fleet, "x", "3", needs=["mac.files"])
    assert unused.hash in kept_after(fleet, keeper, 0)
    assert kept_after(fleet, keeper, 2 * HOUR) == {deployed, active.hash, queued.hash}

    assert {*fleet.keys()} - {"ledger-state"} == {*before} - {"ledger-state"}
    assert traces(fleet, unused.hash) == traces(fleet, "mac.files") == []
    assert Bundles(fleet.store).contents(active.contents) == active.contents != {}


def test_a_bundle_lasts_as_long_as_its_run_can_be_retried(fleet, keeper):
    bundle = stored(fleet, "x")
    run = start(fleet, bundle, "a")
    perform_next(fleet, settle(keeper.coordinator), outcome=FAILURE)
    assert bundle.hash in kept_after(fleet, keeper, 14 * DAY)
    assert run.inspect()["status"] == "failed"
    assert bundle.hash not in kept_after(fleet, keeper, 2 * HOUR)
    assert not any(fleet.keys(f"blob:{name}") for name in (bundle.hash, *bundle.contents))
