"""The examples that bring a server, each on a fleet and against that server."""

import contextlib
import json
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

import wfq
from tests.waiting import wait_until

EXAMPLES = Path(wfq.__file__).with_name("examples")


class Server:
    """An example's `server.py`, on a free port."""

    def __init__(self, folder):
        argv = [sys.executable, folder / "server.py", "0"]
        self.process = subprocess.Popen(argv, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().split()[-1]

    def end(self):
        """Gives the lines that it printed."""
        self.process.kill()
        return self.process.stdout.read().splitlines()


@pytest.fixture
def start(fleet):
    def start(example):
        home = fleet.home.root
        shutil.copytree(EXAMPLES / example, home, dirs_exist_ok=True)
        server = Server(home)
        stack.enter_context(server.process)
        stack.callback(server.process.kill)
        for path in home.glob("*.yaml"):
            path.write_text(re.sub(r"http://127.0.0.1:\d+", server.url, path.read_text()))
        fleet.env["no_proxy"] = "127.0.0.1"
        assert fleet.json("test", example)["passed"]  # The deploy runs a child's fixtures too.
        fleet.json("deploy", "--all", "--confirm", "all", env={"WORKFLOWS_DEPLOY_APPROVED": "all"})
        fleet.serve()
        return server

    with contextlib.ExitStack() as stack:
        yield start


def test_the_digest_has_each_version_of_a_post_once(fleet, start):
    server = start("feed-digest")
    site = fleet.home.root / "site"

    def statuses():
        posts = fleet.client.enqueue("feed-digest", {}).result(timeout=90)
        return [post["status"] for post in posts]

    (site / "posts/jam").rename(site / "jam")
    with pytest.raises(wfq.RunFailed, match="404"):
        statuses()
    (site / "jam").rename(site / "posts/jam")
    assert statuses() == ["unchanged", "new", "unchanged"]

    feed = site / "feed.json"
    feed.write_text(feed.read_text().replace("2027-01-06", "2027-01-07"))
    assert statuses() == ["unchanged", "unchanged", "changed"]
    assert statuses() == ["unchanged"] * 3
    assert sorted(server.end()) == [
        "Jam (new): Skim the foam, and jar it hot.",
        "Rye (changed): Let the loaf rest for a day.",
        "Rye (new): Let the loaf rest for a day.",
        "Tea (new): Warm the pot first.",
    ]


def test_an_order_that_cannot_ship_is_refunded_and_a_retry_charges_anew(fleet, start):
    server = start("order")
    failed = fleet.json("run", "order", "--input", '{"item": "teapot", "cents": 2500}', exits=1)
    [line] = fleet.ledger()
    assert (line["status"], line["undo"]) == ("failed", "succeeded")
    fleet.json("replay", failed["run_id"])

    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(f"{server.url}/stock", b'{"item": "teapot"}').close()
    retried = fleet.json("retry", failed["run_id"])
    assert retried["output"] == {"charge": "charge-2", "shipment": "shipment-1"}
    assert server.end() == [
        'charge-1 {"cents": 2500}',
        "no teapot in stock",
        'refund-1 {"charge": "charge-1"}',
        'delivery-1 {"item": "teapot"}',
        'charge-2 {"cents": 2500}',
        'shipment-1 {"item": "teapot"}',
    ]


def test_a_draft_is_posted_once_it_is_short_and_approved(fleet, start):
    server = start("announcement")
    assert "reworked by check, review" in fleet.wfq("graph", "announcement").stdout
    given = json.dumps({"text": "Dark mode is here. Find it in Settings. We worked very hard."})
    run = fleet.json("run", "announcement", "--input", given, "--detach")["run_id"]

    def asked():
        [approval] = wait_until(lambda: fleet.json("approvals")["approvals"])
        return approval["input"]

    assert asked() == "Dark mode is here. Find it in Settings."
    fleet.json("decline", run, "review", "--note", "Good news for owls!")
    final = "Good news for owls! Dark mode is here."
    assert asked() == final
    fleet.json("approve", run, "review")
    assert fleet.json("wait", run)["output"] == {"posted": final}
    assert server.end() == [final]
