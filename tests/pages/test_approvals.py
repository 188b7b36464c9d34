import re

import pytest

from tests.by_hand import coordinate, perform_next, settle, settled_until
from tests.client.test_approvals import ORDER, gated, parked
from tests.fleet import shell
from tests.pages.filling import Filling, marks_of, record
from tests.pages.visiting import MARKUP, holds_markup_as_text
from tests.waiting import wait_until
from wfq.ledger import runs
from wfq.web.pages import approvals

AMOUNT = record(["amount"], approved="boolean", amount={"type": "number", "maximum": 100})


def page(visitor, run_id, step="review"):
    reply = visitor.get(f"/approvals/{run_id}/{step}")
    assert reply.status_code == 200, reply.text
    return reply.text


def decide(visitor, run_id, step="review", typed=(), decision="approve", form=None, **more):
    form = form or Filling(page(visitor, run_id, step))
    body = form.typed(typed, decision=decision, **more)
    return visitor.post(f"/approvals/{run_id}/{step}", json=body)


def links(html):
    return re.findall(r'href="/approvals/([^/"]+)/([^/"]+)"', html.replace("%40", "@"))


def output_of(fleet, run, step="review"):
    return runs.read_step(fleet.store, run.id, step).output


def test_a_token_with_only_approve_finds_reads_and_approves(site, fleet):
    run, coordinator = parked(fleet, {"max_wait": "2d"})
    visitor, late = site.visitor("approve", name="ana"), site.visitor("approve")
    assert links(visitor.get("/approvals").text) == [(run.id, "review")]
    html = page(visitor, run.id)
    for words in ("Refund this order?", "12345678901234567890", "moves money", "countdown"):
        assert words in html
    assert "/runs/" not in html
    assert "does not stop" not in html
    assert visitor.get(f"/approvals/{run.id}/review/input").json() == ORDER

    assert decide(visitor, run.id, note="Rang\r\nthem").status_code == 200
    assert re.search("Approved.*token:ana", page(late, run.id), re.DOTALL)
    refused = decide(late, run.id, decision="decline", form=Filling(html)).json()
    assert (refused["code"], "by token:ana" in refused["detail"]) == ("already-decided", True)
    settle(coordinator)
    assert output_of(fleet, run) == {"approved": True, "note": "Rang\nthem"}
    assert "Rang\nthem" in page(late, run.id)
    assert "Nothing waits" in visitor.get("/approvals").text
    perform_next(fleet, coordinator)
    runs.delete_values(fleet.store, run.id)
    fleet.store.call("DEL", fleet.store.key("attempt", f"{run.id}:review:1"))
    assert re.search("Approved.*token:ana", page(late, run.id), re.DOTALL)


@pytest.mark.parametrize(
    ("schema", "typed", "decision", "output"),
    [
        (AMOUNT, {"amount": "9.95"}, "approve", {"approved": True, "amount": 9.95}),
        (AMOUNT, {"amount": "9"}, "decline", {"approved": False, "amount": 9}),
        (AMOUNT, {"amount": "nine"}, "decline", {"approved": False}),
        (AMOUNT, {"amount": "900"}, "decline", {"approved": False}),
        ({"type": "boolean"}, {}, "approve", True),
        ({"enum": ["a", "b"]}, {"Answer": "1"}, "approve", "b"),
        (record(note={"enum": ["a"]}), {"note": "0"}, "approve", {"approved": True, "note": "a"}),
        ({}, {}, "approve", {"approved": True}),
    ],
)
def test_the_form_gives_the_output_and_a_decline_needs_none(
    site, fleet, schema, typed, decision, output
):
    run, coordinator = parked(fleet, {"output": schema})
    reply = decide(site.visitor(), run.id, typed=typed, decision=decision)
    assert ("went without it" in reply.json()["said"]) is (output == {"approved": False})
    settle(coordinator)
    assert output_of(fleet, run) == output


