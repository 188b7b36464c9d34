"""`after` triggers on a real Redis, with the test as coordinator and worker."""

import json
from types import SimpleNamespace

import pytest

from tests.children.kin import DROPPED, FAILED, Kin, call, gives, unsafe
from tests.engine.driving import ref
from tests.fleet import shell
from tests.halts import hold, pause, window
from tests.waiting import wait_until
from wfq.engine import coordinator, following
from wfq.ledger import deployments, links, renames
from wfq.model.errors import FleetUnavailable
from wfq.model.times import HOUR
from wfq.monitor.doctor import queues as checks
from wfq.monitor.metrics import FleetCollector

SECRET = {"card": "4111"}


def after(workflow="up", **fields):
    return {"type": "after", "workflow": workflow, **fields}


def upstream(fleet, name="up", step=None, **fields):
    return fleet.deploy(name, {"only": step or shell()}, result=ref("steps.only.output"), **fields)


def follower(fleet, *triggers, name="down", steps=None, **fields):
    fields = {"queue_size": 10, **fields}
    return fleet.deploy(name, steps, triggers=list(triggers or [after()]), **fields)


def finish(kin, outcome=None, workflow="up"):
    """One run of the upstream, and then whatever follows."""
    run = kin.start(workflow)
    kin.work({f"{workflow}/only": [outcome or gives({"n": 1})]})
    return run


def inputs(kin, name="down/only"):
    return [json.loads(held.claim.input) for held in kin.begun if held.name == name]


def lines(fleet, workflow="down"):
    return [line for line in fleet.ledger() if line["workflow"] == workflow]


def owed(fleet):
    return fleet.keys("links:*") + fleet.keys("handover:*") + fleet.keys("followers")


@pytest.fixture
def unfollowed(kin, monkeypatch):
    """Ends upstream runs as a coordinator would that dies just after each one's final commit."""

    def end(*outcomes):
        with monkeypatch.context() as patch:
            patch.setattr(coordinator, "follow", lambda *_: None)
            runs = [finish(kin, outcome) for outcome in outcomes or [None]]
        assert owed(kin.fleet)
        return runs

    return end


def test_each_follower_runs_once_with_the_result_and_the_upstream_runs_id(fleet, kin):
    upstream(fleet)
    follower(fleet)
    into = {"count": ref("payload.n"), "of": ref("trigger.upstream_run_id"), "fixed": [True]}
    reads = shell(**{"with": [ref("input"), ref("trigger.upstream_run_id")]})
    follower(fleet, after(into=into), name="other", steps={"only": reads})
    run = finish(kin)
    assert inputs(kin) == [{"n": 1}]
    assert inputs(kin, "other/only") == [[{"count": 1, "of": run.id, "fixed": [True]}, run.id]]
    [line] = lines(fleet)
    assert (line["trigger"], line["occurrence_key"]) == ("after", f"after:up:{run.id}")
    assert (line["status"], owed(fleet)) == ("succeeded", [])


def test_each_way_of_ending_starts_the_links_of_its_status(fleet, kin):
    upstream(fleet, step=unsafe())
    upstream(fleet, "late", deadline_ms=1)
    statuses = ("succeeded", "failed", "completed")
    for status in statuses:
        follower(fleet, after(status=status), after("late", status=status), name=status)
    ended = [finish(kin, outcome) for outcome in (gives(7), FAILED, DROPPED)]
    ended += [kin.start("up"), kin.start("late")]
    ended[-2].stop()
    wait_until(lambda: kin.settle() or all(map(kin.line, ended)))
    for hint in fleet.hints():  # Those of the attempts that were withdrawn.
        if json.loads(hint)["headers"]["id"][:36] in {run.id for run in ended}:
            fleet.store.call("LREM", fleet.store.key("queue", "general"), 0, hint)
    kin.work()

    good, *failures = inputs(kin, "completed/only")
    assert inputs(kin, "succeeded/only") == [good] == [7]
    assert {each["status"] for each in failures} == {"failed", "abandoned", "stopped", "timed_out"}
    assert inputs(kin, "failed/only") == [each for each in failures if each["status"] != "stopped"]
    error = kin.line(ended[1])["error"]
    assert failures[0] == {
        "workflow": "up",
        "run_id": ended[1].id,
        "status": "failed",
        "error": error,
    }


def test_an_end_that_nobody_follows_leaves_nothing(fleet, kin, monkeypatch):
    monkeypatch.setattr(coordinator, "follow", lambda *_: None)
    upstream(fleet)
    follower(fleet, after(status="failed"), after(enabled=False))
    finish(kin)
    assert owed(fleet) == []


def test_the_first_trigger_that_fits_starts_the_only_run(fleet, kin):
    upstream(fleet)
    follower(fleet, after(status="failed", into="bad"), after(status="completed", into="any"))
    finish(kin, FAILED)
    finish(kin)
    assert inputs(kin) == ["bad", "any"]


