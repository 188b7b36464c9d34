"""What must hold on every page that links lead to, on a fleet that has done some of everything."""

import html
import json
import re
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.fleet import shell
from tests.pages.visiting import MARKUP, NARROW, WIDE, holds_markup_as_text
from tests.waiting import wait_until
from wfq.ledger import approvals

SECRET = "pin-7731"


def busy(fleet, value, **fields):
    """One run that failed and one that waits, with the value in inputs, outputs and logs."""
    echo = shell("v=$(cat); printf '%s\\n' \"$v\" >&2; printf '%s' \"$v\"", description=MARKUP)
    taken = {"needs": ["echo"], "with": {"$ref": "steps.echo.output"}}
    text = {"type": "string", "description": MARKUP, "title": MARKUP}
    top = {"description": MARKUP, "input": {"type": "object", "properties": {"text": text}}}
    top |= {"triggers": [{"type": "manual"}, {"type": "once", "at": "2100-01-01T00:00:00Z"}]}
    ends = {
        "fails": shell("cat >&2; exit 3", **taken),
        "misfits": shell("cat", output={"properties": {"text": {"enum": ["other"]}}}, **taken),
        "asks": {"kind": "human", "prompt": MARKUP, **taken},
    }
    for name, last in ends.items():
        fleet.deploy(f"shop/{name}", {"echo": echo, "last": last}, **top, **fields)
    fleet.serve()
    runs = {name: fleet.client.enqueue(f"shop/{name}", {"text": value}).id for name in ends}
    wait_until(lambda: len(fleet.ledger()) == 2 and approvals.count(fleet.store))
    return runs


def crawl(visitor):
    """Each reply, by its URL."""
    found, waiting = {}, ["/"]
    while waiting:
        if (url := waiting.pop()) in found:
            continue
        found[url] = reply = visitor.get(url, follow_redirects=True)
        assert reply.status_code == 200, url
        links = map(html.unescape, re.findall('href="(/[^"#]*)', reply.text))
        waiting += (link for link in links if not link.startswith("/static/"))
    return found


def test_markup_shows_as_text_wherever_links_lead(site, fleet):
    runs = busy(fleet, MARKUP)
    found = crawl(site.visitor())
    pages = {url: r.text for url, r in found.items() if "html" in r.headers["content-type"]}

    assert [url for url, text in pages.items() if "<img src=x" in text] == []
    showing = {urlsplit(url).path for url, text in pages.items() if holds_markup_as_text(text)}
    assert showing >= {"/workflows", "/canvas", "/start", "/approvals", f"/runs/{runs['fails']}"}
    for url in found.keys() - pages.keys():
        assert re.match("text/plain|application/json", found[url].headers["content-type"])
        assert found[url].headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize("data_class", ["internal", "confidential"])
def test_only_a_run_that_is_not_confidential_shows_its_values(site, fleet, data_class):
    kept = {"keep_for_retry": "1h"} if data_class == "confidential" else {}
    runs = busy(fleet, SECRET, data_class=data_class, **kept)
    found = crawl(site.visitor())

    assert f"/runs/{runs['fails']}?step=last" in found
    assert any(url.startswith("/approvals/") for url in found)
    assert any(SECRET in reply.text for reply in found.values()) is (data_class == "internal")


@pytest.mark.timeout(300)
def test_each_page_is_accessible_and_fits_in_light_and_wide_and_in_dark_and_narrow(tab, fleet):
    runs = busy(fleet, MARKUP)
    paths = (
        *("/login", "/", "/workflows?open=shop/asks", "/new", "/scheduled", "/activity"),
        *("/canvas?workflow=shop/asks&step=last", "/canvas?workflow=shop/asks&tab=yaml"),
        *(f"/runs/{runs['fails']}", "/start?workflow=shop/asks", f"/approvals/{runs['asks']}/last"),
    )
    tab.on("dialog", lambda dialog: pytest.fail(dialog.message))
    backgrounds, faults = set(), []
    for path in paths:
        tab.goto(path)
        for scheme, size in (("light", WIDE), ("dark", NARROW)):
            tab.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            tab.set_viewport_size(size)
            backgrounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
            for each in Axe().run(tab).response["violations"]:
                faults.append((path, scheme, each["id"], each["nodes"][0]["html"]))
    assert not faults, json.dumps(faults, indent=1)
    assert len(backgrounds) == 2
