import contextlib
import json
import os
import shutil

import httpx
import pytest

from tests.fleet import shell
from tests.pages.editing.filling import DIGEST, Author
from wfq.definition.editing.templates import TEMPLATES
from wfq.ledger import deployments
from wfq.web.pages.editing import changing


def test_each_template_makes_a_workflow_and_leads_to_its_canvas(author, fleet, digest):
    page = author.client.get("/new").text
    for template in TEMPLATES:
        assert f'value="{template}"' in page
        wanted = {"name": f"made/{template}", "template": template, "after": "digest"}
        reply = author.client.post("/new", json=wanted).json()
        assert f"until `wfq deploy made/{template}`" in reply["said"]
        assert author.client.get(reply["go"]).status_code == 200
    assert len(fleet.home.names()) == len(TEMPLATES) + 1
    assert deployments.deployed(fleet.store) == {}


def test_no_name_leads_out_of_the_home_or_over_a_file(author, fleet, digest):
    fleet.define("other")
    outside = fleet.folder / "outside.workflow.yaml"
    outside.write_text(text := DIGEST.replace("digest", "outside"))
    form = author.yaml()
    for name in ("../outside", str(outside), str(digest), ".wfq/x", "a\0b", "", "x" * 5000):
        assert author.client.post("/new", json={"name": name}).status_code == 422
        chain = {"name": "new", "template": "after-chain", "after": name}
        assert author.client.post("/new", json=chain).status_code in (404, 422)
        form.refused(404, name=name)
        author.form("link", drawer="links").refused(404, upstream=name)
    assert "already exists" in author.client.post("/new", json={"name": "digest"}).text
    assert (fleet.home.names(), outside.read_text()) == (["digest", "other"], text)


def test_a_reader_sees_no_variable_or_argument_and_changes_nothing(site, fleet, author):
    written = {"argv": ["echo", "hunter2"], "env": {"KEY": "hunter2"}, "with": {"a": "hunter2"}}
    steps = {"rank": shell(**written, retries=7, undo=shell(**written))}
    fleet.deploy("gone", steps)
    run = fleet.client.enqueue("gone", {})
    fleet.home.path_of("gone").unlink()
    steps |= {"a": shell(env=["KEY=hunter2"]), "b": shell(env={"PIN": 424242}, argv="x hunter2")}
    fleet.define("digest", steps)
    reader = Author(site.visitor("read"))
    for path in "/canvas", "/canvas?workflow=gone&step=rank", f"/runs/{run.id}":
        assert "echo hunter2" in author.client.get(path).text
        assert "hunter2" not in reader.client.get(path).text
    drawers = [{"step": step} for step in steps]
    for query in (*drawers, {"tab": "yaml"}, {"drawer": "links"}, {"drawer": "add"}):
        page = reader.page(**query)
        assert "hunter2" not in page
        assert "424242" not in page
        assert "/edit/" not in page
    assert "retries: 7" in reader.page(step="rank")
    for path in ("/new", *(route.path for route in changing.router.routes)):
        assert reader.client.post(path, json={}).status_code == 403


def test_without_a_file_or_a_home_the_canvas_is_read_only_and_says_why(author, fleet):
    fleet.deploy("digest")
    form = author.yaml()
    assert form.done() == "Nothing has changed. The fleet has this same text."
    fleet.home.path_of("digest").unlink()
    assert "has no file for digest" in author.page(step="only")
    shutil.rmtree(fleet.home.root)
    for page in (author.page(), author.page(tab="yaml"), author.client.get("/new").text):
        assert "has no home folder" in page
    assert not author.forms("set-step", step="only")
    form.refused(404)
    assert author.client.post("/new", json={"name": "new"}).status_code == 409
    assert not fleet.home.root.exists()


def test_a_read_only_home_says_so(author, fleet, digest, monkeypatch):
    form = author.yaml()
    fleet.home.root.chmod(0o555)
    if os.geteuid() == 0:  # No mode stops root, so this is what anyone else is told.
        monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    try:
        assert "home is read-only" in author.page(step="rank")
        assert form.refused(409, text=f"{DIGEST}# more\n")["code"] == "read-only"
    finally:
        fleet.home.root.chmod(0o755)


@pytest.fixture
def confined(site, fleet):
    fleet.define("billing/send")
    fleet.deploy("payroll/secret", runs_on="cloud", triggers=[{"type": "queue", "queue": "pay"}])
    fleet.write("payroll/prompt.md", "Confidential")
    return Author(site.visitor("read", "deploy", namespace="billing"))


