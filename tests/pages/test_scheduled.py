import re

from playwright.sync_api import expect

from tests.pages.visiting import MARKUP, holds_markup_as_text
from wfq.ledger import host_jobs, schedules
from wfq.model.host_jobs import HostJob, HostReport, Problem, Timing

YEARLY = {"type": "schedule", "cron": "30 8 1 6 *", "timezone": "UTC"}


def every(minutes):
    return {"triggers": [{"type": "interval", "minutes": minutes}]}


def listed(reply):
    return re.findall(r'/canvas\?workflow=(.*?)"', reply.text)


def skip(fleet, workflow, key="interval:1", count=1):
    fields = {"workflow": workflow, "occurrence_key": key, "last_key": "interval:9"}
    fields |= {"count": count, "reason": "superseded"}
    fleet.store.call("XADD", fleet.store.key("skips"), "*", *sum(fields.items(), ()))


def test_schedules_come_by_next_run_with_the_paused_last_and_in_pages(site, fleet, monkeypatch):
    monkeypatch.setattr("wfq.web.pages.scheduled._ROWS", 2)
    for name, year in (("a", 2100), ("b", 2102), ("c", 2101)):
        fleet.deploy(name, triggers=[{"type": "once", "at": f"{year}-01-01T00:00:00Z"}])
    visitor = site.visitor()
    (soonest,) = schedules.of_workflow(fleet.store, "a")
    assert visitor.post(f"/scheduled/{soonest.id}/pause").status_code == 200

    first = visitor.get("/scheduled")
    assert listed(first) == ["c", "b"]
    assert 'datetime="2101-01-01T00:00:00.000Z" data-form="countdown"' in first.text
    later = visitor.get(re.search(r'href="(/scheduled\?cursor=.*?)"', first.text)[1])
    assert listed(later) == ["a"]
    assert 'aria-label="Resume a"' in later.text
    assert listed(visitor.get("/scheduled?workflow=+B")) == ["b"]


def test_only_a_deployer_of_its_namespace_changes_a_schedule(site, fleet):
    fleet.deploy("shop/poll", **every(5))
    fleet.deploy("hr/poll", **every(5))
    skip(fleet, "hr/poll")
    skip(fleet, "shop/poll", MARKUP, 9)
    (theirs,) = before = schedules.of_workflow(fleet.store, "hr/poll")
    reader, shop = site.visitor("read"), site.visitor(namespace="shop")

    assert "Re-time" not in reader.get("/scheduled").text
    for visitor in (reader, shop):
        for act in ("pause", "times"):
            reply = visitor.post(f"/scheduled/{theirs.id}/{act}", json={"minutes": "7"})
            assert reply.status_code == 403
    assert schedules.of_workflow(fleet.store, "hr/poll") == before
    skips = shop.get("/scheduled/skipped")
    assert listed(skips) == listed(shop.get("/scheduled")) == ["shop%2Fpoll"]
    assert holds_markup_as_text(skips.text)
    assert "9 in all" in skips.text
    assert shop.get("/scheduled/hosts").status_code == 403


def test_a_skipped_time_is_shown_in_the_visitors_zone(site, fleet):
    skip(fleet, "poll", f"schedule:{(due := '2030-01-31T08:00:00.000Z')}")
    assert f'datetime="{due}" data-form="local"' in site.visitor().get("/scheduled/skipped").text


def test_an_interval_is_re_timed_with_a_whole_number(site, fleet):
    fleet.deploy("poll", **every(5))
    visitor, url = site.visitor(), f"/scheduled/{schedules.every(fleet.store)[0].id}/times"
    for bad in ("", "1.5", "0", "9" * 5000):
        assert visitor.post(url, json={"minutes": bad}).status_code == 422
    assert "every 7 minutes" in visitor.post(url, json={"minutes": "7"}).json()["said"]


def test_hosts_jobs_are_listed_as_text_with_a_next_run_that_is_yet_to_come(site, fleet):
    timing = Timing("schedule", "", MARKUP, ("0 0 1 1 *",), timezone="UTC", next_run=1000)
    job = HostJob("web:crontab:x", MARKUP, "crontab", MARKUP, "f", 1, "root", timing, MARKUP)
    trouble = Problem(MARKUP, 2, "it has no command.")
    host_jobs.write(fleet.store, HostReport(MARKUP, "w", 500, (job,), (trouble,)))
    visitor = site.visitor()

    text = visitor.get("/scheduled/hosts").text
    assert holds_markup_as_text(text)
    assert "it has no command." in text
    assert re.search(r'datetime="2...-01-01T00:00:00.000Z" data-form="countdown"', text)
    assert re.findall('method="post" action="(.*?)"', text) == ["/logout"]
    assert "No job matches" in visitor.get("/scheduled/hosts?find=backup").text


def test_a_bad_cron_is_refused_in_its_dialog_and_a_good_one_is_deployed(tab, fleet):
    fleet.deploy("digest", triggers=[YEARLY])
    fleet.deploy("poll", **every(30))
    tab.goto("/scheduled")
    countdown = tab.locator("tr", has_text="poll").locator("[data-form=countdown]")
    expect(countdown).to_have_text(re.compile(r"in (\d+m )?\d+s"))
    expect(countdown).not_to_have_text(countdown.text_content())

    tab.get_by_role("button", name="Re-time digest").press("Enter")
    cron = tab.get_by_role("dialog").get_by_label("Cron")
    expect(cron).to_be_focused()
    cron.fill("61 8 * * *")
    cron.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("61")
    expect(cron).to_have_value("61 8 * * *")
    cron.fill("15 9 2 7 *")
    cron.press("Enter")

    expect(tab.locator("tr", has_text="digest")).to_contain_text("At 09:15")
    expect(tab.get_by_role("button", name="Re-time digest")).to_be_focused()
    assert schedules.of_workflow(fleet.store, "digest")[0].trigger.cron == "15 9 2 7 *"
    assert "15 9 2 7 *" in fleet.home.path_of("digest").read_text()
    tab.get_by_role("searchbox").fill("pol")
    expect(tab.locator("tbody tr")).to_have_count(1)
