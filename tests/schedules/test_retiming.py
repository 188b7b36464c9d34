import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.fleet import shell
from tests.schedules.digest import TEXT, cron, deployed_text, elsewhere, id_of, rewrite
from wfq.client.schedules import publishing
from wfq.ledger import attempts, deployments, signatures
from wfq.ledger.bundles import Bundles
from wfq.ledger.members import Member
from wfq.local import follower
from wfq.model.bundle import content_hash
from wfq.model.errors import FleetUnavailable
from wfq.model.settings import Settings

NINE = ("--cron", "0 9 * * *")
AT_NINE = TEXT.replace("30 8", "0 9")


def bundle_of(fleet, name="digest"):
    return deployments.deployed_bundle(fleet.store, name)


def before_the_first_switch(monkeypatch, act):
    real = publishing.switch

    def switch(*arguments):
        monkeypatch.setattr(publishing, "switch", real)
        act()
        return real(*arguments)

    monkeypatch.setattr(publishing, "switch", switch)


def test_edits_change_the_file_and_the_fleet_and_can_be_undone(desk, fleet, api, digest):
    ops, id = api.caller("deploy", name="ops"), id_of(fleet)
    changed = ops.patch(f"/v1/schedules/{id}", json={"cron": "0 9 * * *"}).json()
    assert (changed["schedule"]["id"], changed["number"]) == (id, 2)
    assert digest.read_text() == deployed_text(fleet) == AT_NINE
    assert [desk.history()[0][key] for key in ("action", "by")] == ["edit", "token:ops"]
    assert ops.patch(f"/v1/schedules/{id}", json={"cron": "0 9 * * *"}).json()["number"] is None

    new = {"workflow": "digest", "minutes": 7, "overlap": "queue", "enabled": False}
    added, again = ops.post("/v1/schedules", json=new), ops.post("/v1/schedules", json=new)
    assert (added.status_code, again.status_code) == (201, 200)
    assert added.json()["schedule"] == again.json()["schedule"]
    assert added.json()["schedule"]["disabled_by"] == "pause"
    url = f"/v1/schedules/{added.json()['schedule']['id']}"
    both = ops.patch(url, json={"overlap": None, "enabled": True}).json()["schedule"]
    assert (both["overlap"], both["enabled"]) == ("supersede", True)
    assert [ops.delete(url).status_code for _ in "12"] == [200, 404]
    assert digest.read_text() == deployed_text(fleet) == AT_NINE

    for _ in range(4):
        assert "wfq pull digest" in str(desk.change("rollback", "digest")["preflight"])
    assert deployed_text(fleet) == TEXT
    desk.json("pull", "digest")
    assert digest.read_text() == TEXT


def test_a_bad_edit_names_its_code_and_changes_nothing(fleet, api, digest):
    ops, url, before = api.caller("deploy"), f"/v1/schedules/{id_of(fleet)}", bundle_of(fleet)
    cases = [
        ({"cron": "61 * * * *"}, "cron-invalid"),
        ({"cron": "0 0 30 2 *"}, "cron-invalid"),
        ({"cron": "0 0 L * *"}, "cron-unsupported"),
        ({"cron": "0 0 0 * * *"}, "cron-granularity"),
        ({"timezone": "Mars/Olympus"}, "tz-invalid"),
        ({"timezone": None}, "missing-field"),
        ({"grace_minutes": 0}, "out-of-range"),
        ({"minutes": 5}, "invalid"),
    ]
    replies = [ops.patch(url, json=body) for body, _ in cases]
    assert [(r.status_code, r.json()["code"]) for r in replies] == [(422, c) for _, c in cases]
    for body, refusal in [
        ({"workflow": "digest"}, (422, "invalid")),
        ({"workflow": "digest", "at": "soon"}, (422, "invalid-value")),
        ({"workflow": "digest", "minutes": 90, "overlap": "queue"}, (409, "duplicate")),
        ({"workflow": "../other", "minutes": 5}, (404, "unknown-workflow")),
    ]:
        reply = ops.post("/v1/schedules", json=body)
        assert (reply.status_code, reply.json()["code"]) == refusal
    assert digest.read_text() == TEXT

    rewrite(digest, "[cat]", "[tac]")
    assert ops.delete(url).json()["code"] == "undeployed-edits"
    assert ops.patch(url, json={"enabled": False}).status_code == 200
    assert bundle_of(fleet) == before


