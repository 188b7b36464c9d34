import os

import pytest

from wfq.definition import reader
from wfq.definition.bundling import build_bundle
from wfq.definition.home import Home
from wfq.definition.reader import MAX_DEPTH, MAX_VALUES, read_yaml
from wfq.definition.source import Unreadable
from wfq.definition.validate import validate
from wfq.model.config import Config

HEAD = "version: 2\nname: flow\nruns_on: local\n"
CLEAN = (
    HEAD
    + """\
steps:
  on:
    kind: command
    side_effects: [none]
    needs: [mac.app:Mail]
    argv: [echo, "café"]
    with:
      country: no
      note: |
        two
        lines
"""
)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *((word, word) for word in ("no", "yes", "on", "off", "12:30", "1_000", "0b1", "1.2.3")),
        ("2026-10-01T09:00:00-07:00", "2026-10-01T09:00:00-07:00"),
        ("010", 10),
        ("0o10", 8),
        ("0x1F", 31),
        ("-7", -7),
        ("1e3", 1000.0),
        (".5", 0.5),
        ("12345678901234567890", 12345678901234567890),
        ("True", True),
        ("false", False),
        ("~", None),
        ("", None),
        ('""', ""),
        ("'1'", "1"),
        ('"null"', "null"),
    ],
)
def test_scalars_follow_the_yaml_1_2_core_schema(written, value):
    read = read_yaml(f"key: {written}").value["key"]
    assert (read, type(read)) == (value, type(value))


def test_keys_are_text_as_written():
    assert list(read_yaml("{on: 1, 010: 2, true: 3, null: 4}").value) == [
        "on",
        "010",
        "true",
        "null",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "---\n" + CLEAN,
        "%YAML 1.2\n---\n" + CLEAN + "...\n",
        CLEAN + "---\n",
        CLEAN.replace("]\n", "]   \n").replace(":\n", ":  \n"),
        CLEAN.replace("  ", "    "),
        CLEAN.replace("kind: ", "kind:\t"),
    ],
)
def test_a_file_saved_another_way_means_the_same(desk, text):
    steps = build_bundle(desk.check_text(text), Config()).plan.steps
    assert steps["on"].mapping == {"country": "no", "note": "two\nlines\n"}
    assert steps["on"].work.argv == ("echo", "café")
    assert steps["on"].worker_needs == ("mac.app:Mail",)


@pytest.mark.parametrize(
    ("tail", "line", "words"),
    [
        ("steps:\n\ta: {}\n", 5, "tab"),
        ("steps:\n  a:\n    kind: command\n\targv: [x]\n", 7, "tab"),
        ("steps:\n\xa0\xa0a: {}\n", 5, "no-break"),
        ("result:\n  a:\xa0b\n", 5, "no-break"),
        ("```\n", 4, "Markdown fence"),
        ("cron: */5 * * * *\n", 4, "in quotes"),
        ("cron: * * * * *\n", 4, "in quotes"),
        ("files: [*.py]\n", 4, "in quotes"),
        ("cron: @daily\n", 4, "in quotes"),
        ("a: &x 1\nb: *x\n", 4, "Anchors"),
        ("b: *x\n", 4, "Aliases"),
        ("a: !!python/object:os.system x\n", 4, "Tags"),
        ("a:\n  <<: {b: 1}\n", 5, "Merge keys"),
        ("a: .nan\n", 4, "JSON cannot hold"),
        ("a: -.inf\n", 4, "JSON cannot hold"),
        ("a: 1e999\n", 4, "JSON cannot hold"),
        ("a: " + "9" * 5000, 4, "JSON cannot hold"),
        ("a: {{ input.x }}\n", 4, "$ref"),
        ("description: Note: this\n", 4, "in quotes"),
        ("description: “Note: this”\n", 4, "Curly quotes"),
        ('description: "open\nsteps: {}\n', 4, "Close the quote"),
        ("a: [1, 2\nb: 3\n", 5, "opens on line 4"),
        ("a: [", 5, "opens on line 4"),
        ("a: [\n  {b: é},\n  , c]\n", 6, "opens on line 4"),
        ('a: "\\d+"\n', 4, "single quotes"),
        ('a: "\\ud800"\n', 4, "escape"),
        ("enabled:true\nsteps: {}\n", 4, "space after the colon"),
        ("a: b\x1b\n", 4, "U+001B"),
        ("---\nname: other\n", 5, "second YAML document"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_unreadable_yaml_names_the_line_and_the_cause(desk, tail, line, words):
    (issue,) = desk.check_text((HEAD + tail).encode()).issues
    assert (issue.code, issue.line) == ("invalid", line)
    assert words in issue.message


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 9), ("utf-16", 1)])
def test_other_encodings_are_refused_at_their_line(desk, encoding, line):
    (issue,) = desk.check_text(CLEAN.encode(encoding)).issues
    assert (issue.line, issue.message) == (line, "The file is not UTF-8 text. Save it as UTF-8.")