def test_no_list_or_error_names_another_namespace(confined, fleet):
    call = {"kind": "workflow", "workflow": "billing/secret"}
    fleet.define("billing/broken", {"call": call})
    texts = [
        confined.client.get("/new").text,
        confined.page("billing/send", drawer="links"),
        confined.page("billing/send", drawer="add", kind="workflow"),
        confined.page("billing/broken", step="call"),
        confined.page("billing/broken", tab="yaml"),
        confined.yaml("billing/broken").send().text,
    ]
    assert [text for text in texts if "payroll" in text] == []
    assert confined.client.post("/new", json={"name": "payroll/new"}).status_code == 403
    assert confined.client.post("/new", json={"name": "billing/new"}).status_code == 200
    confined.yaml("billing/send").refused(403, name="payroll/secret")
    confined.form("link", "billing/send", drawer="links").refused(403, upstream="payroll/secret")


def test_a_broken_configuration_is_quoted_only_to_the_whole_fleet(confined, author, fleet):
    fleet.write("wfq.toml", "[authorities.payroll]\nworkflows = 7\n")
    for visitor in confined, author:
        detail = visitor.yaml("billing/send").refused()["detail"]
        assert "until wfq.toml is mended" in detail
        assert ("payroll" in detail) == (visitor is author)


def test_a_confined_edit_reaches_nothing_outside_whether_or_not_it_exists(confined, fleet):
    fleet.define("billing/middle", {"call": {"kind": "workflow", "workflow": "payroll/secret"}})
    form = confined.yaml("billing/send")
    start = json.loads(form.fields["text"])
    reaching = [
        {"triggers": [{"type": "after", "workflow": "payroll/secret"}]},
        {"triggers": [{"type": "after", "workflow": "payroll/none"}]},
        {"runs_on": "cloud", "triggers": [{"type": "queue", "queue": "pay"}]},
        {"files": ["../payroll/*"]},
        {"files": ["**/../none"]},
        {"sop": "payroll/prompt.md"},
        {"evaluate": {"criteria": "billing/../payroll/prompt.md"}},
        {"steps": {"a": {"kind": "workflow", "workflow": "payroll/secret"}}},
        {"steps": {"a": {"kind": "workflow", "workflow": "billing/middle"}}},
        {"steps": {"a": {"kind": "human", "prompt_file": "payroll/prompt.md"}}},
        {"steps": {"a": shell(cwd="..")}},
        {"steps": {"a": shell(undo=shell(argv=["cat", "--file=../payroll/prompt.md"]))}},
        {"version": 1},
    ]
    for fields in reaching:
        form.refused(403, text=json.dumps(start | fields))
    fleet.write("billing/prompt.md", "Well?")
    own = {"steps": {"a": {"kind": "human", "prompt_file": "billing/prompt.md"}}}
    form.done(text=json.dumps(start | own))


def test_a_confined_edit_keeps_shared_files_and_breaks_no_outsider(confined, fleet):
    typed = {"output": {"type": "string"}, "result": {"$ref": "steps.only.output"}}
    fleet.define("billing/send", files=["../payroll/prompt.md"], **typed)
    after = [{"type": "after", "workflow": "billing/send"}]
    fleet.define("payroll/follower", input={"type": "string"}, triggers=after, queue_size=1)
    form = confined.yaml("billing/send")
    problem = form.refused(403, text=form.fields["text"].replace("string", "integer"))
    assert "a workflow outside billing/" in problem["detail"]
    assert "payroll" not in json.dumps(problem)
    form.done(text=form.fields["text"] + "\n")


def test_under_wfq_up_a_run_straight_after_saving_is_of_what_was_saved(offline):
    _, ready = offline.up("--no-flower")
    with contextlib.closing(httpx.Client(base_url=ready["web_url"], trust_env=False)) as client:
        client.post("/login", json={"token": ready["login_url"]}, headers={"X-CSRF-Token": "none"})
        page = client.get("/new").text
        assert "deploys each change as it is saved" in page
        client.headers["X-CSRF-Token"] = page.partition('csrf-token" content="')[2][:64]
        assert "It is deployed." in client.post("/new", json={"name": "digest"}).json()["said"]
        form = Author(client).form("set-step", step="echo")
        assert "It is deployed." in form.done(argv="""echo '{"text": "saved"}'""")
        with contextlib.closing(offline.store), offline.client as fleet:
            assert fleet.enqueue("digest", {}).result(60) == {"text": "saved"}