def test_an_edit_publishes_nothing_else_and_matches_a_deploy_of_its_text(desk, fleet):
    fleet.configure('[lanes.local]\ncommand = ["cat"]\n')
    fleet.write("good.md", "It is polite.")
    script = fleet.write("job.sh", "echo 1")
    child = fleet.define("child", {"only": shell("echo 1")})
    steps = {
        "job": shell(argv=["sh", "job.sh"]),
        "call": {"kind": "workflow", "workflow": "child"},
    }
    evaluate = {"criteria": "good.md", "lane": "local", "sample_rate": 1}
    old = fleet.deploy("w", steps, triggers=[cron("0 8 * * *")], evaluate=evaluate).manifest
    for path in (script, child):
        rewrite(path, "echo 1", "echo 2")

    desk.json("schedules", "set", id_of(fleet, name="w"), *NINE)
    new = Bundles(fleet.store).manifest(bundle_of(fleet, "w"))
    assert (new.files["job.sh"], new.pinned["child"]) == (old.files["job.sh"], old.pinned["child"])
    assert replace(new.plan, triggers=(), definition_hash="") == replace(
        old.plan, triggers=(), definition_hash=""
    )
    for path in (script, child):
        rewrite(path, "echo 2", "echo 1")
    assert desk.change("deploy", "w")["deployed"][0]["change"] == "unchanged"


def test_a_field_from_a_later_release_is_not_dropped(desk, fleet, digest):
    store = fleet.store
    manifest = json.loads(store.call("GET", store.key("blob", bundle_of(fleet))))
    manifest["plan"]["steps"]["only"]["novelty"] = 1
    later = json.dumps(manifest).encode()
    store.call("SET", store.key("blob", content_hash(later)), later)
    store.call("HSET", store.key("workflow", "digest"), "bundle", content_hash(later))
    assert desk.json("schedules", "delete", id_of(fleet), exits=1)["refused"] == "not-editable"


def test_a_step_that_needs_the_trigger_keeps_it(desk, fleet):
    steps = {"a": shell("cat", **{"with": {"$ref": "trigger.scheduled_for"}})}
    fleet.deploy("w", steps, triggers=[cron("0 8 * * *")])
    refusal = elsewhere(desk, "delete", id_of(fleet, name="w"), exits=1)
    assert refusal["refused"] == "trigger-field-unavailable"


def test_resuming_takes_enabled_false_out_and_leaves_a_resumed_workflow_on(desk, fleet):
    fleet.deploy("w", triggers=[cron("0 8 * * *", enabled=False)], enabled=False)
    deployments.enable(fleet.store, "w")
    assert elsewhere(desk, "resume", id_of(fleet, name="w"))["schedule"]["enabled"]
    assert json.loads(deployed_text(fleet, "w"))["triggers"] == [cron("0 8 * * *")]


def test_the_file_is_put_back_when_the_switch_fails(desk, fleet, digest, monkeypatch):
    def fail():
        assert digest.read_text() == AT_NINE
        raise FleetUnavailable("Redis is gone.")

    before_the_first_switch(monkeypatch, fail)
    desk.json("schedules", "set", id_of(fleet), *NINE, exits=1)
    assert digest.read_text() == deployed_text(fleet) == TEXT

    before_the_first_switch(monkeypatch, lambda: elsewhere(desk, "add", "digest", "--every", "5"))
    refusal = desk.json("schedules", "set", id_of(fleet), *NINE, exits=1)
    assert (refusal["refused"], digest.read_text()) == ("undeployed-edits", TEXT)
    assert "30 8" in deployed_text(fleet)


