import logging
from pathlib import Path

import pytest

import wfq
from tests.fleet import shell
from tests.pages.editing.filling import DIGEST
from tests.pages.graphs import holding
from tests.pages.visiting import MARKUP, holds_markup_as_text
from wfq.definition.format.steps import STEP_KINDS
from wfq.definition.reader import read_yaml
from wfq.web.pages.editing import step_fields


def written(path):
    return read_yaml(path.read_text()).value


def test_each_kind_of_step_is_added_as_its_form_offers_it(author, fleet, digest):
    fleet.define("child")
    values = "path: { $ref: input.path }"
    assert f'data-values="{values}"' in author.page(drawer="add", kind="action")
    chosen = {"action": {"uses": "A_READ_FILE", "with": values}, "workflow": {"workflow": "child"}}
    for kind in STEP_KINDS:
        form = author.form("add-step", drawer="add", kind=kind, after="rank")
        assert form.done(**chosen.get(kind, {})).startswith(f"Added {kind}.")
        assert written(digest)["steps"][kind]["needs"] == ["rank"]
    assert digest.read_text().startswith(DIGEST)
    assert author.form("add-step", drawer="add", kind="wait").fields["step"] == "wait-2"


def test_a_step_changes_only_where_its_form_did(author, digest, caplog):
    caplog.set_level(logging.INFO)
    form = author.form("set-step", step="rank")
    assert form.done().startswith("Nothing has changed.")
    assert (digest.read_text(), caplog.text.count(" edited ")) == (DIGEST, 0)
    said = form.done(argv="""printf '{"count": 3, "name": "x"}'""", rest="timeout_ms: 12345")
    assert "The fleet does not have this until `wfq deploy digest`." in said
    step = written(digest)["steps"]["rank"]
    assert (step["argv"][0], step["timeout_ms"], "retries" in step) == ("printf", 12345, False)
    lost = set(DIGEST.splitlines()) - set(digest.read_text().splitlines())
    assert sorted(line.split()[0] for line in lost) == ["argv:", "retries:"]
    assert "# for now" in digest.read_text()
    assert "edited digest: changed the step rank" in caplog.text
    assert "token:test-" in caplog.text
    assert "printf" not in caplog.text


def test_what_no_plain_field_can_hold_is_kept_as_yaml(author, fleet):
    argv = ["echo", {"$ref": "input.x"}, "two\nlines"]
    odd = {
        "kind": "command",
        "argv": argv,
        "description": "a\nb",
        "side_effects": ["write", "read"],
    }
    path = fleet.define("odd", {"a": odd, "b": {"kind": "human", "prompt": "\nWell?\r\n"}})
    before = path.read_bytes()
    for step in "ab":
        author.form("set-step", "odd", step=step).done()
    assert path.read_bytes() == before
    fields = author.form("set-step", "odd", step="a").fields
    assert "argv" not in fields
    assert read_yaml(fields["rest"]).value == {"argv": argv, "description": "a\nb"}


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"argv": "echo 'open"}, "Command line: No closing quotation."),
        ({"rest": "a: 1\na: 2"}, 'Other fields: line 2: "a" is written twice.'),
        ({"rest": "just words"}, "Other fields: this is not a mapping."),
        ({"output": "type: [a"}, "Output schema: line "),
        ({"rest": "retrys: 1"}, "Did you mean retries?"),
        ({"side_effects": ["money"]}, "digest would not be valid, so nothing was written."),
        ({"shown": "["}, "shown"),
    ],
)
def test_a_slip_is_refused_with_its_field(author, digest, typed, words):
    assert words in author.form("set-step", step="rank").refused(**typed)["detail"]
    assert digest.read_text() == DIGEST


def test_a_connection_is_classed_and_a_mismatch_refused(author, fleet, digest):
    form = author.form("connect", step="send")
    detail = form.refused(source="steps.rank.output.name", field="total")["detail"]
    assert "send.total expects an integer, but steps.rank.output.name is a string." in detail
    assert str(fleet.folder) not in detail
    assert digest.read_text() == DIGEST

    said = form.done(source="steps.rank.output.count", field="total")
    assert "checked now: steps.rank.output.count always fits send.total." in said
    send = written(digest)["steps"]["send"]
    wanted = {"title": {"$ref": "input.title"}, "total": {"$ref": "steps.rank.output.count"}}
    assert (send["needs"], send["with"]) == (["rank"], wanted)
    assert "steps.send" not in author.page(step="rank")  # That would be a cycle.
    said = author.form("connect", step="send").done(source="input", field="more")
    assert "at run time" in said


