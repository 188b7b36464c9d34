import html
import json
import re

from tests.by_hand import claim_next, coordinate, join, perform_next, settle, settled_until
from tests.fleet import shell
from tests.pages.test_activity import ASK, line, take_in
from tests.pages.visiting import MARKUP, holds_markup_as_text
from tests.waiting import wait_until
from wfq.client import run_records
from wfq.ledger import attempts, runs, step_logs
from wfq.ledger.bundles import Bundles
from wfq.model.outcome import Outcome
from wfq.model.runs import AttemptId

VALUE = "planted_value"
UNSAFE = shell(side_effects=["write"], output={"type": "integer"})


def gives(value, **more):
    return Outcome("succeeded", json.dumps(value).encode(), **more)


def write(fleet, run, text, instance="only", number=1, offset=0, worker="hand"):
    step_logs.append(
        fleet.store, AttemptId(run.id, instance, number), worker, offset, text.encode(), ()
    )


def shown(visitor, run, **query):
    reply = visitor.get(f"/runs/{getattr(run, 'id', run)}", params=query)
    assert reply.status_code == 200, reply.text
    return reply.text


def words(text):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", text)).split())


def value_in(text, name):
    found = re.search(f'<details id="{name}".*?</summary>(.*?)</details>', text, re.DOTALL)
    return found and json.loads(words(found[1]))


def bars(text, step):
    lane = re.search(f'id="lane-{step}".*?</a>', text, re.DOTALL)[0]
    return re.findall(r'<rect class="is-(\w+)"', lane)


def lose(fleet, coordinator):
    perform_next(fleet, coordinator, outcome=Outcome("dropped", error="the worker went"))


def test_a_step_shows_its_attempts_log_values_and_cost(fleet, site):
    mapping = {"with": {"said": {"$ref": "input.text"}}}
    fleet.deploy("one", {"only": shell(retries=1, **mapping)})
    run, visitor = fleet.client.enqueue("one", {"text": MARKUP}, key=MARKUP), site.visitor("read")
    coordinator, used = coordinate(fleet), {"tokens_in": 1200, "tokens_out": 5, "cost_usd": 0.25}
    write(fleet, run, f"\x1b[31m{MARKUP}\x1b[0m\n", worker=MARKUP)
    perform_next(fleet, coordinator, outcome=Outcome("failed", error=MARKUP, usage=used))
    live = shown(visitor, run, step="only")
    assert "Step only waits for a worker" in words(live)
    assert 'data-live="1.5"' in live
    assert "$0.2500" in live
    write(fleet, run, "the end", number=2, offset=7)
    perform_next(fleet, coordinator, outcome=gives([MARKUP], usage=used))

    step, whole = shown(visitor, run, step="only"), shown(visitor, run.id[:5])
    assert all(map(holds_markup_as_text, (live, step, whole)))
    assert (value_in(step, "input"), value_in(step, "output")) == ({"said": MARKUP}, [MARKUP])
    assert (value_in(whole, "input"), value_in(whole, "result")) == (
        {"text": MARKUP},
        {"only": [MARKUP]},
    )
    assert re.search("1 ?failed on hand .* 2 ?succeeded on hand", words(step))
    assert [kind for kind in bars(step, "only") if kind != "waiting"] == ["failed", "succeeded"]
    assert re.search(r"Cost\$0.5000 ?Tokens2,400 in, 10 out", words(whole))
    assert not re.search('data-live="[0-9]', whole)
    log = visitor.get(f"/runs/{run.id}/log")
    assert log.headers["content-type"].startswith("text/plain")
    assert log.text == f"only#1 | {MARKUP}\nonly#2 ~ 7 bytes left out\nonly#2 | the end\n"
    for typed in (MARKUP, "only.3", "only@2", "only.undo", "other"):
        assert "This run has no step" in shown(visitor, run, step=typed)


def test_a_long_log_shows_its_end(fleet, site):
    fleet.deploy("one")
    run, visitor = fleet.client.enqueue("one"), site.visitor("read")
    write(fleet, run, "the start\n" + "more\n" * 30_000 + "the end\n")
    text = shown(visitor, run)
    assert ("the start" in text, "the end" in text, "Open all of it" in text) == (False, True, True)
    assert visitor.get(f"/runs/{run.id}/log").text.startswith("only#1 | the start\n")


def test_a_wait_for_a_person_leads_to_the_approval_through_the_child(fleet, site):
    fleet.deploy("inner", ASK)
    fleet.deploy("outer", {"call": {"kind": "workflow", "workflow": "inner"}})
    run, visitor = fleet.client.enqueue("outer"), site.visitor()
    coordinator = coordinate(fleet)
    child = run.inspect()["steps"]["call"]["child_run_id"]
    assert f'href="/runs/{child}"' in shown(visitor, run)
    text = shown(visitor, child)
    assert f'href="/approvals/{child}/ask"' in text
    assert f'href="/runs/{run.id}?step=call"' in text
    assert "wfq approv" not in text + shown(visitor, run)
    assert set(bars(text, "ask")) == {"waiting"}
    fleet.client.get_run(child).approve("ask", by="Ada")
    settle(coordinator)
    assert "Approved by Ada" in words(shown(visitor, child, step="ask"))


