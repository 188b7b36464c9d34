"""Alerts link to the pages, wherever those are."""

from urllib.parse import urlsplit

import pytest

from tests.client.test_approvals import gated, parked
from tests.monitor.hooks import alerter, sound
from tests.waiting import wait_until
from wfq.client.links import flower_url, pages_url
from wfq.definition.config_file import read_config
from wfq.model.errors import WfqError
from wfq.model.settings import Settings

ALERTS = '[alerts]\nnormal = "env:CHAT"\n'
LINKS = '[links]\npages = "https://x.test/wfq/"\nflower = "http://[::1]:5555"\n'


def test_alerts_link_to_their_approval_or_run_and_the_fleets_own_to_nothing(fleet, chat):
    fleet.configure(ALERTS + LINKS)
    run, _ = parked(fleet, {"for_each": [1, 2]})
    sound(fleet)
    sound(fleet, workflow="", kind="no_worker")
    alerter(fleet, CHAT=chat.url)
    lines = chat.got[0]["message"].splitlines()
    assert [line for line in lines if line.startswith("Open: ")] == [
        f"Open: https://x.test/wfq/{path}"
        for path in ("approvals", "runs/r-1", f"approvals/{run.id}/review.0")
    ]
    assert flower_url(fleet.store, Settings.read(fleet.home.root)) == "http://[::1]:5555"


@pytest.mark.parametrize(
    "written",
    ['"https://ana:planted@x.test"', '"https://x.test/?planted"', '"javascript:planted"', "7"],
)
def test_a_link_that_is_not_plain_is_refused_and_not_quoted(tmp_path, written):
    (tmp_path / "wfq.toml").write_text(f"[links]\npages = {written}\n")
    with pytest.raises(WfqError, match=r"links\.pages: It must be an http") as refused:
        read_config(tmp_path / "wfq.toml")
    assert "planted" not in str(refused.value)


def test_wfq_up_knows_where_its_pages_and_flower_are(offline, chat):
    offline.define("refund", gated())
    offline.write("wfq.toml", f'[alerts]\nnormal = "json://{chat.url.split("/")[2]}"')
    _, ready = offline.up("--workers", "0")
    run_id = offline.json("run", "refund", "--detach")["run_id"]
    [message] = wait_until(lambda: chat.got)
    assert f"\nOpen: {ready['web_url']}/approvals/{run_id}/review\n" in message["message"]

    store, settings = offline.store, Settings.read(offline.home.root)
    assert flower_url(store, settings, with_login=True) == ready["flower_url"]
    assert flower_url(store, settings) == f"http://127.0.0.1:{urlsplit(ready['flower_url']).port}"
    assert pages_url(store, Settings.read(offline.folder / "elsewhere")) is None
