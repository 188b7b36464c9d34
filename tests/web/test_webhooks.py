import hmac
import json
import logging
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

import pytest
import standardwebhooks

from tests.by_hand import coordinate, perform_next, settle
from tests.desk import desk_fixture  # noqa: F401
from tests.serving import serving
from wfq.ledger import deployments
from wfq.model.errors import WfqError
from wfq.web.secret_check import SecretCheck

# The secrets of the examples that GitHub and Standard Webhooks publish.
GITHUB = "It's a Secret to Everybody"
STANDARD = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
HOOKS = """
[webhooks.repo]
scheme = "github"
secret = "env:REPO"
event = "github"
[webhooks.strict]
scheme = "github"
secret = "env:REPO"
event = "github"
deduplicate = "body"
[webhooks.shop]
scheme = "standard"
secret = ["env:OLD", "env:SHOP"]
event = "order"
"""


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    for name, secret in {"REPO": GITHUB + "\r\n", "SHOP": STANDARD, "OLD": "whsec_b2xk"}.items():
        monkeypatch.setenv(name, secret)


@pytest.fixture
def sender(fleet, api):
    fleet.configure(HOOKS)
    return api.bearer(None)


def listen(fleet, name, event, **fields):
    fleet.deploy(name, triggers=[{"type": "event", "name": event}], **fields)


def from_github(sender, id, body=b"{}", kind="push", to="repo", secret=GITHUB):
    signature = "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
    headers = {"X-Hub-Signature-256": signature, "X-GitHub-Delivery": id, "X-GitHub-Event": kind}
    return sender.post(f"/v1/webhooks/{to}", content=body, headers=headers)


def from_shop(sender, id, body=b"{}", secret=STANDARD, minutes=0, to="shop", sent=None):
    at = datetime.now(UTC) + timedelta(minutes=minutes)
    headers = {
        "webhook-id": id.encode(),
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": "v1,AAAA " + standardwebhooks.Webhook(secret).sign(id, at, body),
    }
    return sender.post(f"/v1/webhooks/{to}", content=sent or body, headers=headers)


def inputs(fleet):
    stored = (fleet.store.call("HGET", fleet.prefix + key, "input") for key in fleet.keys("run:*"))
    return sorted(map(json.loads, stored), key=str)