@pytest.mark.parametrize("checkout", [True, False])
def test_edits_that_race_all_land(fleet, api, digest, checkout):
    if not checkout:
        digest.unlink()
    ops = api.caller("deploy")
    with ThreadPoolExecutor(4) as pool:
        bodies = [{"workflow": "digest", "minutes": 1000 + n} for n in range(4)]
        replies = list(pool.map(lambda body: ops.post("/v1/schedules", json=body), bodies))
    assert sorted(reply.json()["number"] for reply in replies) == [2, 3, 4, 5]
    assert deployed_text(fleet).count("minutes: 100") == 4
    assert digest.read_text() == deployed_text(fleet) if checkout else not digest.exists()


def test_a_new_cron_with_no_zone_is_told_the_flag(desk, digest):
    assert "--cron needs --tz" in elsewhere(desk, "add", "digest", *NINE, exits=2)["error"]
    assert elsewhere(desk, "add", "digest", *NINE, "--fields", '{"timezone": "UTC"}')["number"] == 2


def test_an_edit_does_not_bring_back_a_renamed_workflow(desk, fleet, digest, monkeypatch):
    before_the_first_switch(monkeypatch, lambda: desk.json("rename", "digest", "news"))
    assert elsewhere(desk, "set", id_of(fleet), *NINE, exits=1)["refused"] == "unknown-schedule"
    assert bundle_of(fleet) is None


def test_the_follower_neither_undoes_an_edit_nor_takes_its_credit(desk, fleet, monkeypatch):
    path = fleet.write("digest.workflow.yaml", TEXT)
    following = follower.Follower(fleet.store, Settings.read(fleet.home.root), fleet.home.config())
    following.sync()
    assert elsewhere(desk, "set", id_of(fleet), *NINE, exits=1)["refused"] == "followed"

    built, real = threading.Event(), follower.locked
    monkeypatch.setattr(follower, "locked", lambda home: built.set() or real(home))
    with ThreadPoolExecutor(1) as pool:

        def follow_the_written_file(then=None):
            built.clear()
            passes.append(pool.submit(following.sync))
            assert built.wait(60)
            if then:
                raise then

        passes = []
        before_the_first_switch(monkeypatch, lambda: follow_the_written_file(FleetUnavailable()))
        desk.json("schedules", "set", id_of(fleet), *NINE, exits=1)
        passes[0].result()
        assert deployed_text(fleet) == TEXT
        before_the_first_switch(monkeypatch, follow_the_written_file)
        desk.json("schedules", "set", id_of(fleet), *NINE)
        passes[1].result()
    following.sync()
    assert path.read_text() == deployed_text(fleet) == AT_NINE
    assert [row["action"] for row in desk.history("digest")] == ["edit", "deploy"]


def test_a_signed_fleet_takes_only_an_edit_that_can_be_signed(desk, fleet, api, monkeypatch):
    (ci_file, ci), (own_file, own), (other_file, _) = map(desk.new_key, ("ci", "own", "other"))
    path = fleet.write("digest.workflow.yaml", TEXT)
    desk.change("deploy", "digest", "--sign", ci_file)
    attempts.renew(fleet.store, Member("worker", "mac", general=True, trusts=(ci, own)), {})
    ops, url = api.caller("deploy"), f"/v1/schedules/{id_of(fleet)}"

    def refusal():
        reply = ops.patch(url, json={"cron": "0 7 * * *"})
        assert (reply.status_code, reply.json()["code"]) == (409, "unsigned")
        return reply.json()["detail"]

    assert "no key here" in refusal()
    assert ops.patch(url, json={"enabled": False}).status_code == 200
    monkeypatch.setenv("WFQ_SIGNING_KEY", other_file)
    assert "mac does not trust" in refusal()
    monkeypatch.setenv("WFQ_SIGNING_KEY", own_file)
    assert "to WFQ_TRUSTED_KEYS" in refusal()
    assert path.read_text() == TEXT
    monkeypatch.setenv("WFQ_TRUSTED_KEYS", ci)
    assert ops.patch(url, json={"cron": "0 9 * * *"}).status_code == 200
    assert signatures.signers(fleet.store, "bundle", bundle_of(fleet)) == [own]

    fleet.deploy("digest", {"only": shell("echo unsigned")}, triggers=[cron("0 9 * * *")])
    assert "--sign first" in refusal()
