"""Each way to give an event its key."""

import asyncio
import contextlib

import pytest

from tests.client.forms import FORMS, connect
from tests.waits.steps import paid, ref
from tests.web.test_webhooks import GITHUB, from_github
from wfq.model.errors import WfqError

HOOK = '[webhooks.repo]\nscheme = "github"\nsecret = "env:REPO"\nevent = "github"\n'


def deploy(fleet, name="ship", **fields):
    fleet.deploy(name, {"w": paid(**fields)}, result=ref("steps.w.output"), max_concurrent_runs=9)


def test_the_command_says_what_it_woke_or_why_not(fleet, kin, wfq):
    assert "trigger for paid, or a step that waits for it." in wfq("emit paid --key 7")
    deploy(fleet)
    run = kin.start("ship", {"order": 7})
    assert wfq("emit paid") == "Steps wait for paid by key, so it woke none. Give --key."
    assert wfq("emit paid --key 8").startswith("No step waits for that key yet. It is kept until 2")
    assert wfq("emit paid --id 7 --input 5") == f"ship woken {run.id} w"
    assert wfq("emit paid --id 7") == f"ship duplicate {run.id} w"
    kin.settle()
    assert run.result(0) == 5


def test_every_client_sends_a_key_and_makes_none_up(fleet, kin, api):
    deploy(fleet)
    with asyncio.Runner() as loop:
        for key, form in enumerate(FORMS):
            over_http = "http" in form
            how = {"token": api.token()} if over_http else {"prefix": fleet.prefix}
            run = kin.start("ship", {"order": key})
            client = connect(form, api.url if over_http else fleet.url, loop, **how)
            with contextlib.closing(client):
                assert client.emit("paid").kept_until is None
                sent = client.emit("paid", form, key=key)
            assert [(each.run_id, each.status) for each in sent.waits] == [(run.id, "woken")]
            kin.settle()
            assert run.result(0) == form


def test_a_confined_token_reaches_only_its_own_runs_now_or_later(fleet, kin, api):
    names = ("billing/ship", "billing-two/ship")
    for name in names:
        deploy(fleet, name)
    runs = [kin.start(name, {"order": 7}) for name in names]

    def post(namespace, payload):
        caller = api.caller("enqueue", namespace=namespace)
        return caller.post("/v1/events/paid", json={"id": "7", "input": payload}).json()

    assert post("hr", "none")["kept_until"] is None
    assert [each["run_id"] for each in post("billing", "confined")["waits"]] == [runs[0].id]
    runs += [kin.start(name, {"order": 7}) for name in names]
    assert [run.has_ended() for run in runs] == [True, False, True, False]
    post(None, "whole")
    kin.settle()
    assert [run.result(0) for run in runs] == ["confined", "whole"] * 2


def test_a_webhook_takes_its_key_from_the_payload(fleet, kin, api, monkeypatch, caplog):
    monkeypatch.setenv("REPO", GITHUB)
    fleet.configure(HOOK + 'key = ["payload.pull.number", "payload.commits.0.id"]')
    deploy(fleet, event="github.push")
    run, sender = kin.start("ship", {"order": "abc"}), api.bearer(None)

    def deliver(id, body):
        reply = from_github(sender, id, body)
        return reply.status_code, reply.json().get("woken")

    assert deliver("a", b'{"pull": null}') == (200, 0)
    assert "has none at payload.pull.number or payload.commits.0.id" in caplog.text
    assert [deliver("b", b'{"commits": [{"id": "abc"}]}') for _ in "12"] == [(202, 1), (200, 0)]
    assert deliver("c", b'{"pull": {"number": 1}, "x": "%s"}' % (b"x" * 300_000)) == (413, None)
    kin.settle()
    assert run.result(0) == {"commits": [{"id": "abc"}]}
    with pytest.raises(WfqError, match=r'repo\.key: .* Write one like "payload\.order\.id"'):
        fleet.configure(HOOK + 'key = "order.id"')