def test_connections_come_apart_again(author, digest):
    author.form("connect", step="send").done(source="steps.rank.output", field="")
    value, order = author.forms("disconnect", step="send")
    assert "rank" in order.refused()["detail"]
    assert "send now gets the run's whole input." in value.done()
    author.form("disconnect", step="send").done()
    assert digest.read_text() == DIGEST
    said = author.form("connect", step="send").done(source="steps.rank")
    assert said.startswith("send now runs after rank.")
    assert "with" not in written(digest)["steps"]["send"]
    assert (
        "not there" in author.form("disconnect", step="send").refused(need="", at="[7]")["detail"]
    )


def test_a_removed_step_hands_on_its_needs_once_nothing_reads_it(author, digest):
    author.form("add-step", drawer="add", kind="wait", after="rank").done()
    author.form("connect", step="send").done(source="steps.wait")
    author.form("connect", drawer="result").done(source="steps.wait.output.until", field="at")
    assert "wait" in author.form("remove-step", step="wait").refused()["detail"]
    author.form("disconnect", drawer="result").done()
    author.form("remove-step", step="wait").done()
    assert digest.read_text().replace("    needs: [rank]\n", "") == DIGEST
    assert written(digest)["steps"]["send"]["needs"] == ["rank"]


def test_a_step_added_after_a_person_runs_only_if_they_approve(author, digest):
    author.form("add-step", drawer="add", kind="human", after="rank").done(step="ask")
    author.form("add-step", drawer="add", kind="command", after="ask").done(step="save")
    steps = written(digest)["steps"]
    assert steps["save"]["when"] == {"ref": "steps.ask.output.approved", "equals": True}
    assert "when" not in steps["ask"]


def test_schedules_are_added_refused_and_removed(author, digest):
    assert "drawer=schedule" in author.client.get("/scheduled?workflow=digest").text
    assert "It needs title." in author.page(drawer="schedule")
    form = author.form("schedule", drawer="schedule")
    assert "no minute '61'" in form.refused(cron="61 * * * *")["detail"]
    assert "Mars" in form.refused(timezone="Mars")["detail"]
    assert "Input values: line" in form.refused(into="title: [")["detail"]
    form.done(cron=" 30  8 * * mon ", timezone="Europe/Paris", into="title: Weekly")
    author.form("schedule", drawer="schedule").done(into="title: Daily")
    assert "At 08:30, only on Monday, in Europe/Paris" in author.page(drawer="schedule")

    first, second = author.forms("unschedule", drawer="schedule")
    first.done()
    newer = first.refused(409)["hash"]
    assert "no longer has" in first.refused(base=newer)["detail"]
    daily = {"type": "schedule", "cron": "0 8 * * *", "timezone": "UTC", "into": {"title": "Daily"}}
    assert written(digest)["triggers"] == [{"type": "manual"}, daily]
    second.done(base=newer)
    assert written(digest)["triggers"] == [{"type": "manual"}]


def test_links_are_classed_refused_and_removed(author, fleet, digest):
    for name, kind in (("words", "string"), ("numbers", "integer")):
        output = {"type": "object", "required": ["title"], "properties": {"title": {"type": kind}}}
        fleet.define(name, output=output, result={"$ref": "steps.only.output"})
    form = author.form("link", drawer="links")
    assert "type-mismatch" in form.refused(upstream="numbers")["detail"]
    assert digest.read_text() == DIGEST
    assert form.done(upstream="words").startswith("Connected, and checked now")
    assert "at run time" in author.form("link", drawer="links").done(
        upstream="words", status="failed"
    )
    assert "Nothing" in author.form("link", drawer="links").done(upstream="words")
    author.form("unlink", drawer="links").done()
    assert [each.get("status") for each in written(digest)["triggers"]] == [None, "failed"]


