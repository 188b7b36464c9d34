import html
import random
import re
import uuid

from tests.by_hand import coordinate, perform_next
from tests.pages.visiting import MARKUP, holds_markup_as_text
from wfq.ledger import lines, run_search, taking_in
from wfq.model.outcome import Outcome
from wfq.model.times import HOUR, format_instant, local_now
from wfq.web.pages import activity

ASK = {"ask": {"kind": "human", "prompt": "Pay?"}}


def line(workflow, status="succeeded", **fields):
    now, run_id = format_instant(local_now()), str(uuid.uuid4())
    return {
        "schema": 1,
        "run_id": run_id,
        "workflow": workflow,
        "occurrence_key": run_id,
        "definition_path": None,
        "definition_hash": None,
        "data_class": "internal",
        "trigger": "manual",
        "started_at": now,
        "finished_at": now,
        "status": status,
        "error": None,
        "steps": {"only": {"status": "succeeded", "attempts": 1}},
        **fields,
    }


def take_in(fleet, made):
    offers = [taking_in.offer_of(each, [], with_line=True) for each in made]
    list(taking_in.send(fleet.store, offers))
    return [each["run_id"] for each in made]


def index_statuses(fleet):
    while fleet.store.run("prune_ledger", "test"):
        pass


def listed(visitor, **query):
    reply = visitor.get("/activity", params=query)
    assert reply.status_code == 200, reply.text
    return re.findall('<tr id="(?:live|ended)-(.*?)"', reply.text)


def pages(visitor, address):
    while address:
        text = visitor.get(html.unescape(address)).text
        yield re.findall('<tr id="(?:live|ended)-(.*?)"', text)
        address = "".join(re.findall('rel="next" href="(.*?)"', text))


def test_a_search_gives_what_reading_every_line_would(fleet):
    dice, names = random.Random(9), ["a/often", "a/rare", "b/often", "b/never-fails"]
    later = format_instant(local_now() + HOUR)  # so that only its entry dates a line

    def some(count):
        for name in dice.choices(names, [30, 1, 30, 10], k=count):
            failures = 0 if name == "b/never-fails" else 1
            [status] = dice.choices(["succeeded", "failed", "stopped"], [9, 9 * failures, failures])
            key = f'"status":"failed" {uuid.uuid4()}'
            yield line(name, status, occurrence_key=key, finished_at=later)

    take_in(fleet, list(some(600)))
    index_statuses(fleet)
    take_in(fleet, list(some(100)))
    entries = [entry.decode() for entry, _ in fleet.store.backwards("ledger", 0)]
    every = list(zip(entries, lines.newest_first(fleet.store), strict=True))
    for chosen in (None, names[:1], names[1:2], names[2:], names, ["nothing"]):
        for status in ("", "succeeded", "failed", "stopped", "dropped"):
            since = dice.choice([0, lines.order_of(dice.choice(entries))[0]])
            found, cursor = [], ""
            while cursor is not None:
                page = run_search.ended(fleet.store, chosen, status, cursor, since, 70)
                found, cursor = found + page.lines, page.cursor
            assert found == [
                each
                for entry, each in every
                if status in ("", each["status"]) and lines.order_of(entry)[0] >= since
                if chosen is None or each["workflow"] in chosen
            ], (chosen, status)


def test_a_line_that_another_tool_wrote_breaks_no_page(fleet, site):
    nulls = dict.fromkeys(("attempts", "error", "started_at", "cost_usd"))
    odd = [{}, None, "succeeded", nulls, {"started_at": "2026-01-01 10:00"}, {"decision": "yes"}]
    made = [line("old", "failed", steps={"a": step, "fetch.v2": {}}) for step in odd]
    made.append(line("old", "failed", error={"code": 1}, undo="no", parent_run_id=None))
    ids, visitor = take_in(fleet, made), site.visitor()
    assert listed(visitor) == ids[::-1]
    for path in ("/runs/{}?step=a", "/runs/{}/retry", "/approvals/{}/a"):
        assert {visitor.get(path.format(each)).status_code for each in ids} == {200}


def test_a_search_that_runs_out_of_time_says_so_and_goes_on(fleet, site, monkeypatch):
    [rare, *_] = take_in(fleet, [line("one"), *(line("one", "failed") for _ in range(2000))])
    visitor = site.visitor("read")
    monkeypatch.setattr(run_search, "LONGEST_SEARCH_SECONDS", 60)
    assert listed(visitor, status="succeeded") == [rare]
    monkeypatch.setattr(run_search, "LONGEST_SEARCH_SECONDS", 0)
    assert "Search further back" in visitor.get("/activity?status=succeeded").text
    assert list(pages(visitor, "/activity?status=succeeded")) == [[], [rare]]


