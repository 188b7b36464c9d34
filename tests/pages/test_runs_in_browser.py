from playwright.sync_api import expect

from tests.by_hand import coordinate, perform_next, settle
from tests.fleet import shell
from tests.pages.test_activity import ASK
from tests.pages.test_run_page import UNSAFE, lose, write
from tests.pages.visiting import NARROW

AT_ITS_END = "log => log.scrollTop > 0 && log.scrollHeight - log.scrollTop - log.clientHeight < 2"


def test_a_run_is_found_followed_and_stopped(fleet, tab):
    fleet.deploy("other", ASK)
    fleet.deploy("one", {"first": shell(), "second": shell(needs=["first"])})
    fleet.client.enqueue("other")
    run, coordinator = fleet.client.enqueue("one"), coordinate(fleet)
    tab.goto("/activity")
    tab.get_by_label("Workflow, or a part").fill("one")
    expect(tab.locator("tbody tr")).to_have_count(1)
    tab.locator("tbody tr").click()

    tab.locator(".node[data-key=first]").click()
    expect(tab.locator("#details-heading")).to_have_text("first")
    text = "".join(f"line {number}\n" for number in range(200))
    write(fleet, run, text, "first")
    expect(tab.locator("#log")).to_contain_text("line 199")
    assert tab.locator("#log").evaluate(AT_ITS_END)
    perform_next(fleet, coordinator)
    tab.locator("#lane-second").press("Enter")
    expect(tab.locator("#details-heading")).to_have_text("second")
    expect(tab.locator(".node[data-key=first]")).to_have_attribute("data-status", "succeeded")
    tab.go_back()
    expect(tab.locator("#details-heading")).to_have_text("first")

    tab.get_by_role("button", name="Stop", exact=True).click()
    tab.get_by_role("button", name="Stop the run").click()
    expect(tab.locator("#toasts")).to_contain_text("being stopped")
    settle(coordinator)
    expect(tab.locator("#run-head .badge")).to_have_text("stopped")
    expect(tab.locator("[data-live]:not([data-live=''])")).to_have_count(0)
    tab.locator("#lane-second").click()
    expect(tab.locator("#details-heading")).to_have_text("second")
    expect(tab.locator(".node[aria-current]")).to_have_attribute("data-key", "second")


def test_a_retry_on_a_phone_keeps_its_answers_and_leads_to_the_continuation(fleet, tab):
    fleet.deploy("one", {"first": shell(), "send": UNSAFE | {"needs": ["first"]}})
    run, coordinator = fleet.client.enqueue("one"), coordinate(fleet)
    perform_next(fleet, coordinator)
    lose(fleet, coordinator)
    fleet.deploy("one", {"first": shell(), "send": UNSAFE | {"needs": ["first"]}, "new": shell()})
    tab.set_viewport_size(NARROW)
    tab.goto(f"/runs/{run.id}")
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tab.get_by_role("button", name="Retry", exact=True).click()
    tab.get_by_label("It took effect").check()
    tab.get_by_label("The output that it gave").fill('"seven"')
    with tab.expect_response("**/retry?latest=true"):
        tab.get_by_label("Use the definition that is deployed now").check()
    tab.get_by_role("button", name="Retry the run").click()
    expect(tab.get_by_role("alert")).to_contain_text("does not fit its schema")
    tab.get_by_label("The output that it gave").fill("7")
    tab.get_by_role("button", name="Retry the run").click()
    expect(tab.locator("#facts")).to_contain_text(f"Continues{run.id[:8]}")
    settle(coordinator)
    expect(tab.locator(".node[data-key=new]")).to_have_count(1)
