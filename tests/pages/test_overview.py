import html
import re

from playwright.sync_api import expect

from tests.fleet import shell
from tests.pages.test_activity import line, take_in
from tests.pages.visiting import MARKUP, holds_markup_as_text, words_of
from tests.waiting import wait_until
from wfq.client import holding
from wfq.ledger import approvals, attempts
from wfq.ledger.members import Member

ASK = {"kind": "human", "prompt": "Well?"}


def test_the_overview_shows_workers_queues_the_mix_and_what_needs_attention(site, fleet):
    fleet.configure('[links]\nflower = "https://flower.example.test"\n')
    fleet.deploy("shop/fails", {"only": shell("exit 3")})
    fleet.deploy("shop/asks", {"ask": ASK})
    fleet.deploy("photos", {"only": shell(needs=["mac.files"])})
    fleet.serve("--offers", "worker.gpu", "--general", "--name", "gpu-1")
    # `wfq worker` refuses such a name, but Redis may hold anything.
    attempts.renew(fleet.store, Member("worker", MARKUP, (MARKUP,)), {})
    failed = fleet.client.enqueue("shop/fails", {})
    for name in ("shop/asks", "photos", "photos"):
        fleet.client.enqueue(name, {})
    wait_until(lambda: fleet.ledger() and approvals.count(fleet.store) and fleet.hints("mac.files"))
    holding.hold(fleet.store, "photos", MARKUP, "ada")

    reply = site.visitor("read").get("/")
    words = words_of(reply)
    assert "Under way 2 Queued 1 For approval 1 Workflows 3" in words
    assert "gpu-1 alive worker.gpu general" in words
    assert f"{MARKUP} alive {MARKUP}" in words
    assert "mac.files 0 workers 1" in words
    assert "Code 2 Judgment 0 Model 0 Human 1" in words
    for concern in ("No clock is alive", "Steps wait for mac.files", "the hold on photos"):
        assert concern in words
    assert "The last run of shop/fails failed" in words
    assert f"/runs/{failed.id}" in reply.text
    assert 'href="https://flower.example.test"' in reply.text
    assert holds_markup_as_text(reply.text)

    confined = site.visitor(namespace="shop")
    assert "Under way 1 Queued 0 For approval 1 Workflows 2" in words_of(confined.get("/"))
    for path in ("/", "/attention", "/workflows", "/workflows?find=o"):
        assert not re.search("photos|worker.gpu|flower.example", confined.get(path).text)
    assert site.visitor("approve").get("/").headers["location"] == "/approvals"
    assert site.visitor("approve").get("/workflows").status_code == 403


def test_a_quiet_namespace_has_its_latest_run_however_busy_the_rest_are(site, fleet):
    fleet.deploy("shop/rare")
    [own, *_] = take_in(fleet, [line("shop/rare"), *(line("busy") for _ in range(1001))])
    assert re.findall('href="/runs/(.*?)"', site.visitor(namespace="shop").get("/").text) == [own]


def test_findings_are_listed_by_kind(site, fleet):
    fleet.define("unsent")
    fleet.write("broken.workflow.yaml", f"version: 2\nname: broken\nruns_on: {MARKUP[:28]}\n")
    visitor = site.visitor("read")
    everything, missing = visitor.get("/attention"), visitor.get("/attention?kind=missing")
    assert "broken" in words_of(everything)
    assert "<img src=x" not in everything.text
    assert "unsent" in words_of(missing)
    assert "broken" not in words_of(missing)


def test_a_card_draws_its_empty_slots_and_its_text_as_text(site, fleet):
    steps = {"draft": shell(), "ask": ASK | {"needs": ["draft"]}}
    fleet.deploy("shop/eu/news", steps, description=MARKUP, destination="The blog")
    reply = site.visitor("read").get("/workflows")

    assert re.findall('id="folder-(.*?)"', reply.text) == [
        "shop/",
        "shop/eu/",
    ]
    blank = re.findall(r'class="blank">\s*<dt>(.*?)</dt>', reply.text)
    assert blank == ["Input", "SOP", "Output"]
    assert "Steps draft code ask human" in words_of(reply)
    assert "Destination The blog" in words_of(reply)
    assert holds_markup_as_text(reply.text)


def test_a_large_tree_comes_in_parts_that_reach_every_record(site, fleet, monkeypatch):
    monkeypatch.setattr("wfq.web.pages.tree.MOST_ROWS", 3)
    names = ["top", "a/x/one", "a/x/two", *(f"b/n{n}" for n in range(7))]
    for name in names:
        fleet.define(name)
    visitor, seen, waiting, reached = site.visitor("read"), set(), ["/workflows"], set()

    def records(reply):
        return re.findall('id="record-(.*?)"', reply.text)

    while waiting:
        reply = visitor.get(waiting.pop())
        assert len(records(reply)) <= 3
        reached |= set(records(reply))
        links = set(re.findall(r'href="(/workflows\?.*?)"', reply.text)) - seen
        seen |= links
        waiting += map(html.unescape, links)
    assert reached == set(names)
    for name in names:
        assert f'id="record-{name}" open' in visitor.get("/workflows", params={"open": name}).text
    assert records(visitor.get("/workflows?find=ONE")) == ["a/x/one"]
    assert "There is no workflow or job called gone" in visitor.get("/workflows?open=gone").text


def test_a_live_page_keeps_focus_and_what_is_unfolded_and_says_when_it_is_stale(tab, fleet):
    fleet.define("m")
    tab.clock.install()
    tab.goto("/workflows")
    row = tab.locator("#record-m summary")
    row.press("Enter")
    fleet.define("a")
    fleet.define("m", destination="The blog")
    tab.clock.fast_forward(11_000)

    expect(tab.locator(".record")).to_have_count(2)
    expect(tab.get_by_text("The blog")).to_be_visible()
    expect(row).to_be_focused()
    tab.context.set_offline(True)
    tab.clock.fast_forward(31_000)
    expect(tab.get_by_text("This is not current")).to_be_visible()
    tab.context.set_offline(False)
    tab.clock.fast_forward(31_000)
    expect(tab.get_by_text("This is not current")).to_be_hidden()