@pytest.mark.parametrize("text", ["", "# nothing\n", "- a\n", "hello"])
def test_a_file_that_is_no_mapping_is_invalid(desk, text):
    (issue,) = desk.check_text(text).issues
    assert issue.code == "invalid"
    assert "A definition is a mapping" in issue.message


def test_a_repeated_key_points_at_both_and_hides_nothing(desk):
    repeat, other = desk.check_text(CLEAN + "name: flow\nalert: loud\n").issues
    assert (repeat.code, repeat.line, other.path) == ("duplicate", 15, "alert")
    assert "the first is on line 2" in repeat.message


def test_curly_quotes_are_named_as_the_cause(desk):
    (issue,) = desk.check_text(CLEAN.replace("local", "“local”")).issues
    assert issue.line == 3
    assert "Curly quotes" in issue.message


def test_curly_quotes_that_would_pass_as_text_draw_a_warning(desk):
    (warning,) = desk.check_text(CLEAN.replace('"café"', "“café”")).warnings
    assert (warning.line, warning.path) == (9, "steps.on.argv.1")


def test_a_huge_file_is_refused_unread(desk):
    path = desk.write("flow.workflow.yaml", CLEAN)
    os.truncate(path, 100 * 1024 * 1024)
    (issue,) = validate(desk.home, path, Config()).issues
    assert "limit of 4 MB" in issue.message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: " + "[" * 10_000 + "]" * 10_000, "limit of 64 levels"),
        ("a: " + "{a: " * 10_000, "limit of 64 levels"),
        ("- " * 10_000, "limit of 64 levels"),
        ("a: [" + "1," * MAX_VALUES + "]", "limit of 250,000 values"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "&",
        ),
    ],
    ids=["lists", "mappings", "blocks", "values", "aliases"],
)
def test_limits_are_stated_when_they_refuse(desk, text, words):
    (issue,) = desk.check_text(text).issues
    assert words in issue.message


def test_the_deepest_value_allowed_survives_bundling(desk):
    deep = "[" * (MAX_DEPTH - 1) + "]" * (MAX_DEPTH - 1)
    bundle = build_bundle(desk.check_text(f"{CLEAN}result: {deep}\n"), Config())
    assert deep.encode() in bundle.encoded


@pytest.mark.parametrize("make", [lambda path: None, os.mkdir, os.mkfifo])
def test_a_path_that_is_no_file_is_an_issue(desk, make):
    path = desk.root / "flow.workflow.yaml"
    make(path)
    verdict = validate(desk.home, path, Config())
    assert (verdict.name, [issue.code for issue in verdict.issues]) == ("flow", ["invalid"])


@pytest.mark.parametrize(
    ("text", "values"),
    [("[1, [2], {}]", 5), ("a: {b: [c], d: e}\nf:\n- g: h\n- i", 9), ("{a, b, c}", 4)],
)
def test_the_limit_counts_values_and_not_keys(monkeypatch, text, values):
    text += " # " + ":" * values
    monkeypatch.setattr(reader, "MAX_VALUES", values)
    assert len(read_yaml(text).spots) == values
    monkeypatch.setattr(reader, "MAX_VALUES", values - 1)
    with pytest.raises(Unreadable, match="values"):
        read_yaml(text)


def test_a_home_may_lie_in_a_folder_with_accents_and_spaces(desk):
    path = desk.write("Données d'été/flow.workflow.yaml", CLEAN)
    bundle = build_bundle(validate(Home(path.parent), path, Config()), Config())
    assert bundle.hash == build_bundle(desk.check_text(CLEAN), Config()).hash


def test_a_zone_in_the_wrong_case_is_told_its_spelling(desk):
    verdict = desk.check_text(
        f"{CLEAN}triggers: [{{type: schedule, cron: 0 8 * * *, timezone: utc}}]"
    )
    (issue,) = verdict.issues
    assert (issue.code, issue.line) == ("tz-invalid", 15)
    assert "did you mean UTC?" in issue.message


def test_a_broken_file_leaves_the_others_listed_and_valid(desk):
    desk.write("broken.workflow.yaml", "steps:\n\ta: [")
    desk.write("flow.workflow.yaml", CLEAN)
    verdicts = [validate(desk.home, desk.home.find(name), Config()) for name in desk.home.names()]
    assert [(each.name, each.valid) for each in verdicts] == [("broken", False), ("flow", True)]
