"""From an empty home to a paused schedule, with only a browser and `wfq up`."""

import re

import pytest
from playwright.sync_api import expect

from tests.pages.visiting import browsing


@pytest.mark.timeout(300)
def test_a_workflow_is_made_run_approved_retried_and_paused(chromium, offline):
    _, ready = offline.up("--no-flower")
    stocked = offline.folder / "stocked"
    with browsing(chromium, ready["web_url"]) as tab:
        tab.goto(ready["login_url"])
        create(tab, f"sh -c 'test -e {stocked} || {{ echo out of stock >&2; exit 3; }}; cat'")
        connect(tab, offline.home.path_of("shop/order"))

        tab.get_by_role("link", name="Run", exact=True).click()
        tab.get_by_role("textbox", name="text").fill("a teapot")
        tab.get_by_role("button", name="Start the run").click()
        expect(tab.locator("main")).to_contain_text("waits for a person")
        first = tab.url

        go_to(tab, "Approvals")
        tab.locator("main a[href^='/approvals/']").first.click()
        expect(tab.locator("main")).to_contain_text("a teapot")
        tab.get_by_role("button", name="Approve").click()
        expect(tab.get_by_role("region", name="Approved")).to_be_visible()

        tab.goto(first)
        expect(tab.locator("#run-head .badge")).to_have_text("failed")
        expect(tab.locator("#log")).to_contain_text("out of stock")
        stocked.touch()
        tab.get_by_role("button", name="Retry", exact=True).click()
        tab.get_by_role("button", name="Retry the run").click()
        expect(tab.locator("#run-head .badge")).to_have_text("succeeded")

        schedule_and_pause(tab)

    retried, failed = offline.json("runs")["runs"]
    assert (failed["status"], retried["retry_of"]) == ("failed", failed["run_id"])
    assert failed["steps"]["review"]["decision"]["by"] == "token:owner"
    shipped = offline.json("inspect", retried["run_id"])["steps"]["ship"]
    assert shipped["output"] == {"item": "a teapot"}
    assert [each["disabled_by"] for each in offline.json("schedules")["schedules"]] == ["pause"]


def go_to(tab, page):
    tab.get_by_role("navigation", name="Pages").get_by_role("link", name=page).click()


def create(tab, command):
    tab.get_by_role("link", name="New workflow").click()
    tab.get_by_label("Name", exact=True).fill("shop/order")
    tab.get_by_role("button", name="Create workflow").click()
    tab.locator(".node[data-key=echo]").click()
    for kind, name in (("Human", "review"), ("Command", "ship")):
        tab.get_by_role("link", name="Step after").click()
        tab.locator("#drawer").get_by_role("link", name=re.compile(f"^{kind}")).click()
        tab.get_by_label("Id", exact=True).fill(name)
        if kind == "Command":
            tab.get_by_label("Command line").fill(command)
            for field, type in (("item", "string"), ("count", "integer")):
                tab.get_by_role("button", name="Add an input field").click()
                row = tab.get_by_role("group", name="Input").get_by_role("listitem").last
                row.get_by_label("Name of").fill(field)
                row.get_by_label("Type of").select_option(type)
                row.get_by_label("required").uncheck()
        tab.get_by_role("button", name="Add step").click()
        expect(tab.locator("#drawer-heading")).to_have_text(name)


def connect(tab, file):
    before = file.read_text()
    tab.get_by_text("Connect", exact=True).click()
    tab.get_by_label("From", exact=True).select_option("steps.echo.output.text")
    tab.get_by_label("Into", exact=True).select_option("count")
    tab.get_by_role("button", name="Add connection").click()
    expect(tab.get_by_role("alert")).to_contain_text("ship.count expects an integer")
    assert file.read_text() == before

    tab.get_by_label("Into", exact=True).select_option("item")
    tab.get_by_role("button", name="Add connection").click()
    expect(tab.locator("#drawer .wires")).to_contain_text("echo.output.text")
    assert "steps.echo.output.text" in file.read_text()


def schedule_and_pause(tab):
    tab.get_by_role("link", name="Its graph").click()
    tab.get_by_role("link", name="Add schedule").click()
    tab.get_by_label("Repeats").select_option(label="On the first of each month")
    tab.get_by_label("At", exact=True).fill("09:05")
    tab.get_by_label("Input values").fill("text: monthly")
    tab.get_by_role("button", name="Add schedule").click()
    expect(tab.locator("#drawer .wires")).to_contain_text("At 09:05, on day 1 of the month")

    go_to(tab, "Scheduled")
    expect(tab.locator("[data-form=countdown]")).to_contain_text("in ")
    tab.get_by_role("button", name="Pause shop/order").click()
    expect(tab.get_by_role("button", name="Resume shop/order")).to_be_visible()