def test_links_outlast_their_coordinator_and_the_upstreams_values(fleet, kin, unfollowed):
    upstream(fleet)
    follower(fleet)
    for run in unfollowed(gives(1), gives(2), gives(3)):
        fleet.store.call("DEL", fleet.store.key("run", run.id))
    kin.coordinator.leave()
    heir = Kin(fleet)
    heir.work()
    assert (inputs(heir), owed(fleet)) == ([1, 2, 3], [])


def test_a_write_that_is_sent_again_settles_no_other_link(fleet, kin, unfollowed, monkeypatch):
    upstream(fleet)
    follower(fleet)
    unfollowed(gives(1), gives(2))
    sent, settle = [], links.settle

    def lose_the_reply(*arguments):
        sent.append(arguments)
        settle(*arguments)
        raise FleetUnavailable

    monkeypatch.setattr(links, "settle", lose_the_reply)
    with pytest.raises(FleetUnavailable):
        kin.settle()
    monkeypatch.setattr(links, "settle", settle)
    settle(*sent[0])
    kin.work()
    assert (inputs(kin), len(lines(fleet)), owed(fleet)) == ([1, 2], 2, [])


def test_a_link_with_no_room_is_dropped_with_a_line_and_an_alert(fleet, kin, unfollowed):
    upstream(fleet)
    follower(fleet, queue_size=0, alert="high")
    follower(fleet, after("down", status="completed", into=1), name="last")
    _, second = unfollowed(None, None)
    kin.work()
    dropped, ran = lines(fleet)
    assert (dropped["status"], dropped["occurrence_key"]) == ("dropped", f"after:up:{second.id}")
    [alert] = fleet.alerts()
    assert (alert["kind"], alert["severity"]) == ("run_dropped", "high")
    assert [line["occurrence_key"] for line in lines(fleet, "last")] == [
        f"after:down:{ran['run_id']}"
    ]


@pytest.mark.parametrize(
    ("reason", "meanwhile"),
    [
        ("paused", lambda fleet: deployments.set_paused(fleet.store, "down", True)),
        ("budget", lambda f: f.store.call("HSET", f.store.key("spend", "down"), "spent", 10**10)),
        ("removed", lambda fleet: deployments.deploy(fleet.store, [], remove=["down"])),
        ("removed", lambda fleet: follower(fleet, after(status="failed"))),
    ],
)
def test_a_link_that_may_not_start_is_a_skip_row(fleet, kin, unfollowed, reason, meanwhile):
    upstream(fleet)
    follower(fleet, budget_usd_month=1)
    [run] = unfollowed()
    meanwhile(fleet)
    assert (kin.work(), owed(fleet)) == ([], [])
    rows = [(row["workflow"], row["occurrence_key"], row["reason"]) for row in fleet.skips()]
    assert rows == [("down", f"after:up:{run.id}", reason)]


@pytest.mark.parametrize("halt", [hold, window, pause])
def test_a_halt_drops_no_link_or_event_for_want_of_a_queue(fleet, kin, wfq, halt):
    upstream(fleet)
    follower(fleet, after(), {"type": "event", "name": "e"}, queue_size=0)
    kin.start("up")
    held = kin.claim()
    with halt(fleet):
        kin.report(held, gives(1))
        for value in (2, 3):
            assert "Held, so the run waits: down." in wfq(f"emit e --input {value}")
        assert (kin.work(), owed(fleet)) == ([], [])
    kin.work()
    assert (inputs(kin), fleet.skips(), fleet.alerts()) == ([1, 2, 3], [], [])


def test_links_that_wait_are_in_status_the_doctor_and_the_metrics(fleet, unfollowed, wfq):
    upstream(fleet)
    follower(fleet)
    first, _ = unfollowed(None, None)
    setup = SimpleNamespace(store=fleet.store)
    assert ("not yet runs: 2 for down" in wfq("status"), checks.links(setup)) == (True, None)
    fleet.store.call("HINCRBY", fleet.store.key("handover", first.id), "at", -HOUR)
    assert "2 for down" in str(checks.links(setup))
    figures = {m.name: m.samples for m in FleetCollector(fleet.store).collect()}
    assert figures["wfq_links_wait_seconds"][0].value >= 3600


def test_a_link_waits_while_redis_is_short_of_memory(fragile_fleet):
    fleet, kin, call = fragile_fleet, Kin(fragile_fleet), fragile_fleet.store.call
    upstream(fleet)
    follower(fleet)
    kin.start("up")
    call("CONFIG", "SET", "maxmemory", 1)
    assert (kin.work(), lines(fleet)) == (["up/only"], [])
    call("CONFIG", "SET", "maxmemory", 0)
    assert (kin.work(), owed(fleet)) == (["down/only"], [])