def test_the_published_examples_verify(fleet, sender, monkeypatch):
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    ping = {"X-Hub-Signature-256": signature, "X-GitHub-Delivery": "1", "X-GitHub-Event": "ping"}
    listen(fleet, "pinged", "github.ping")
    for body, status in ((b"Hello, World!", 200), (b"Hello, World?", 401)):
        assert sender.post("/v1/webhooks/repo", content=body, headers=ping).status_code == status

    class Then(datetime):
        now = staticmethod(lambda tz: datetime.fromtimestamp(1614265330, tz))

    listen(fleet, "ship", "order")
    headers = {
        "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
        "webhook-timestamp": "1614265330",
        "webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    }
    ask = {"content": b'{"test": 2432232314}', "headers": headers}
    assert sender.post("/v1/webhooks/shop", **ask).status_code == 401
    monkeypatch.setattr(standardwebhooks.webhooks, "datetime", Then)
    assert sender.post("/v1/webhooks/shop", **ask).status_code == 202
    assert inputs(fleet) == [{"test": 2432232314}]


def test_the_manuals_webhook_runs_each_push_once_as_json_or_as_a_form(
    fleet, desk, api, monkeypatch
):
    page = (Path(__file__).parents[2] / "docs/webhooks.md").read_text()
    toml, yaml, github, standard = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    monkeypatch.setenv("REPO_HOOK_SECRET", GITHUB)
    fleet.configure(toml + HOOKS[HOOKS.index("[webhooks.shop]") :])
    fleet.write("build.workflow.yaml", yaml)
    monkeypatch.setenv("WORKFLOWS_DEPLOY_APPROVED", "all")
    desk.json("deploy", "--all", "--confirm", "all")
    sender, form = api.bearer(None), urlencode({"payload": '{"after": "é +&=%"}'}).encode()

    first, again = (from_github(sender, "a", b'{"after": "1"}') for _ in range(2))
    taken = {"event": "github.push", "event_id": "repo:a", "started": 1, "duplicates": 0}
    taken["woken"] = 0
    assert (first.status_code, first.json()) == (202, taken)
    assert (again.status_code, again.json()) == (200, taken | {"started": 0, "duplicates": 1})
    assert from_github(sender, "b", form).status_code == 202
    assert from_github(sender, "c", kind="star").status_code == 200
    for id, body, kind in (("d", b"{", "push"), ("", form, "push"), ("e", form, "a:b")):
        assert from_github(sender, id, body, kind).status_code == 422
    assert inputs(fleet) == [{"commit": "1"}, {"commit": "é +&=%"}]

    monkeypatch.setenv("WFQ_URL", api.url)
    monkeypatch.setenv("no_proxy", "*")
    exec(github, names := {})
    assert {"commit": "45a449b"} in inputs(fleet)
    exec(standard, names := names | {"secret": STANDARD})
    reply = sender.post("/v1/webhooks/shop", content=names["body"], headers=names["headers"])
    assert reply.status_code == 200


def test_a_copy_under_a_new_id_runs_again_unless_bodies_are_compared(fleet, sender):
    listen(fleet, "build", "github.push")
    assert [from_github(sender, id).status_code for id in "ab"] == [202, 202]
    assert [from_github(sender, id, to="strict").status_code for id in "ab"] == [202, 200]
    listen(fleet, "ship", "order")
    ids = ("é", "x" * 900, "x" * 901, "a\tb")
    assert [from_shop(sender, id).status_code for id in ids * 2] == [202] * 4 + [200] * 4


def test_a_stranger_hears_the_same_whatever_is_wrong_and_nothing_is_stored(fleet, sender, caplog):
    listen(fleet, "ship", "order")
    before = fleet.keys()
    in_milliseconds = {
        "webhook-id": "a",
        "webhook-signature": "v1,A",
        "webhook-timestamp": "1" * 13,
    }
    replies = [
        sender.post("/v1/webhooks/shop", content=b"{"),
        sender.post("/v1/webhooks/repo", headers={"X-Hub-Signature-256": b"\xff"}),
        from_shop(sender, "a", to="unknown"),
        from_shop(sender, "a", to="repo"),
        from_shop(sender, "a", secret="whsec_Z3Vlc3M="),
        from_shop(sender, "a", sent=b"{ }"),
        from_shop(sender, "a", minutes=-6),
        from_shop(sender, "a", minutes=6),
        from_github(sender, "a", secret="guess", kind="ping"),
        sender.post("/v1/webhooks/shop", headers=in_milliseconds),
    ]
    assert {(reply.status_code, reply.text) for reply in replies} == {(401, replies[0].text)}
    assert fleet.keys() == before
    assert "for the webhook shop: Message timestamp too old." in caplog.text
    assert "webhook-timestamp is not a time in seconds" in caplog.text


def test_size_and_rate_are_bounded_and_strangers_use_up_nothing_of_the_senders(fleet, sender):
    fleet.configure(HOOKS + "per_minute = 1\n[ceilings]\nfailed_logins_per_minute = 1")
    assert from_shop(sender, "a", b" " * (5 * 2**20 + 1)).status_code == 413
    assert [sender.post("/v1/webhooks/shop").status_code for _ in range(2)] == [401, 429]
    assert from_shop(sender, "a").status_code == 200
    assert int(from_shop(sender, "b").headers["retry-after"]) > 0


def test_either_secret_signs_and_one_that_is_lacking_is_a_503_and_a_log_line(
    sender, monkeypatch, caplog
):
    assert from_shop(sender, "a", secret="whsec_b2xk").status_code == 200
    for broken, fault in ((" ", "is unset or empty"), ("!!!!b2xk", "is not whsec_")):
        monkeypatch.setenv("OLD", broken)
        assert from_shop(sender, "a").status_code == 200
        reply = from_shop(sender, "a", secret="whsec_b2xk")
        assert (reply.status_code, "OLD" in reply.text) == (503, False)
        assert f"The webhook shop lacks a secret: OLD {fault}" in caplog.text
    monkeypatch.delenv("REPO")
    assert from_github(sender, "a", secret="").status_code == 503
    assert "b2xk" not in caplog.text


def test_a_lacking_secret_is_logged_once_before_any_delivery(fleet, monkeypatch, caplog):
    monkeypatch.delenv("REPO")
    check = SecretCheck(fleet.store)
    for text, lines in (("", 0), (HOOKS, 2), (HOOKS, 2), (HOOKS.replace("OLD", "WFQ_ABSENT"), 3)):
        fleet.configure(text)
        check.look()
        assert caplog.text.count("lacks a secret") == lines
    assert "The webhook shop lacks a secret: WFQ_ABSENT is unset" in caplog.text


def test_a_sender_is_told_to_try_again_until_every_workflow_has_its_run(fleet, sender, caplog):
    listen(fleet, "roomy", "order")
    listen(fleet, "narrow", "order", queue_size=0)
    assert from_shop(sender, "a").json()["started"] == 2
    busy = from_shop(sender, "b")
    assert (busy.status_code, busy.json()["code"]) == (429, "busy")
    assert (fleet.ledger(), fleet.alerts()) == ([], [])
    coordinator = coordinate(fleet)
    for _ in range(3):
        perform_next(fleet, settle(coordinator))
    deployments.set_paused(fleet.store, "narrow", True)
    assert from_shop(sender, "b").json()["code"] == "paused"
    deployments.set_paused(fleet.store, "narrow", False)
    taken = from_shop(sender, "b").json()
    assert (taken["started"], taken["duplicates"]) == (1, 1)

    listen(fleet, "narrow", "order", input={"type": "integer"})
    assert from_shop(sender, "c", b'"private"').status_code == 422
    deployments.set_paused(fleet.store, None, True)
    assert from_shop(sender, "d", b"1").json()["started"] == 2
    warned = [r.getMessage() for r in caplog.records if r.levelno == logging.WARNING]
    assert "narrow cannot make its input" in warned[-1]
    assert "private" not in caplog.text


def test_a_full_redis_and_an_absent_one_are_503s(fragile_fleet):
    fleet = fragile_fleet
    fleet.configure(HOOKS)
    listen(fleet, "ship", "order")
    with serving(fleet) as api:
        sender = api.bearer(None)
        fleet.store.call("CONFIG", "SET", "maxmemory", 1)
        full = from_shop(sender, "a")
        fleet.store.call("CONFIG", "SET", "maxmemory", 0)
        assert from_shop(sender, "a").status_code == 202
        fleet.redis.end(0)
        for reply in (full, from_shop(sender, "b")):
            assert (reply.status_code, fleet.store.address in reply.text) == (503, False)


def test_each_mistake_in_a_webhooks_table_is_named_and_no_secret_is_quoted(offline):
    offline.write(
        "wfq.toml",
        '[webhooks."a/b"]\nscheme = "GitHub"\nsecret = ["hunter2"]\nevent = "a b"\n'
        "[webhooks.bare]\nsecret = []\nper_minute = 0\n",
    )
    with pytest.raises(WfqError) as raised:
        offline.home.config()
    said = str(raised.value)
    for part in ("Name a", "mean github?", "name a variable", "event's name", "bare lacks scheme"):
        assert part in said
    assert (len(said.splitlines()), "hunter2" in said) == (8, False)


def test_a_damaged_listener_keeps_a_delivery_from_no_other(fleet, sender):
    on_push = [{"type": "event", "name": "github.push"}]
    fleet.store.call("DEL", fleet.store.key("blob", fleet.deploy("a", triggers=on_push).hash))
    listen(fleet, "b", "github.push")
    refused = from_github(sender, "one")
    assert (refused.status_code, "a has a damaged bundle" in refused.text) == (503, True)
    fleet.deploy("a", triggers=on_push)
    taken = from_github(sender, "one").json()
    assert (taken["started"], taken["duplicates"]) == (1, 1)