def test_live_runs_come_first_and_say_why_they_wait(fleet, site):
    fleet.deploy("one")
    fleet.deploy("pay", ASK)
    failed = fleet.client.enqueue("one", key=MARKUP)
    asking, queued = fleet.client.enqueue("pay"), fleet.client.enqueue("pay")
    perform_next(fleet, coordinate(fleet), outcome=Outcome("failed", error=MARKUP))
    visitor = site.visitor("read")
    assert listed(visitor) == [asking.id, queued.id, failed.id]
    assert listed(visitor, status="waiting") == listed(visitor, status="active") == [asking.id]
    assert listed(visitor, status="queued") == [queued.id]
    assert listed(visitor, status="failed") == listed(visitor, workflow="ON") == [failed.id]
    assert listed(visitor, find=MARKUP) == listed(visitor, find=failed.id[:6]) == [failed.id]
    assert listed(visitor, find=queued.id.upper()) == [queued.id]
    assert listed(visitor, find=queued.id, workflow="one") == []
    text = visitor.get("/activity", params={"find": MARKUP}).text + visitor.get("/activity").text
    assert holds_markup_as_text(text)
    assert "Waits for a person<" in text
    assert "it is number 1 in line" in text
    assert "Start a run" not in text
    starter = site.visitor("read", "enqueue")
    assert 'href="/start?workflow=pay"' in starter.get("/activity?workflow=pay").text


def test_pages_give_each_run_once(fleet, site, monkeypatch):
    monkeypatch.setattr(activity, "PAGE", 2)
    monkeypatch.setattr(activity, "FEW_LIVE", 1)
    fleet.deploy("pay", ASK, max_concurrent_runs=3)
    live = [fleet.client.enqueue("pay").id for _ in range(6)]
    ended = take_in(fleet, [line("pay") for _ in range(4)])[::-1]
    visitor = site.visitor("read")
    [first, second, third] = pages(visitor, "/activity?status=live")
    assert (sorted(first + second[:1]), second[1:] + third) == (sorted(live[:3]), live[3:])
    assert list(pages(visitor, "/activity")) == [[first[0], *ended[:2]], ended[2:]]
    assert "Show all 6 live runs" in visitor.get("/activity").text


def test_a_run_that_was_taken_in_is_dated_by_its_end(fleet, site):
    long_ago = format_instant(local_now() - 5 * HOUR)
    old, new = take_in(fleet, [line("one", started_at=long_ago, finished_at=long_ago), line("one")])
    visitor = site.visitor("read")
    assert listed(visitor, within="24h") == [new, old]
    assert listed(visitor, within="1h") == [new]


def test_a_confined_token_finds_only_its_own_runs(fleet, site):
    for name in ("shop/pay", "shopping/pay"):
        fleet.deploy(name, ASK)
    own, other = (fleet.client.enqueue(name, key="k").id for name in ("shop/pay", "shopping/pay"))
    ended = take_in(fleet, [line("shop/pay", "failed"), line("shopping/pay", "failed")])
    index_statuses(fleet)
    visitor = site.visitor("read", namespace="shop")
    assert listed(visitor) == listed(visitor, workflow="pay") == [own, ended[0]]
    assert listed(visitor, status="failed") == ended[:1]
    assert listed(visitor, find="k") == [own]
    assert listed(visitor, workflow="shopping/pay") == []
    assert listed(visitor, find=other) == listed(visitor, find=ended[1]) == []
    assert "shopping" not in visitor.get("/activity").text
    assert listed(site.visitor("read", namespace="empty")) == []
    assert site.visitor("approve").get("/activity").status_code == 403


def test_a_broken_link_is_explained(site):
    visitor = site.visitor("read")
    for query in ("status=x", "within=9", "after=0-0", "after=1-1&status=live"):
        assert visitor.get(f"/activity?{query}").status_code == 422
    for query in ("find=%00%ff", "workflow=a%20b", "after=1-0", "within=99999999999d"):
        assert "No run matches" in visitor.get(f"/activity?{query}").text


def test_a_row_sums_the_cost_and_shows_one_failure_among_many_steps(fleet, site):
    steps = {f"s{n}": {"status": "succeeded", "attempts": 1, "cost_usd": 0.001} for n in range(300)}
    steps["s7"]["status"] = "failed"
    take_in(fleet, [line("one", "failed", steps=steps)])
    text = site.visitor("read").get("/activity").text
    assert "$0.3000" in text
    assert "Steps: 299 succeeded, 1 failed" in text
    assert float(re.search('class="is-failed" x=".*?" width="(.*?)"', text)[1]) >= 8
