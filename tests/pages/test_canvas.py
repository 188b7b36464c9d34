"""What the Canvas shows, over plain HTTP."""

import html
import re
import shutil
from pathlib import Path

import pytest

import wfq
from tests.fleet import shell
from tests.pages.graphs import after, giving, taking
from tests.pages.visiting import MARKUP, holds_markup_as_text
from wfq.web.pages.drawing.pictures import Mark, draw
from wfq.web.pages.rendering import templates


def shown(visitor, **query):
    reply = visitor.get("/canvas", params=query)
    assert reply.status_code == 200, reply.text
    return reply.text


def drawn(page, sort):
    """Each node's or edge's classes and label, by the end of its id."""
    found = re.findall(rf'<a id="graph-([^"]*)" class="{sort} ([^"]*)"[^>]*label="([^"]*)"', page)
    return {id: f"{classes}: {html.unescape(label)}" for id, classes, label in found}


def frames(page):
    return re.findall(r'<g id="graph-([^"]*)" class="workflow', page)


def test_connections_have_their_class_and_reason_beside_the_errors(fleet, site):
    steps = {"count": giving("integer"), "word": giving("string"), "vague": shell()}
    steps |= {f"of_{name}": taking(name) for name in steps} | {"last": shell(needs=["of_count"])}
    fleet.define("mixed", steps)
    page = shown(site.visitor("read"), workflow="mixed")
    edges = drawn(page, "edge")
    assert {id: told.split()[0] for id, told in edges.items()} == {
        "mixed:count:of_count": "checked",
        "mixed:word:of_word": "mismatch",
        "mixed:vague:of_vague": "runtime",
        "mixed:of_count:last": "order",
    }
    assert "expects an integer, but steps.word.output.n is a string" in edges["mixed:word:of_word"]
    assert [id for id, told in drawn(page, "node").items() if "faulty" in told] == ["mixed:of_word"]
    assert "1 error in this file" in page
    assert re.search(r'<aside id="drawer"[^>]* hidden', page)


def test_a_step_says_who_does_it_and_what_marks_it(fleet, site):
    done = {"ref": "steps.check.output.n", "gt": 3}
    steps = {
        "each": shell(for_each=[1, 2], needs=["worker.gpu"], side_effects=["write"]),
        "check": giving(
            "integer", needs=["each"], exit={"when": done, "rework": "each", "max_iterations": 3}
        ),
        "ask": {"kind": "human", "prompt": "Go on?", "needs": ["check"], "when": done},
    }
    plan = fleet.deploy("marked", steps).plan
    marks = {"ask": Mark("waiting", MARKUP, "/approvals")}
    of_plan = templates.get_template("graph.html").module.graph(
        draw(plan, marks, with_arguments=True), "A run"
    )
    for page in shown(site.visitor("read"), workflow="marked"), str(of_plan):
        nodes, edges = drawn(page, "node"), drawn(page, "edge")
        for words in "by-code", "for each of 2 written", "worker with worker.gpu":
            assert words in nodes["marked:each"]
        assert re.search(
            r"(?s)by-human.*Go on\?.*when steps.check.output.n > 3", nodes["marked:ask"]
        )
        assert re.match(r"(?s)rework.*at most 3 times", edges["marked:check:each"])
    assert re.search(r'href="/approvals"[^>]*data-status="waiting"', of_plan)
    assert holds_markup_as_text(of_plan)


def test_the_file_is_shown_if_there_is_one_and_else_what_is_deployed(fleet, site):
    visitor, number = site.visitor("read", "enqueue"), giving("integer")["output"]
    fleet.action("A_COUNT", "def run(input, context): ...", output=number, side_effects=["none"])
    fleet.deploy(
        "first", {"a": giving("integer")}, output=number, result={"$ref": "steps.a.output"}
    )
    steps = {"count": {"uses": "A_COUNT"}, "use": taking("count")}
    fleet.deploy("it", steps, triggers=[after("first")], input=number)
    from_files = shown(visitor, workflow="it")
    assert "Deployed</span>" in from_files
    assert 'href="/start?workflow=it"' in from_files
    assert "/start?" not in shown(site.visitor("read"), workflow="it")

    fleet.define("it", {"other": shell()})
    changed = shown(visitor, workflow="it")
    assert "Changed since it was deployed" in changed
    assert list(drawn(changed, "node")) == ["it:other"]

    shutil.rmtree(fleet.home.root)
    page = shown(visitor, workflow="it")
    assert "As deployed" in page
    assert drawn(page, "edge") == drawn(from_files, "edge")
    assert drawn(page, "edge")["it:count:use"].startswith("checked")
    assert drawn(page, "edge")["tie-1"].startswith("checked")


