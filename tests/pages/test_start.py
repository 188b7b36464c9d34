import re

from tests.by_hand import coordinate
from tests.fleet import shell
from tests.pages.filling import Filling, marks_of, record
from tests.pages.visiting import MARKUP, holds_markup_as_text
from wfq.ledger import budgets, deployments, runs
from wfq.web.pages import start

ORDER = record(
    ["order", "to"],
    order={"type": "integer", "minimum": 1},
    to=record(["email"], email={"type": "string", "format": "email"}),
    tags={"type": "array", "items": {"type": "string", "maxLength": 3}},
)
GOOD = {"order": "12345678901234567890", "email": "ana@x.test"}


def opened(visitor, workflow="w"):
    reply = visitor.get("/start", params={"workflow": workflow})
    assert reply.status_code == 200, reply.text
    return Filling(reply.text)


def input_of(fleet, reply):
    assert reply.status_code == 200, reply.text
    return runs.read(fleet.store, reply.json()["go"].removeprefix("/runs/")).state.input


def test_a_form_starts_one_run_however_often_it_is_sent_and_a_new_form_another(site, fleet):
    fleet.deploy("w", input=ORDER)
    visitor = site.visitor()
    form = opened(visitor)
    first, again = (visitor.post("/start", json=form.typed(GOOD)) for _ in range(2))
    assert input_of(fleet, first) == {"order": 12345678901234567890, "to": {"email": "ana@x.test"}}
    assert again.json() == first.json()
    changed = visitor.post("/start", json=form.typed(GOOD | {"order": "2"})).json()
    assert (changed["code"], f"/runs/{changed['run_id']}") == ("started-before", first.json()["go"])
    assert len(fleet.keys("run:*")) == 1
    visitor.post("/start", json=opened(visitor).typed(GOOD))
    assert len(fleet.keys("run:*")) == 2


def test_a_form_starts_nothing_that_has_gained_effects_since_it_was_shown(site, fleet):
    fleet.deploy("w")
    visitor = site.visitor()
    form = opened(visitor).typed()
    fleet.deploy("w", {"only": shell(side_effects=["write"])})
    assert visitor.post("/start", json=form).json()["code"] == "stale"
    form = opened(visitor).typed()
    fleet.deploy("w", {"only": shell(side_effects=["write"]), "harmless": shell()})
    assert visitor.post("/start", json=form).status_code == 200
    assert len(fleet.keys("run:*")) == 1


def test_only_a_token_that_may_deploy_sees_the_arguments_of_what_is_to_run(site, fleet):
    steps = {"ask": {"kind": "human", "prompt": "Go?"}, "go": shell("pw=hunter2", needs=["ask"])}
    fleet.deploy("w", steps)
    run, _ = fleet.client.enqueue("w"), coordinate(fleet)
    visitors = site.visitor("read", "enqueue"), site.visitor()
    for path in ("/start?workflow=w", f"/approvals/{run.id}/ask"):
        assert ["hunter2" in each.get(path).text for each in visitors] == [False, True]


def test_the_validator_marks_each_field_that_it_refuses(site, fleet):
    fleet.deploy("w", input=ORDER)
    visitor = site.visitor()
    form = opened(visitor)
    reply = visitor.post("/start", json=form.typed({"order": "0", "tags": ["a", "", "long"]}))
    assert marks_of(reply, form) == {
        "order": "This must be at least 1, and is 0.",
        "email": "This is required.",
        "tags": 'This must have a length of at most 3, and is "long".',
    }
    assert reply.json()["marks"][-1]["item"] == 1
    reply = visitor.post("/start", json=form.typed(as_json="on", json='{"order": 1, "to": {}}'))
    assert marks_of(reply, form) == {
        "The whole value, as JSON": "input.to lacks the required field email."
    }
    assert fleet.keys("run:*") == []


