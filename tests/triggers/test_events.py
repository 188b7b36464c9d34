import json

import pytest

from tests.desk import desk_fixture, home_desk_fixture  # noqa: F401
from tests.fleet import shell
from wfq.client import events
from wfq.client.confinement import WHOLE_FLEET
from wfq.ledger import admission
from wfq.ledger.bundles import Bundles
from wfq.model.errors import FleetUnavailable
from wfq.model.tokens import Token

INTO = {"link": {"$ref": "payload.post.url"}, "key": {"$ref": "trigger.occurrence_key"}}


def on(name="post.made", **fields):
    return {"type": "event", "name": name, **fields}


def emit(fleet, value, id="7", token=WHOLE_FLEET, event="post.made"):
    sent = events.emit(fleet.store, Bundles(fleet.store), event, value, id, token=token)
    return {target.workflow: target for target in sent.targets}


def statuses(targets):
    return {name: target.status for name, target in targets.items()}


def test_an_emitter_that_dies_half_way_repeats_and_each_listener_runs_once(fleet, kin, monkeypatch):
    for name in "abc":
        fleet.deploy(name, triggers=[on()])
    admit = admission.admit_event

    def die_after_the_second(store, origin, *rest):
        answer = admit(store, origin, *rest)
        if origin.workflow == "b":
            raise FleetUnavailable
        return answer

    monkeypatch.setattr(admission, "admit_event", die_after_the_second)
    with pytest.raises(FleetUnavailable):
        emit(fleet, {})
    monkeypatch.setattr(admission, "admit_event", admit)
    assert statuses(emit(fleet, {})) == {"a": "duplicate", "b": "duplicate", "c": "started"}
    assert sorted(kin.work()) == ["a/only", "b/only", "c/only"]


def test_each_event_has_the_into_of_its_first_trigger(fleet, kin):
    triggers = [on(enabled=False, into=0), on(into=INTO), on(into=2), on("row.added", into=[3])]
    fleet.deploy("publish", triggers=triggers, queue_size=5)
    emit(fleet, {"post": {"url": "u"}})
    emit(fleet, {}, event="row.added")
    kin.work()
    given = [json.loads(held.claim.input) for held in kin.begun]
    assert given == [{"link": "u", "key": "event:post.made:7"}, [3]]


def test_a_payload_that_one_listener_cannot_use_is_refused_for_it_alone(fleet):
    fleet.deploy("any", triggers=[on()])
    fleet.deploy("mapped", triggers=[on(into=INTO)])
    fleet.deploy("typed", triggers=[on(into={"$ref": "payload.post"})], input={"type": "object"})
    targets = emit(fleet, {"post": 1})
    assert statuses(targets) == {"any": "started", "mapped": "refused", "typed": "refused"}
    assert "payload.post has no field url" in targets["mapped"].error
    assert "input.post cannot be sent" in emit(fleet, {"post": {1}}, "8")["mapped"].error
    mended = emit(fleet, {"post": {"url": "u"}})
    assert statuses(mended) == {"any": "duplicate", "mapped": "started", "typed": "started"}


def test_a_damaged_listener_keeps_an_event_from_no_other(fleet):
    fleet.store.call("DEL", fleet.store.key("blob", fleet.deploy("a", triggers=[on()]).hash))
    fleet.deploy("b", triggers=[on()])
    targets = emit(fleet, {})
    assert statuses(targets) == {"a": "refused", "b": "started"}
    assert "deploy the workflow again" in targets["a"].error


def test_a_filter_keeps_an_event_from_the_other_listeners(fleet):
    for name in ("billing/send", "hr/pay"):
        fleet.deploy(name, triggers=[on()])
    confined = emit(fleet, {}, token=Token("t", ("enqueue",), "billing"))
    assert statuses(confined) == {"billing/send": "started"}
    assert statuses(emit(fleet, {})) == {"billing/send": "duplicate", "hr/pay": "started"}


def test_with_no_fleet_into_is_applied_and_followers_are_said_not_to_start(offline):
    keep = {"only": shell(f'tee "{offline.journal}"')}
    offline.define("publish", keep, triggers=[on(into=INTO)])
    offline.define("announce", triggers=[{"type": "after", "workflow": "publish"}])
    done = offline.wfq("emit", "post.made", "--id", "7", "--input", '{"post": {"url": "u"}}')
    assert done.returncode == 0, done.stderr
    assert json.loads(offline.journal.read_text()) == {"link": "u", "key": "event:post.made:7"}
    assert "so it will not start announce." in done.stderr


@pytest.mark.parametrize("place", ["desk", "home_desk"])
def test_an_event_that_nothing_hears_is_met_with_a_near_name(place, request):
    desk = request.getfixturevalue(place)
    wait = {"kind": "wait", "event": "order.paid", "key": "7"}
    write = desk.fleet.deploy if place == "desk" else desk.fleet.define
    write("publish", {"pause": wait}, triggers=[on()])
    assert desk.text("emit", "post.mdae").endswith("Did you mean post.made?\n")
    assert desk.text("emit", "order.payed").endswith("Did you mean order.paid?\n")
    assert desk.text("emit", "unlike").endswith("or a step that waits for it.\n")