def test_a_large_file_is_judged_anew_when_what_it_uses_changes(fleet, site):
    steps = {"count": {"uses": "A_COUNT"}, "use": taking("count")}
    fleet.define("large", steps | {f"s{n}": shell(description="x" * 900) for n in range(25)})
    for kind, verdict in ("integer", "checked"), ("string", "mismatch"):
        fleet.action("A_COUNT", "", output=giving(kind)["output"], side_effects=["none"])
        edges = drawn(shown(site.visitor("read"), workflow="large"), "edge")
        assert edges["large:count:use"].startswith(verdict)


def test_a_large_graph_is_packed_unless_its_page_may_repeat_its_address(fleet, site):
    fleet.define("large", {f"s{n}": shell() for n in range(200)})
    visitor = site.visitor("read", "deploy")
    packed = visitor.get("/canvas?workflow=large&step=chosen-words")
    assert packed.num_bytes_downloaded * 5 < len(packed.content)
    assert (len(drawn(packed.text, "node")), "chosen-words" in packed.text) == (200, False)
    assert "content-encoding" not in visitor.get("/canvas?workflow=large&drawer=add").headers


def test_errors_name_files_from_the_home(fleet, site):
    fleet.action("A_BAD", "", input=7)
    fleet.define("it", {"a": {"kind": "human", "prompt_file": "none.md"}, "b": {"uses": "A_BAD"}})
    page = shown(site.visitor("read"), workflow="it", step="a")
    assert "there is no none.md" in page
    assert str(fleet.folder) not in page


def test_neighbours_are_framed_as_far_as_the_token_reaches(fleet, site):
    def call(name):
        return {"go": {"kind": "workflow", "workflow": name}}

    fleet.define("ours/it", call("ours/child"), triggers=[after("ours/before")])
    for name in "ours/before", "ours/child", "ours/stranger":
        fleet.define(name)
    fleet.define("ours/parent", call("ours/it"))
    fleet.define("theirs/next", triggers=[after("ours/it")])
    ours = {"ours/it", "ours/before", "ours/child", "ours/parent"}
    page = shown(site.visitor("read"), workflow="ours/it")
    assert set(frames(page)) == ours | {"theirs/next"}
    assert len([id for id in drawn(page, "edge") if id.startswith("tie-")]) == 4

    confined = site.visitor("read", namespace="ours")
    assert set(frames(page := shown(confined, workflow="ours/it"))) == ours
    assert "theirs" not in page + shown(confined)
    assert confined.get("/canvas?workflow=theirs/next").status_code == 403
    assert site.visitor("approve").get("/canvas").status_code == 403


def test_many_workflows_are_shown_by_namespace_and_in_pages(fleet, site):
    visitor = site.visitor("read")
    assert "There is no workflow yet" in shown(visitor)
    many = [f"a/w{n:02}" for n in range(62)]
    for name in *many, "b/c/deep", "top":
        fleet.define(name)
    assert frames(shown(visitor)) == ["a/", "b/", "top"]
    assert frames(shown(visitor, namespace="b")) == ["b/c/deep"]
    assert [each for n in (0, 60) for each in frames(shown(visitor, namespace="a", skip=n))] == many


@pytest.mark.parametrize("name", ["digets", "../digest", "a\0b", "x" * 5000], ids=range(4))
def test_an_unknown_workflow_is_not_found(fleet, site, name):
    fleet.define("digest")
    reply = site.visitor("read").get("/canvas", params={"workflow": name})
    assert reply.status_code == 404
    assert name != "digets" or "Did you mean digest?" in reply.text


def test_what_can_be_read_of_an_invalid_file_is_drawn_and_its_markup_is_text(fleet, site):
    visitor = site.visitor("read")
    steps = {
        MARKUP: shell(MARKUP, description=MARKUP, needs=["loop", "nowhere"]),
        "loop": {"kind": "human", "prompt": MARKUP, "needs": [MARKUP, "loop"]},
        "odd": {"kind": MARKUP, "when": {"ref": MARKUP, "equals": MARKUP}},
        "": 7,
    }
    fleet.define("bad", steps, triggers=[{"type": "schedule", "cron": MARKUP, "timezone": "?"}, 3])
    for query in {"step": MARKUP}, {"from": MARKUP, "to": "loop"}, {"step": ".trigger.0"}:
        page = shown(visitor, workflow="bad", **query)
        assert holds_markup_as_text(page)
        assert not re.search(r'<aside id="drawer"[^>]* hidden', page)
    assert sum(told.startswith("step") for told in drawn(page, "node").values()) == 4
    fleet.write("bad.workflow.yaml", "steps: [\n")
    assert re.search(r"(?s)1 error in this file.*nothing to draw", shown(visitor, workflow="bad"))
    assert "cannot be read" in shown(visitor)


def test_every_example_is_drawn(fleet, site):
    visitor = site.visitor("read")
    for example in Path(wfq.__file__).with_name("examples").iterdir():
        shutil.copytree(example, fleet.home.root, dirs_exist_ok=True)
    names = frames(shown(visitor))
    assert len(names) > 6
    for name in names:
        assert any(id.startswith(f"{name}:") for id in drawn(shown(visitor, workflow=name), "node"))