def test_a_result_that_misses_the_schema_fails_a_run_that_can_be_retried(fleet, kin):
    upstream(fleet)
    reads = {"only": shell(**{"with": [ref("input"), ref("trigger.upstream_run_id")]})}
    follower(fleet, steps=reads, input={"required": ["name"]})
    run = finish(kin)
    [line] = lines(fleet)
    assert (line["status"], [alert["kind"] for alert in fleet.alerts()]) == (
        "failed",
        ["run_failed"],
    )
    follower(fleet, steps=reads)
    fleet.client.get_run(line["run_id"]).retry(latest=True)
    kin.work()
    assert inputs(kin) == [[{"n": 1}, run.id]]


def test_a_result_that_into_cannot_read_is_dropped_and_holds_up_no_other(fleet, kin, unfollowed):
    upstream(fleet)
    follower(fleet, after(into=ref("payload.n")))
    unfollowed(gives(SECRET), gives({"n": 2}))
    kin.work()
    assert (inputs(kin), [line["status"] for line in lines(fleet)]) == (
        [2],
        ["dropped", "succeeded"],
    )
    [alert] = fleet.alerts()
    assert "payload has no field n" in alert["message"]
    assert "4111" not in json.dumps([fleet.ledger(), alert])


def test_a_follower_whose_bundle_is_damaged_is_dropped(fleet, kin):
    upstream(fleet)
    fleet.store.call("DEL", fleet.store.key("blob", follower(fleet).hash))
    finish(kin)
    [line] = lines(fleet)
    assert (line["status"], "deploy the workflow again" in line["error"]) == ("dropped", True)


def test_a_continuation_is_followed_and_a_child_is_not(fleet, kin):
    upstream(fleet)
    follower(fleet, after(status="completed", into=ref("trigger.upstream_run_id")))
    fleet.deploy("parent", {"call": call("up")})
    kin.start("parent")
    assert kin.work() == ["up/only"]
    first = finish(kin, FAILED)
    second = first.retry()
    kin.work()
    assert inputs(kin) == [first.id, second.id]


def test_a_followers_child_knows_the_upstream_run(fleet, kin):
    upstream(fleet)
    reads = {"only": shell(**{"with": ref("trigger.upstream_run_id")})}
    fleet.define("inner", reads, triggers=[after(status="failed")])
    follower(fleet, steps={"call": call("inner")})
    run = finish(kin)
    assert inputs(kin, "inner/only") == [run.id]


def test_a_result_that_has_become_confidential_reaches_only_a_confidential_follower(fleet, kin):
    upstream(fleet)
    follower(fleet)
    follower(fleet, after(into="done"), name="told")
    upstream(fleet, data_class="confidential")
    follower(fleet, name="guarded")
    finish(kin, gives(SECRET))
    assert [inputs(kin, f"{name}/only") for name in ("down", "told", "guarded")] == [
        [],
        ["done"],
        [SECRET],
    ]
    assert "is confidential, and down is internal" in lines(fleet)[0]["error"]
    assert lines(fleet, "guarded")[0]["data_class"] == "confidential"


def test_a_renamed_upstream_is_followed_under_either_name(fleet, kin):
    upstream(fleet)
    follower(fleet)
    early = kin.start("up")
    renames.apply(fleet.store, [renames.Rename("up", "source", fleet.store.now())])
    upstream(fleet, "source")
    follower(fleet, after("source"), name="repointed")
    kin.work()
    late = finish(kin, workflow="source")
    keys = [f"after:up:{early.id}", f"after:source:{late.id}"]
    for name in ("down", "repointed"):
        assert [line["occurrence_key"] for line in lines(fleet, name)] == keys
    upstream(fleet)  # Another workflow takes the old name, and with it the old name's followers.
    finish(kin, workflow="source")
    assert (len(lines(fleet)), len(lines(fleet, "repointed"))) == (2, 3)


def test_a_renamed_followers_links_wait_for_its_deployment(fleet, kin, unfollowed):
    upstream(fleet)
    follower(fleet)
    unfollowed()
    renames.apply(fleet.store, [renames.Rename("down", "sink", fleet.store.now())])
    finish(kin)
    follower(fleet, name="sink")
    assert (kin.work(), owed(fleet), fleet.skips()) == (["sink/only"] * 2, [], [])


def test_a_new_name_that_is_never_deployed_is_given_up(fleet, kin):
    upstream(fleet)
    follower(fleet)
    renames.apply(fleet.store, [renames.Rename("down", "sink", fleet.store.now())])
    finish(kin)
    fleet.store.call("HSET", fleet.store.key("workflow", "sink"), "awaited_until", 1)
    kin.settle()
    finish(kin)
    assert [(row["workflow"], row["reason"]) for row in fleet.skips()] == [("sink", "removed")]
    assert owed(fleet) + fleet.keys("listeners:*") == []


def test_a_circle_that_separate_deployments_closed_comes_to_an_end(fleet, kin, monkeypatch):
    monkeypatch.setattr(following, "LONGEST_CHAIN", 3)
    upstream(fleet)
    follower(fleet)
    fleet.define("down")
    upstream(fleet, triggers=[after("down")])
    kin.start("up")
    assert kin.work() == ["up/only", "down/only"] * 2
    assert "in a circle" in fleet.alerts()[0]["message"]
