import base64
import json
import os
import subprocess
from dataclasses import asdict, replace

import pytest

from tests.desk import desk_fixture  # noqa: F401
from tests.schedules.digest import TEXT, elsewhere, id_of
from tests.trouble.certificates import Authority
from tests.waiting import wait_until
from wfq.client import reverting
from wfq.client.web_api import WebApi
from wfq.ledger import deployments, renames, tokens, uploads
from wfq.ledger.store import Store
from wfq.model.bundle import Bundle, BundleFile, content_hash
from wfq.model.errors import FleetUnavailable
from wfq.model.plan import Step
from wfq.model.signing import SigningKey
from wfq.model.tokens import Token
from wfq.model.triggers import TimeTrigger


@pytest.fixture
def remote(desk, api, monkeypatch):
    """Puts the desk far from Redis, with a new token."""
    text, held = desk.text, {}

    def with_token(*words, **how):
        monkeypatch.setenv("WFQ_TOKEN", held["token"])  # Each command takes it away.
        return text(*words, **how)

    def log_in(name="ci", scope="deploy", namespace=None):
        held["token"] = api.token(scope, name=name, namespace=namespace)
        monkeypatch.delenv("WFQ_REDIS_URL", raising=False)
        monkeypatch.setenv("WFQ_URL", api.url)
        monkeypatch.setattr(desk, "text", with_token)

    return log_in


@pytest.fixture
def sent(monkeypatch):
    """The content of each file that has been uploaded."""
    files, keep = [], uploads.keep
    monkeypatch.setattr(uploads, "keep", lambda *given: files.extend(given[2]) or keep(*given))
    return files


def live(fleet):
    return deployments.deployed(fleet.store)


def test_over_tls_a_signed_deploy_runs_on_a_worker_that_trusts_the_key(fleet):
    tls, key = Authority(fleet.folder).issue("web"), SigningKey.new()
    flags = f"--port=0 --tls-cert={tls.file} --tls-key={tls.key} --json".split()
    fleet.configure('[webhooks.repo]\nscheme = "github"\nsecret = "env:WFQ_ABSENT"\nevent = "e"')
    web = fleet.spawn("web", *flags, stdout=subprocess.PIPE)
    fleet.serve("--trust", key.public)
    fleet.write("say.sh", "#!/bin/sh\ncat word.json\n").chmod(0o755)
    fleet.write("word.json", '"shipped"')
    step = {"kind": "command", "side_effects": ["none"], "argv": ["./say.sh"]}
    fleet.define("say", {"say": step}, files=["word.json"], result={"$ref": "steps.say.output"})
    far = {
        "WFQ_REDIS_URL": "",
        "WFQ_URL": json.loads(web.stdout.readline())["web_url"],
        "WFQ_TOKEN": tokens.create(fleet.store, Token("ci", ("deploy",))),
        "WFQ_SIGNING_KEY": key.text,
        "WORKFLOWS_DEPLOY_APPROVED": "all",
        "no_proxy": "*",
    }
    words = ("deploy", "--all", "--confirm", "all")
    assert "cannot be trusted" in fleet.json(*words, env=far, exits=1)["error"]
    assert fleet.json(*words, env=far | {"SSL_CERT_FILE": str(tls.ca)})["signer"] == key.public
    assert fleet.client.enqueue("say").result(timeout=60) == "shipped"
    wait_until(lambda: "The webhook repo lacks a secret" in fleet.log())