def test_a_fan_outs_items_are_paged_live_and_ended(fleet, site, monkeypatch):
    monkeypatch.setattr(run_records, "_WIDE", 0)
    each = shell(for_each={"$ref": "input"}, on_error="continue", **{"with": {"$ref": "item"}})
    fleet.deploy("fan", {"each": each})
    run, visitor = fleet.client.enqueue("fan", list(range(100, 122))), site.visitor("read")
    coordinator = coordinate(fleet)

    def items(**query):
        text = shown(visitor, run, step="each", **query)
        return re.findall(r'id="item-each\.(\d+)">.*?data-status="(\w+)"', text, re.DOTALL)

    assert items(items=2) == [("20", "pending"), ("21", "pending")]
    for index in range(22):
        outcome = Outcome("failed", error="no") if index == 1 else gives(-index)
        perform_next(fleet, coordinator, outcome=outcome)
        if index == 2:
            assert [status for _, status in items()[:4]] == [
                *("succeeded", "failed", "succeeded", "waiting")
            ]
    assert items(items=99) == [("20", "succeeded"), ("21", "succeeded")]
    assert items(only="failed") == [("1", "failed")]
    last = shown(visitor, run, step="each.21")
    assert (value_in(last, "input"), value_in(last, "output")) == (121, -21)
    runs.delete_values(fleet.store, run.id)
    assert items() == [("1", "failed")]


def test_one_look_at_a_wide_run_does_not_change_what_another_is_showing(fleet, monkeypatch):
    monkeypatch.setattr(run_records, "_WIDE", 0)
    fleet.deploy("fan", {"each": shell(for_each=[1, 2, 3])})
    run, coordinator = fleet.client.enqueue("fan"), coordinate(fleet)
    first = run_records.live_record(fleet.store, Bundles(fleet.store), run.id)
    perform_next(fleet, coordinator)
    second = run_records.live_record(fleet.store, Bundles(fleet.store), run.id)
    assert [each.state.steps["each.0"].status for each in (first, second)] == [
        *("dispatched", "succeeded")
    ]


def test_each_iteration_shows_the_input_that_it_had(fleet, site):
    again = {"when": {"ref": "steps.b.output", "equals": 6}, "rework": "a", "max_iterations": 3}
    steps = {
        "a": shell(**{"with": {"$ref": "loop.previous", "default": "first"}}),
        "b": shell(needs=["a"], exit=again, **{"with": {"$ref": "steps.a.output"}}),
    }
    fleet.deploy("loop", steps)
    run, visitor = fleet.client.enqueue("loop"), site.visitor("read")
    coordinator = coordinate(fleet)
    for number in range(1, 7):
        perform_next(fleet, coordinator, outcome=gives(number))
    names = ("a@1", "b@1", "a@2", "b@2", "a", "b@3")
    inputs = [value_in(shown(visitor, run, step=name), "input") for name in names]
    assert inputs == ["first", 1, 2, 3, 4, 5]
    assert bars(shown(visitor, run), "a").count("succeeded") == 3


def test_a_confidential_run_shows_no_value_and_keeps_its_result(fleet, site):
    steps = {
        "each": shell(for_each={"$ref": "input.list"}),
        "check": shell(needs=["each"], output={"enum": [1]}, on_error="tolerate"),
        "hear": {"kind": "wait", "needs": ["each"], "event": "paid", "key": {"$ref": "input.key"}},
    }
    fleet.deploy("secret", steps, data_class="confidential", concurrency=2)
    run, visitor = fleet.client.enqueue("secret", {"list": [VALUE], "key": VALUE}), site.visitor()
    coordinator = coordinate(fleet)

    def look():
        texts = [shown(visitor, run, step=step) for step in ("", *steps, "each.0")]
        assert all("This run is confidential" in text for text in texts)
        others = ("/activity", f"/runs/{run.id}/log", f"/runs/{run.id}/retry")
        assert VALUE not in "".join([*texts, *(visitor.get(path).text for path in others)])

    look()
    write(fleet, run, VALUE, "each.0")
    for _ in range(2):
        perform_next(fleet, coordinator, outcome=gives(VALUE, stderr=VALUE))
    look()
    assert "waits for the event paid" in shown(visitor, run)
    fleet.client.emit("paid", VALUE, key=VALUE)
    settle(coordinator)
    look()
    assert VALUE in json.dumps(run.result(30))


