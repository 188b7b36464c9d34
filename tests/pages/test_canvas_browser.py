"""Looking round the Canvas in a browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.fleet import shell
from tests.pages.graphs import giving, taking
from tests.pages.visiting import NARROW

THREE = {"count": giving("string"), "use": taking("count"), "more": taking("use")}


def opened(tab, workflow):
    tab.goto(f"/canvas?workflow={workflow}")
    tab.wait_for_selector(".graph.placed")


def view(tab):
    return tab.eval_on_selector(".scene", "g => (({e, f, a}) => [e, f, a])(g.getCTM())")


def step(tab, key):
    return tab.locator(f'.node[data-key="{key}"]')


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_view_outlasts_a_selection_and_a_redrawing(fleet, tab):
    fleet.define("it", THREE)
    opened(tab, "it")
    x, y, _ = view(tab)
    start = middle(step(tab, "use"))
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(start[0] - 150, start[1] + 20, steps=3)
    tab.mouse.up()
    assert view(tab) == pytest.approx([x - 150, y + 20, 1], abs=1)
    assert "step=" not in tab.url

    tab.mouse.wheel(0, 100)
    expect(tab.locator(".scene")).not_to_have_attribute("transform", re.compile(r"scale\(1\)"))
    assert middle(step(tab, "use")) == pytest.approx((start[0] - 150, start[1] + 20), abs=1)
    before = view(tab)
    step(tab, "use").click()
    expect(tab.locator("#drawer-heading")).to_have_text("use")

    fleet.define("it", THREE | {"last": taking("more")})
    tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(step(tab, "last")).to_be_attached()
    expect(step(tab, "use")).to_have_attribute("aria-current", "true")
    assert view(tab) == before

    tab.locator(".scene .mismatch circle").hover(force=True)
    expect(tab.locator(".graph-tip")).to_contain_text("steps.count.output.n is a string")


def test_a_graph_that_was_not_moved_makes_room_for_the_drawer(fleet, tab):
    fleet.define("it", {name: shell() for name in "abc"})
    opened(tab, "it")
    tab.get_by_role("link", name="Add step").click()
    expect(tab.locator("#drawer")).to_be_visible()
    for key in "abc":
        expect(step(tab, key)).to_be_in_viewport(ratio=0.99)


def test_keys_reach_the_steps_and_connections_of_a_long_graph(fleet, tab):
    fleet.define(
        "long", {"s0": giving("integer")} | {f"s{n + 1}": taking(f"s{n}") for n in range(180)}
    )
    opened(tab, "long")
    expect(step(tab, "s180")).not_to_be_in_viewport()
    tab.get_by_label("Find a step").fill("179")
    tab.keyboard.press("Enter")
    tab.keyboard.press("Tab")
    expect(tab.locator(".graph-tip")).to_contain_text("steps.s178.output.n always fits s179.n")
    tab.keyboard.press("Tab")
    for _ in range(8):
        tab.keyboard.press("ArrowUp")
    expect(step(tab, "s172")).to_be_focused()
    expect(step(tab, "s172")).to_be_in_viewport(ratio=0.99)
    expect(step(tab, "s172").locator(".title")).to_be_visible()
    tab.keyboard.press("Enter")
    expect(tab.locator("#drawer")).to_be_focused()
    tab.keyboard.press("Escape")
    expect(step(tab, "s172")).to_be_focused()
    expect(tab.locator("#drawer")).to_be_hidden()
    tab.keyboard.press("0")
    for key in "s0", "s180":
        expect(step(tab, key)).to_be_in_viewport(ratio=0.99)


def test_a_phone_pinches_and_taps(fleet, site, chromium):
    fleet.define("it", THREE | {"last": shell(needs=["more"])})
    with site.tab(chromium, "read", viewport=NARROW, has_touch=True, is_mobile=True) as tab:
        opened(tab, "it")
        touch, scale = tab.context.new_cdp_session(tab), view(tab)[2]
        x, y = middle(tab.locator(".scene .mismatch circle"))
        for kind, reach in ("Start", 40), ("Move", 50), ("Move", 60), ("End", 0):
            points = [{"x": x + side * reach, "y": y} for side in (-1, 1) if reach]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        assert view(tab)[2] == pytest.approx(1.5 * scale, rel=0.02)
        tab.touchscreen.tap(x, y)
        expect(tab.locator("#drawer")).to_contain_text("steps.count.output.n is a string")
        assert tab.evaluate("document.documentElement.scrollWidth") == NARROW["width"]