def test_each_command_replies_as_it_does_over_redis(fleet, desk, api, remote):
    desk.ship("old", 1), desk.ship("gone", 1), desk.ship("kept", 1), desk.ship("kept", 2)
    (fleet.home.root / "gone.workflow.yaml").unlink()
    fleet.write("wfq.toml", "[ceilings]\nqueue_size = 7")
    fleet.define("kept", {"call": {"kind": "workflow", "workflow": "new"}}, budget_usd_month=5)
    desk.commit()
    (fleet.home.root / "old.workflow.yaml").unlink()
    times = [
        {"type": "schedule", "cron": "0 8 * * *", "timezone": "principal", "stagger": "5m"},
        {"type": "interval", "minutes": 5},
        {"type": "once", "at": "2099-01-01T08:00:00+01:00"},
    ]
    fleet.define(
        "new",
        triggers=times,
        evaluate={"criteria": "good.md", "sample_rate": 0.5, "lane": "openaiLow"},
    )
    fleet.write("good.md", "It is brief.")
    rename = renames.Rename("old", "new", fleet.store.now())
    renames.record(fleet.home.root / ".wfq/renames.jsonl", rename)
    waivers = ("--allow-dirty", "a test", "--waive-blockers", "no lane")
    asked = [
        ("deploy", "--all", "--prune", "--dry-run", *waivers),
        ("rollback", "kept", "--dry-run"),
        ("rollback", "--all", "--dry-run"),
        ("undeploy", "kept", "--dry-run"),
        ("deployments",),
    ]
    refused = [("deploy", "kept", "--dry-run"), ("rollback", "kep", "--dry-run")]

    def replies():
        text = [desk.text(*words).replace(api.url, fleet.store.address) for words in asked]
        return text, [desk.json(*w) for w in asked], [desk.json(*w, exits=1) for w in refused]

    near = replies()
    near[2][1]["error"] = near[2][1]["error"].replace(f" at {fleet.store.address}", "")
    remote()
    assert replies() == near
    done = desk.change("deploy", "--all", "--prune", *waivers)
    assert done == near[1][0] | {"dry_run": False, "number": 5}
    assert (done["pruned"], done["renamed"]) == (["gone"], [{"from": "old", "to": "new"}])
    assert live(fleet) == {row["name"]: row["bundle"] for row in done["deployed"]}
    newest = desk.history()[0]
    assert (newest["by"], newest["waivers"]["allow_dirty"]) == ("token:ci", "a test")
    assert (newest["commit"], fleet.keys("upload:*")) == (desk.git("rev-parse", "HEAD"), [])
    assert "WFQ_TOKEN" not in os.environ

    reader, rows, query = api.caller("read"), [], {"limit": 3}
    while query.get("cursor", "") is not None:
        page = reader.get("/v1/deployments", params=query).json()
        rows, query["cursor"] = rows + page["deployments"], page["next"]
    assert rows == desk.history()


def test_only_missing_files_travel_and_data_waits_for_the_preflight(fleet, desk, remote, sent):
    remote()
    data, (file, _) = b"\xff" * 100, desk.new_key("key")
    (fleet.home.root / "data").write_bytes(data)
    fleet.define("w", files=["data"])
    desk.json("deploy", "w", "--dry-run")
    assert (len(sent), data in sent) == (2, False)
    assert all(fleet.store.call("TTL", fleet.prefix + key) > 0 for key in fleet.keys("upload*"))
    desk.change("deploy", "w")
    desk.ship("w", 2, files=["data"])
    assert (len(sent), sent.count(data)) == (5, 1)

    blob = fleet.store.key("blob", content_hash(data))
    fleet.store.call("SET", blob, "damaged")
    desk.change("deploy", "w", "--sign", file)
    assert (sent[5:], fleet.store.call("GET", blob)) == ([data], data)

    fleet.write("data", (fleet.folder / "key").read_text()).chmod(0o755)
    fleet.define("caller", {"call": {"kind": "workflow", "workflow": "w"}})
    assert "holds a signing key" in desk.change("deploy", "caller", exits=1)["error"]
    assert len(sent) == 6


def test_a_lost_reply_is_asked_for_again_and_changes_nothing_twice(
    fleet, desk, remote, monkeypatch
):
    remote()
    call = WebApi.call
    heard = []

    def losing_each_first_reply(*given):
        heard.append(call(*given))
        if len(heard) % 2:
            raise FleetUnavailable("It hung up.")
        return heard[-1]

    desk.ship("w", 1)
    second = desk.ship("w", 2)
    monkeypatch.setattr(WebApi, "call", losing_each_first_reply)
    fleet.define("w")
    assert desk.change("deploy", "w")["number"] == 3
    assert (desk.change("rollback", "--all")["number"], live(fleet)) == (4, {"w": second})
    assert desk.change("undeploy", "w")["number"] == 5
    assert (desk.change("rollback", "w")["number"], live(fleet)) == (6, {"w": second})
    assert len(desk.history()) == 6