def test_a_run_without_values_shows_its_line_and_says_why(fleet, site):
    fleet.deploy("one")
    run, visitor = fleet.client.enqueue("one"), site.visitor()
    perform_next(fleet, coordinate(fleet), outcome=Outcome("failed", error="it broke"))
    runs.delete_values(fleet.store, run.id)
    text = shown(visitor, run, step="only")
    assert all(each in text for each in ("passed their retention", "on hand", "it broke"))
    assert ('id="run-graph"' in text, "retry-button" in text) == (True, False)
    assert "its values are gone" in visitor.get(f"/runs/{run.id}/retry").text
    fleet.deploy("one", {"other": shell()})
    assert 'id="run-graph"' not in shown(visitor, run)
    taken, dropped = take_in(fleet, [line("elsewhere"), line("one", "dropped", steps={})])
    assert "made in-process" in shown(visitor, taken, step="only")
    assert "dropped before it began" in shown(visitor, dropped)


def test_an_undo_is_foretold_and_shown(fleet, site):
    undo = shell(**{"with": {"$ref": "steps.book.output"}})
    fleet.deploy("one", {"book": shell(undo=undo), "ask": ASK["ask"] | {"needs": ["book"]}})
    run, visitor = fleet.client.enqueue("one"), site.visitor()
    coordinator = coordinate(fleet)
    perform_next(fleet, coordinator, outcome=gives("seat 7"))
    assert "is then undone: book." in words(shown(visitor, run))
    visitor.post(f"/runs/{run.id}/stop", json={})
    settle(coordinator)
    assert "is being undone" in shown(visitor, run)
    perform_next(fleet, coordinator)
    assert "Its undo is book.undo succeeded" in words(shown(visitor, run, step="book"))
    assert value_in(shown(visitor, run, step="book.undo"), "input") == "seat 7"


def test_a_report_that_came_late_is_shown(fleet, site):
    fleet.periods(attempt_lease="500ms")
    fleet.deploy("one", {"send": UNSAFE | {"timeout_ms": 100}})
    run, coordinator = fleet.client.enqueue("one"), coordinate(fleet)
    claim = claim_next(fleet, join(fleet, "mac"))
    wait_until(settled_until(coordinator, run.has_ended))
    assert attempts.report(fleet.store, *claim, gives(7)) == "late"
    text = shown(site.visitor("read"), run, step="send")
    assert "worker mac reported that it had succeeded" in text
    assert (value_in(text, "late"), bars(text, "send")[-1]) == (7, "unknown")


def test_scopes_and_namespaces_are_the_apis(fleet, site):
    fleet.deploy("shop/pay", ASK)
    run = fleet.client.enqueue("shop/pay")
    coordinator, path = coordinate(fleet), f"/runs/{run.id}"
    reader, stranger, approver = (
        site.visitor("read"),
        site.visitor(namespace="other"),
        site.visitor("approve", "enqueue"),
    )
    for visitor in (stranger, approver):
        assert {visitor.get(path + end).status_code for end in ("", "/log", "/retry")} == {403}
    for visitor in (reader, stranger, approver):
        replies = (visitor.post(path + end, json={}) for end in ("/stop", "/retry"))
        assert {reply.status_code for reply in replies} == {403}
    assert "/stop" not in shown(reader, run)
    own = site.visitor("read", "enqueue", namespace="shop")
    assert "being stopped" in own.post(f"{path}/stop", json={}).json()["said"]
    settle(coordinator)
    assert run.inspect()["status"] == "stopped"
    assert "already ended" in own.post(f"{path}/stop", json={}).json()["said"]


def test_a_retry_asks_about_an_unknown_outcome(fleet, site):
    fleet.deploy("one", {"send": UNSAFE})
    run, visitor = fleet.client.enqueue("one"), site.visitor()
    coordinator, path = coordinate(fleet), f"/runs/{run.id}/retry"
    lose(fleet, coordinator)
    assert runs.read_step(fleet.store, run.id, "send").idempotency_key in visitor.get(path).text
    assert visitor.post(path, json={}).json()["code"] == "undecided"

    def answer(choice, output="", by=visitor):
        return by.post(path, json={"steps": ["send"], "choice:send": choice, "output:send": output})

    starter = site.visitor("read", "enqueue")
    assert "takes the scope approve" in words(starter.get(path).text)
    assert answer("rerun", by=starter).status_code == 403
    assert "Choose what becomes" in answer("").text
    assert "is not JSON" in answer("assume", "{").text
    assert "does not fit its schema" in answer("assume", "[]").text
    assert answer("assume", 7).status_code == 422
    onward = answer("assume", "7").json()["go"]
    settle(coordinator)
    assert answer("rerun").json()["go"] == visitor.get(path).headers["location"] == onward
    assert f'href="{onward}"' in shown(visitor, run)
    text = visitor.get(onward, params={"step": "send"}).text
    assert (value_in(text, "output"), f'href="/runs/{run.id}"' in text) == (7, True)