def test_refusals_are_told_plainly(site, fleet):
    fleet.deploy("w", input=record(n="integer"), queue_size=1)
    visitor = site.visitor("read", "enqueue")

    def told(form=None, **fields):
        reply = visitor.post("/start", json=(form or opened(visitor)).typed(**fields)).json()
        return reply.get("said") or f"{reply['code']}: {reply['detail']}"

    keyed = opened(visitor)
    assert told(keyed, key="order-7") == told(keyed, key="order-7") == "Started w."
    assert told(key="order-7").startswith("duplicate: The key order-7 has already started run")
    assert "with a different input" in told(key="order-7", f1="1")
    assert "needs admin" in told(key="schedule:2030-01-01T00:00:00Z")
    assert [told()[:5] for _ in range(2)] == ["Start", "busy:"]
    deployments.set_paused(fleet.store, "w", True)
    assert told().startswith("paused: w is paused.")
    assert "is paused" in visitor.get("/start?workflow=w").text
    deployments.set_paused(fleet.store, "w", False)
    plan = fleet.deploy("w", input=record(other="integer"), budget_usd_month=1).plan
    budgets.charge(fleet.store, [plan], 2, budgets.new_token())
    assert told().startswith("budget: w has spent its budget_usd_month")
    assert told(keyed).startswith("stale: A deployment has changed the schema")
    deployments.deploy(fleet.store, [], remove=["w"])
    assert "No workflow named 'w' is deployed" in told(keyed)
    assert visitor.get("/start?workflow=w").status_code == 404


def test_an_input_need_not_be_an_object_or_be_what_the_caller_sends(site, fleet):
    visitor = site.visitor()
    into = [{"type": "manual", "into": {"n": {"$ref": "payload.count"}}}]
    for fields, typed, value in (
        ({}, {}, {}),
        ({"input": {"type": "string"}}, {"Input": "hi"}, "hi"),
        ({"input": record("n", n="integer"), "triggers": into}, {"Input": '{"count":2}'}, {"n": 2}),
        ({"triggers": [{"type": "manual", "body": "url"}]}, {"url": "a:b"}, {"url": "a:b"}),
    ):
        fleet.deploy("w", **fields)
        assert input_of(fleet, visitor.post("/start", json=opened(visitor).typed(typed))) == value


def test_the_page_tells_of_effects_also_in_children_and_shows_markup_as_text(site, fleet):
    pay = shell(MARKUP, needs=["ask"], side_effects=["money"])
    fleet.deploy("child", {"ask": {"kind": "human", "prompt": "Pay?"}, "pay": pay})
    steps = {
        "log": shell(side_effects=["write"]),
        "bill": {"kind": "workflow", "workflow": "child"},
    }
    fleet.deploy("w", steps, input=record(**{MARKUP: {"enum": [MARKUP], "title": MARKUP}}))
    visitor = site.visitor()
    html = visitor.get("/start?workflow=w").text
    assert re.search("bill.*moves money.*log.*writes", html, re.DOTALL)
    for path in ("/start?workflow=w", "/start?workflow=child", "/start", f"/start?q={MARKUP}"):
        assert holds_markup_as_text(visitor.get(path).text), path


def test_the_picker_pages_and_filters_within_scope_and_namespace(site, fleet, monkeypatch):
    monkeypatch.setattr(start, "PAGE", 2)
    for name in ("ops/a", "ops/b", "ops/c", "w"):
        fleet.deploy(name)
    confined = site.visitor("read", "enqueue", namespace="ops")

    def listed(query):
        return re.findall('id="workflow-(.*?)"', confined.get(f"/start?{query}").text)

    assert [listed(q) for q in ("", "after=ops/b", "q=OPS+c", "q=w")] == [
        ["ops/a", "ops/b"],
        ["ops/c"],
        ["ops/c"],
        [],
    ]
    foreign = opened(site.visitor()).typed()
    for visitor in (confined, site.visitor("read"), site.visitor("approve", "enqueue")):
        assert visitor.get("/start?workflow=w").status_code == 403
        for path in ("/start", "/start/json"):
            assert visitor.post(path, json=foreign).status_code == 403
    reply = confined.post("/start", json=opened(confined, "ops/a").typed()).json()
    assert reply["said"] == "Started ops/a."