def test_a_confined_token_changes_only_its_namespace(fleet, desk, remote):
    reads = [{"type": "queue", "queue": "orders"}]
    fleet.deploy("shop/gone")
    fleet.deploy("bank/pay", triggers=reads, runs_on="cloud")
    fleet.configure("[ceilings]\nqueue_size = 7")
    (fleet.home.root / "shop/gone.workflow.yaml").unlink()
    before = live(fleet), deployments.deployed_config_text(fleet.store)
    remote(namespace="shop")

    def refused(*words):
        return "only the workflows under shop/" in desk.change(*words, exits=1)["error"]

    fleet.define("bank/pay")
    fleet.define("shop/w", {"call": {"kind": "workflow", "workflow": "bank/pay"}})
    assert refused("deploy", "shop/w")
    for triggers in (reads, [{"type": "after", "workflow": "bank/pay"}]):
        fleet.define("shop/w", triggers=triggers, runs_on="cloud")
        assert refused("deploy", "shop/w")
    fleet.define("shop/w")
    for words in ("deploy --all", "deploy bank/pay", "undeploy bank/pay", "rollback wfq.toml"):
        assert refused(*words.split())
    assert "bank" not in desk.json("deployments", "shop/pay", exits=1)["error"]
    desk.json("deployments", "bank/pay", exits=1)
    assert (live(fleet), deployments.deployed_config_text(fleet.store)) == before

    (fleet.home.root / "bank/pay.workflow.yaml").unlink()
    fleet.write("wfq.toml", "")
    done = desk.change("deploy", "--all", "--prune")
    assert (done["config"], done["pruned"]) == (None, ["shop/gone"])
    assert list(live(fleet)) == ["bank/pay", "shop/w"]
    assert {row["name"] for row in desk.history()} == {"shop/w", "shop/gone"}
    fleet.deploy("bank/later")
    desk.change("rollback", "--all")
    assert list(live(fleet)) == ["bank/later", "bank/pay", "shop/gone"]
    assert deployments.deployed_config_text(fleet.store) == before[1]


def test_a_confined_token_cannot_roll_back_to_what_it_could_not_deploy(fleet, desk, remote):
    reads = {"triggers": [{"type": "queue", "queue": "orders"}], "runs_on": "cloud"}
    fleet.deploy("shop/w", **reads), fleet.deploy("shop/w"), fleet.deploy("bank/pay", **reads)
    before = live(fleet)
    remote(namespace="shop")
    for target in ("shop/w", "--all"):
        assert "reads the queue orders" in desk.change("rollback", target, exits=1)["error"]
    assert live(fleet) == before


def test_a_rollback_that_loses_redis_after_its_switch_does_not_say_where_redis_is(
    fleet, desk, remote, monkeypatch
):
    first, _ = desk.ship("w", 1), desk.ship("w", 2)
    gone = Store(f"unix://{fleet.folder}/gone.sock", fleet.prefix)
    monkeypatch.setattr(reverting, "concerns", lambda *_: gone.now())
    assert "gone.sock" in desk.text("rollback", "w", "--dry-run")
    remote()
    [finding] = desk.change("rollback", "w")["preflight"]
    assert "Workers were not checked" in finding["message"]
    assert "gone.sock" not in finding["message"]
    assert live(fleet) == {"w": first}


def test_a_deploy_that_an_edit_blocks_goes_through_after_a_pull(fleet, desk, api, remote):
    files = {}
    for name in ("shop/w", "bank/w"):
        files[name] = fleet.write(f"{name}.workflow.yaml", TEXT.replace("digest", name))
        desk.change("deploy", name)
        elsewhere(desk, "set", id_of(fleet, name=name), "--cron", "0 9 * * *")
    remote(namespace="shop")
    assert "wfq pull shop/w" in desk.text("deploy", "shop/w", "--dry-run", exits=1)
    [row] = desk.json("pull")["pulled"]
    assert (row["name"], row["result"]) == ("shop/w", "updated")
    desk.change("deploy", "shop/w")
    assert "shop/" in desk.json("pull", "bank/w", exits=1)["error"]
    assert "is deployed" in desk.json("pull", "shop/absent", exits=1)["error"]
    assert ["0 9" in file.read_text() for file in files.values()] == [True, False]
    assert api.caller("read").get("/v1/deployments/definition?workflow=bank/w").status_code == 403


