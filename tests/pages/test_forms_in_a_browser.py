"""What only a browser shows of starting and approving."""

import re

from playwright.sync_api import expect

from tests.by_hand import settle
from tests.client.test_approvals import parked
from tests.monitor.conftest import chat  # noqa: F401
from tests.monitor.hooks import alerter
from tests.pages.filling import record
from tests.pages.visiting import NARROW, browsing
from wfq.ledger import runs


def inputs(fleet):
    ids = [key.removeprefix("run:") for key in fleet.keys("run:*")]
    return [runs.read(fleet.store, each).state.input for each in ids]


def test_a_notification_leads_through_the_login_to_an_approval_on_a_phone(
    chromium,
    site,
    fleet,
    chat,  # noqa: F811
):
    fleet.configure(f'[alerts]\nnormal = "env:CHAT"\n[links]\npages = "{site.url}"\n')
    run, coordinator = parked(fleet, {"output": record(["amount"], amount="number")})
    alerter(fleet, CHAT=chat.url)
    [link] = re.findall(r"http\S+", chat.got[0]["message"])
    with browsing(chromium, site.url, viewport=NARROW, is_mobile=True, has_touch=True) as phone:
        posted = []
        phone.on("request", lambda sent: sent.method == "POST" and posted.append(sent.url))
        phone.goto(link)
        phone.get_by_label("Token").fill(site.api.token("approve", name="ana"))
        phone.get_by_role("button", name="Log in").tap()
        expect(phone.get_by_text("12345678901234567890")).to_be_in_viewport()
        assert phone.evaluate("document.documentElement.scrollWidth") == NARROW["width"]

        approve, amount = phone.get_by_role("button", name="Approve"), phone.get_by_label("amount")
        approve.tap()
        expect(amount).to_be_focused()
        expect(amount).to_have_accessible_description(re.compile("This is required"))
        phone.keyboard.type("19.90\n")
        with phone.expect_response(link):  # What was typed outlasts a renewal.
            phone.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        assert posted == [f"{site.url}/login", link]
        approve.tap()
        expect(phone.get_by_role("region", name="Approved")).to_be_focused()
        expect(phone.get_by_text("By token:ana")).to_be_in_viewport()
    settle(coordinator)
    assert runs.read_step(fleet.store, run.id, "review").output == {
        "approved": True,
        "amount": 19.9,
    }


def test_an_open_page_says_when_somebody_else_decides(tab, fleet):
    run, _ = parked(fleet)
    tab.goto("/approvals")
    tab.get_by_role("link", name="Refund this order?").press("Enter")
    tab.get_by_label("Note").fill("I was about to")
    run.decline("review", by="bo")
    tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(tab.get_by_role("region", name="Declined")).to_contain_text("By bo")
    expect(tab.get_by_role("button", name="Approve")).to_have_count(0)


def test_each_control_gives_its_value_and_json_takes_over_what_was_typed(chromium, site, fleet):
    schema = record(
        action="integer",
        __proto__="boolean",
        text="string",
        poem={"type": "string", "default": "\nfirst"},
        at={"type": "string", "format": "date-time"},
        tags={"type": "array", "items": {"type": "string"}},
        maybe={"type": ["string", "null"]},
        to=record(["city"], city="string"),
    )
    fleet.deploy("w", input=schema)
    how = {"timezone_id": "Europe/Berlin", "permissions": ["clipboard-write", "clipboard-read"]}
    with site.tab(chromium, **how) as tab:
        tab.goto("/start?workflow=w")
        tab.get_by_label("action").fill("9007199254740993")
        tab.get_by_role("radio", name="No", exact=True).check()
        tab.evaluate("navigator.clipboard.writeText('two\\r\\nlines')")
        tab.get_by_label("text").press("Control+v")
        tab.get_by_label("at", exact=True).fill("2027-07-01T09:30")
        for word in ("a", "gone", "b"):
            tab.get_by_role("button", name="Add an item").click()
            tab.keyboard.type(word)
        tab.get_by_role("button", name="Remove this item").nth(2).click()
        tab.get_by_label("null").check()
        tab.get_by_label("Fill in").check()
        tab.get_by_label("city").fill("Graz")
        tab.get_by_role("switch").check()
        expect(tab.get_by_label("The whole value")).to_have_value(re.compile("9007199254740993"))
        with tab.expect_response("**/start"):
            tab.get_by_role("button", name="Start the run").click()
    assert inputs(fleet) == [
        {
            "action": 9007199254740993,
            "__proto__": False,
            "text": "two\nlines",
            "poem": "\nfirst",
            "at": "2027-07-01T09:30:00+02:00",
            "tags": ["a", "b"],
            "maybe": None,
            "to": {"city": "Graz"},
        }
    ]


def test_a_lost_reply_and_a_double_click_start_one_run_and_going_back_another(tab, fleet):
    def lose(route):
        route.fetch()
        route.abort()

    fleet.deploy("w")
    tab.goto("/start")
    tab.get_by_role("link", name="w", exact=True).click()
    start = tab.get_by_role("button", name="Start the run")
    tab.route("**/start", lose, times=1)
    start.click()
    expect(tab.get_by_role("alert")).to_contain_text("did not answer")
    start.dblclick()
    tab.wait_for_url("**/runs/*")
    assert len(inputs(fleet)) == 1
    tab.go_back()
    start.click()
    tab.wait_for_url("**/runs/*")
    assert len(inputs(fleet)) == 2