def test_what_follows_has_neither_other_branches_nor_those_for_a_decline(site, fleet):
    declined = {"ref": "steps.review.output.approved", "equals": False}
    others = {"aside": shell(), "regret": shell(needs=["review"], when=declined)}
    fleet.deploy("w", gated() | others | {"log": shell(needs=["pay"])})
    run, _ = fleet.client.enqueue("w"), coordinate(fleet)
    assert re.findall("<strong>(.*?)<", page(site.visitor(), run.id)) == ["pay", "log"]


def test_the_pages_say_what_a_decline_does_not_stop_and_that_there_was_one(site, fleet):
    approved = {"ref": "steps.review.output.approved", "equals": True}
    steps = {
        "review": {"kind": "human", "prompt": "Go on?"},
        "guarded": shell(needs=["review"], when=approved),
        "behind": shell(needs=["guarded"]),
        "pay": shell(needs=["guarded"], side_effects=["money"]),
        "save": shell(needs=["review"], side_effects=["write"]),
    }
    fleet.deploy("w", steps)
    run, coordinator, visitor = fleet.client.enqueue("w"), coordinate(fleet), site.visitor()
    assert "does not stop <b>save</b>," in page(visitor, run.id)
    decide(visitor, run.id, decision="decline")
    settle(coordinator)
    perform_next(fleet, coordinator)
    ran = [name for name, step in run.inspect()["steps"].items() if step["status"] == "succeeded"]
    assert ran == ["review", "save"]
    assert "was declined by token:" in visitor.get(f"/runs/{run.id}").text
    assert "Step review was declined" in visitor.get("/activity").text


def test_an_answer_that_does_not_fit_is_marked_and_the_step_goes_on_waiting(site, fleet):
    schema = record(["amount", "note"], amount="integer", note={"type": "string", "minLength": 5})
    run, _ = parked(fleet, {"output": schema | {"additionalProperties": False}})
    visitor = site.visitor()
    form = Filling(page(visitor, run.id))
    required = dict.fromkeys(("amount", "Note"), "This is required.")
    assert marks_of(decide(visitor, run.id), form) == required
    assert list(marks_of(decide(visitor, run.id, typed={"amount": "1"}, note="ok"), form)) == [
        "Note"
    ]
    assert decide(visitor, run.id, decision="").status_code == 422
    assert len(run.approvals()) == 1


def test_a_stale_page_decides_no_later_iteration(site, fleet):
    again = {"ref": "steps.review.output.approved", "equals": True}
    exit = {"when": again, "rework": "draft", "max_iterations": 3}
    review = {"kind": "human", "prompt": "Good?", "needs": ["draft"], "exit": exit}
    fleet.deploy("w", {"draft": shell(), "review": review})
    run, coordinator, visitor = fleet.client.enqueue("w"), coordinate(fleet), site.visitor()
    assert "not waiting now" in page(visitor, run.id, "review@1")
    perform_next(fleet, coordinator)
    stale = Filling(page(visitor, run.id, "review@1"))
    run.decline("review")
    perform_next(fleet, settle(coordinator))

    for step in ("review@1", "review", "review@2"):
        assert decide(visitor, run.id, step, form=stale).status_code == 409
    assert "Declined" in page(visitor, run.id, "review@1")
    for step in ("review@1", "review"):
        html = page(visitor, run.id, step)
        assert (links(html), 'name="decision"' in html) == ([(run.id, "review@2")], False)
    assert decide(visitor, run.id, "review@2").status_code == 200


def test_each_item_in_a_child_run_is_decided_alone(site, fleet):
    fleet.deploy("child", gated(for_each=["first", "second"], **{"with": {"$ref": "item"}}))
    fleet.deploy("parent", {"bill": {"kind": "workflow", "workflow": "child"}})
    run, coordinator = fleet.client.enqueue("parent"), coordinate(fleet)
    visitor = site.visitor("approve")
    [(child, one), (_, two)] = links(page(visitor, run.id, "bill/review"))
    assert (one, two, child != run.id) == ("review.0", "review.1", True)
    html = page(visitor, child, two)
    assert (">second<" in html, ">first<" in html) == (True, False)
    assert decide(visitor, child, one, form=Filling(html)).json()["code"] == "stale"
    assert decide(visitor, child, two).status_code == 200
    settle(coordinator)
    assert links(page(visitor, child, two)) == [(child, one)]


