import base64
import json
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import psutil
import pytest

from tests.fleet import shell
from tests.waiting import wait_until


def get(flower_url, path, login=True, method="GET"):
    url = urlsplit(flower_url)
    request = urllib.request.Request(f"http://{url.hostname}:{url.port}{path}", method=method)
    if login:
        pair = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        request.add_header("Authorization", f"Basic {pair}")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return reply.read().decode()


def test_flower_shows_workers_and_tasks_and_no_values(offline):
    """There are more steps than slots, so most come to a slot that has stayed."""
    echoes = {f"echo{number}": shell("cat") for number in range(40)}
    fail = shell("cat >&2; exit 3", needs=[*echoes], **{"with": {"$ref": "input"}})
    offline.define("team/w", echoes | {"fail": fail}, concurrency=16)
    up, ready = offline.up("--workers", "2", "--no-web")
    flower = ready["flower_url"]
    offline.json("run", "team/w", "--input", '{"planted": "planted"}', exits=1)

    def tasks():
        return {t["name"]: t["state"] for t in json.loads(get(flower, "/api/tasks")).values()}

    states = {f"team/w/{name}": "SUCCESS" for name in echoes} | {"team/w/fail": "FAILURE"}
    wait_until(lambda: tasks() == states)
    assert offline.keys("seat:*")
    wait_until(lambda: len(json.loads(get(flower, "/api/workers"))) == 2)
    *_, task = json.loads(get(flower, "/api/tasks"))
    pages = ("/api/tasks", "/api/workers?refresh=1", f"/task/{task}", "/workers", "/broker")
    shown = "".join(get(flower, page) for page in pages)
    assert "planted" not in shown
    assert urlsplit(ready["redis_url"]).password not in shown

    with pytest.raises(urllib.error.HTTPError, match="401"):
        get(flower, "/api/tasks", login=False)
    [worker, _] = json.loads(get(flower, "/api/workers"))
    with pytest.raises(urllib.error.HTTPError, match="403"):
        get(flower, f"/api/worker/shutdown/{worker}", method="POST")

    parts = psutil.Process(up.pid).children()
    listening = {c.laddr.ip for p in parts for c in p.net_connections() if c.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    command_lines = " ".join(" ".join(part.cmdline()) for part in parts)
    assert all(urlsplit(url).password not in command_lines for url in (flower, ready["redis_url"]))


def test_a_workers_page_and_counts_have_the_steps_of_a_slot_that_stays(offline):
    offline.define("w", {"a": shell(), "b": shell(), "c": offline.noted(gated=True)}, concurrency=3)
    flower = offline.up("--concurrency", "1", "--no-web")[1]["flower_url"]
    run = offline.client.enqueue("w")
    wait_until(offline.notes)

    def counts():
        rows = json.loads(get(flower, "/workers?json=1"))["data"]
        return [(row.get("active"), row.get("processed")) for row in rows]

    [worker] = wait_until(lambda: json.loads(get(flower, "/api/workers")))
    wait_until(lambda: f"{run.id}:c:1" in get(flower, f"/worker/{worker}"))
    wait_until(lambda: counts() == [(1, 3)])
    said = json.loads(get(flower, f"/api/workers?refresh=1&workername={worker}"))
    assert said[worker]["stats"]["total"] == {"w/a": 1, "w/b": 1, "w/c": 1}