def test_the_server_believes_nothing_that_it_can_check(fleet, api):
    real, key = fleet.deploy("shop/w"), SigningKey.new()
    other = fleet.deploy("bank/pay")
    shop, before = api.caller("deploy", namespace="shop"), live(fleet)

    def release(*bundles, **fields):
        files = [base64.b64encode(bundle.encoded).decode() for bundle in bundles]
        assert shop.post("/v1/deployments/files", json={"files": files}).status_code == 200
        release = {"id": "0" * 32, "since": 2, **fields}
        body = {"release": release, "bundles": [bundle.hash for bundle in bundles]}
        reply = shop.post("/v1/deployments", json=body)
        return f"{reply.status_code} {reply.text}"

    def altered(**fields):
        return Bundle(replace(real.manifest, **fields), {})

    def with_file(name, digest):
        return altered(files=real.manifest.files | {name: BundleFile(digest)})

    move = {"old": "bank/pay", "new": "shop/pay", "at": 1}
    for fields in ({"config": "{}"}, {"pruned": ["bank/pay"]}, {"moves": [move]}):
        assert release(**fields).startswith("403")
    assert release(other).startswith("403")
    assert release(altered(pinned={"bank/pay": other.hash})).startswith("403")
    assert "another's name" in release(altered(pinned={"shop/pay": other.hash}))
    assert "not a workflow's" in release(altered(plan=replace(real.plan, name="wfq.toml")))
    assert "not a workflow's" in release(pruned=["wfq.toml"])
    assert "twice" in release(real, real)
    assert "was not uploaded" in release(with_file("a", "1" * 64))
    assert "outside its own" in release(with_file("../a", real.plan.definition_hash))
    assert "cannot read" in release(altered().encoded_as(b"[]"))
    for trigger in (TimeTrigger("interval"), TimeTrigger("schedule", "* * * * *", "Mars/Base")):
        assert "trigger's times" in release(altered(plan=replace(real.plan, triggers=(trigger,))))
    idle = {"only": Step("only", replace(real.plan.steps["only"].work, argv=()))}
    assert "no program" in release(altered(plan=replace(real.plan, steps=idle)))
    assert "above 0" in release(config='{"ceilings": {"requests_per_minute": 0}}')
    forged = {"signer": key.public, "signatures": {real.hash: key.sign("bundle", other.hash)}}
    assert "does not verify" in release(real, **forged)
    changed = with_file("a", real.plan.definition_hash)
    assert release(changed, since=0).startswith("409")
    assert live(fleet) == before
    respelled = altered().encoded_as(json.dumps(asdict(real.manifest), indent=1).encode())
    assert release(respelled).startswith("200")
    assert live(fleet)["shop/w"] == content_hash(respelled.encoded)


def test_uploads_are_bounded(fleet, desk, remote, monkeypatch):
    remote()
    fleet.write("big", "x" * 2**20)
    fleet.define("w", files=["big"])
    for limit, said in (("HOURLY_MEGABYTES", "for this hour"), ("MOST_MEGABYTES", "over 1 MB")):
        with monkeypatch.context() as lowered:
            lowered.setattr(uploads, limit, 1)
            assert said in desk.change("deploy", "w", exits=1)["error"]
    assert live(fleet) == {}


def test_other_commands_say_that_they_need_redis_and_do_nothing(fleet, desk, remote):
    path = fleet.define("w", {"only": fleet.noted()}, triggers=[{"type": "event", "name": "e"}])
    text = path.read_text()
    remote(scope="read")
    for command in ("run w", "emit e", "pause w", "pause --all", "runs", "status", "approvals"):
        assert "needs WFQ_REDIS_URL" in desk.text(*command.split(), exits=1), command
    assert (fleet.notes(), path.read_text()) == ([], text)
    desk.json("validate", "w")
    assert "lacks the scope deploy" in desk.change("deploy", "w", exits=1)["error"]
    plain = ("deployments", "--url", "http://wfq.invalid")  # It is refused before any lookup.
    assert "unencrypted" in desk.text(*plain, exits=1)