def test_an_expired_step_says_so_and_takes_no_decision(site, fleet):
    visitor = site.visitor()
    run, coordinator = parked(fleet, {"max_wait": "100ms"})
    assert visitor.get(f"/approvals/{run.id}/nothing").status_code == 404
    wait_until(lambda: "Expired" in page(visitor, run.id))
    wait_until(settled_until(coordinator, lambda: run.inspect()["status"] == "failed"))
    assert re.search("Expired.*<time", page(visitor, run.id), re.DOTALL)
    runs.delete_values(fleet.store, run.id)
    assert re.search("Expired.*<time", page(visitor, run.id), re.DOTALL)
    reply = visitor.post(f"/approvals/{run.id}/review", json={"shown": "", "decision": "approve"})
    assert reply.json()["code"] == "not-waiting"


def test_a_confidential_run_shows_no_value_and_can_be_decided(site, fleet):
    run, coordinator = parked(fleet, data_class="confidential")
    visitor = site.visitor()
    html = page(visitor, run.id)
    assert f"wfq approvals {run.id}" in html
    html += visitor.get("/approvals").text + visitor.get(f"/approvals/{run.id}/review/input").text
    assert decide(visitor, run.id, note="planted-note").status_code == 200
    settle(coordinator)
    assert not re.search("planted|sha256", html + page(visitor, run.id))


def test_markup_and_hidden_characters_show_as_text_and_a_cut_input_says_so(site, fleet):
    fleet.deploy("refund", gated(prompt=MARKUP), max_concurrent_runs=2)
    run = fleet.client.enqueue("refund", {MARKUP: [MARKUP], "to": "pay\u202eevil"})
    large = fleet.client.enqueue("refund", [*range(9000), "the-end"])
    coordinator, visitor = coordinate(fleet), site.visitor()
    for html in (page(visitor, run.id), visitor.get("/approvals").text):
        assert holds_markup_as_text(html)
        assert ("\u202e" in html, "\\u202e</mark>" in html) == (False, True)
    assert "only the start" not in page(visitor, run.id)
    assert "only the start" in page(visitor, large.id)
    assert "the-end" in visitor.get(f"/approvals/{large.id}/review/input").text
    assert "withheld" in page(site.visitor("read"), large.id)
    decide(visitor, run.id, note=MARKUP)
    settle(coordinator)
    assert holds_markup_as_text(page(visitor, run.id))


def test_the_list_is_paged_oldest_first_and_all_keeps_to_scope_and_namespace(
    site, fleet, monkeypatch
):
    monkeypatch.setattr(approvals, "PAGE", 2)
    coordinator, ids = coordinate(fleet), []
    for name in ("other", "ops/b", "other", "ops/a", "ops/b"):
        fleet.deploy(name, gated(), max_concurrent_runs=5)
        ids.append(fleet.client.enqueue(name).id)
        settle(coordinator)
    confined, reader = site.visitor("approve", namespace="ops"), site.visitor("read")

    def pages(visitor, path="/approvals"):
        html = visitor.get(path).text
        more = re.search(r'href="(/approvals\?after=\d+)"', html)
        return [
            [ids.index(run) for run, _ in links(html)],
            *(pages(visitor, more[1]) if more else []),
        ]

    assert pages(reader) == [[0, 1], [2, 3], [4]]
    assert pages(confined) == [[1, 3], [4]]
    assert "3 steps wait" in confined.get("/approvals").text
    assert pages(reader, "/approvals?workflow=other") == [[0, 2]]
    form = Filling(page(site.visitor(), ids[0]))
    assert 'name="decision"' not in page(reader, ids[0])
    for visitor in (confined, reader):
        assert decide(visitor, ids[0], form=form).status_code == 403
    for path in (f"/{ids[0]}/review", f"/{ids[0]}/review/input", "?workflow=other"):
        assert confined.get(f"/approvals{path}").status_code == 403