def test_every_form_is_refused_once_stale_and_can_then_be_applied_to_the_newer_file(
    author, fleet, digest
):
    fleet.define("first")
    author.form("link", drawer="links").done(upstream="first")
    author.form("connect", step="send").done(source="steps.rank")
    step = author.form("set-step", step="rank")
    forms = [
        *(author.form(action, step="send") for action in ("connect", "disconnect", "remove-step")),
        *(author.form(action, drawer="links") for action in ("link", "unlink")),
        author.form("add-step", drawer="add", kind="human"),
        author.form("schema", drawer="input"),
        author.yaml(),
        step,
    ]
    digest.write_text(theirs := digest.read_text().replace("retries: 2", "retries: 5"))
    for form in forms:
        more = {"upstream": "first"} if "link" in form.action else {}
        problem = form.refused(409, **more)
        assert problem["code"] == "stale"
    assert digest.read_text() == theirs
    step.done(base=problem["hash"], description="Mine")
    rank = written(digest)["steps"]["rank"]
    assert (rank["description"], rank["retries"]) == ("Mine", 5)


def test_markup_is_text_in_every_form(author, fleet):
    schema = {"properties": {MARKUP: {"type": "string", "description": MARKUP}}}
    step = {"kind": "human", "prompt": MARKUP, "description": MARKUP, "input": schema}
    step |= {"with": {MARKUP: {"$ref": "input"}}, MARKUP: MARKUP}
    fleet.define("marked", {"ask": step}, output=schema)
    fleet.action("A_MARKED", "", description=MARKUP)
    for query in ({"step": "ask"}, {"step": ".result"}, {"tab": "yaml"}):
        assert holds_markup_as_text(author.page("marked", **query))
    assert holds_markup_as_text(author.page("marked", drawer="add", kind="action", after=MARKUP))
    assert author.form("set-step", "marked", step="ask").fields["prompt"] == MARKUP


@pytest.mark.parametrize("field", ["with", "rest"])
def test_a_text_of_several_lines_keeps_its_last_line_end_when_its_neighbour_changes(
    author, fleet, field
):
    values = {"A": "old", "B": "two\nlines\n"}
    path = fleet.define("digest", {"a": shell(**{"with": values}, env=values)})
    before = written(path)["steps"]["a"]
    form = author.form("set-step", step="a")
    form.done(**{field: form.fields[field].replace("old", "new")})
    key = "env" if field == "rest" else field
    assert written(path)["steps"]["a"] == before | {key: values | {"A": "new"}}


@pytest.mark.parametrize(
    "properties",
    [{"n": {"type": "integer", "maximum": 2**63 - 1}}, {f"f{n}": {} for n in range(201)}],
    ids=["a browser would round it", "long"],
)
def test_a_schema_that_does_not_suit_rows_is_edited_as_yaml(author, fleet, properties):
    fleet.define("digest", input={"properties": properties}, output=holding("integer"))
    assert "data-schema" not in author.page(drawer="input")
    assert "data-schema" in author.page(drawer="result")


def test_a_field_is_not_connected_over_a_value_that_has_no_fields(author, fleet):
    path = fleet.define("digest", result=["kept", {"$ref": "steps.only.output"}])
    before = path.read_bytes()
    problem = author.form("connect", drawer="result").refused(source="input", field="more")
    assert "has no fields" in problem["detail"]
    assert path.read_bytes() == before


def test_a_pipeline_is_offered_only_as_text(author, fleet):
    fleet.action("A_ONE", "def run(input, context): ...")
    path = fleet.write("pipelines/P_OLD.yaml", "name: P_OLD\nactions: [A_ONE]\n")
    page = author.page("P_OLD", drawer="links")
    assert "wfq migrate P_OLD" in page
    assert "/edit/" not in page
    author.yaml("P_OLD").done(text=f"# Old.\n{path.read_text()}")


def test_the_texts_of_every_example_step_read_back_as_that_step():
    paths = list(Path(wfq.__file__).with_name("examples").rglob("*.workflow.yaml"))
    assert paths
    for step in (step for path in paths for step in written(path)["steps"].values()):
        fields = {key: step[key] for key in step if key != "kind"}
        assert step_fields.changes({}, step_fields.texts_of(step)) == fields
