import hashlib
import os
import shutil

import pytest

from wfq.definition.bundling import build_bundle
from wfq.definition.home import Home
from wfq.definition.shipping import MAX_BYTES, MAX_FILES
from wfq.definition.validate import validate
from wfq.model.bundle import Manifest
from wfq.model.conditions import Condition
from wfq.model.config import Config
from wfq.model.errors import Refused
from wfq.model.kinds.action import Action
from wfq.model.kinds.command import Command
from wfq.model.plan import Step
from wfq.model.times import DAY, HOUR, MINUTE


def test_defaults_fill_in_what_a_step_leaves_out(desk):
    desk.action(input={"type": "object"}, output={"type": "string"})
    own = {"timeout_ms": 7, "retries": 0, "retry_delay_ms": 0, "on_error": "stop", "max_wait": "1m"}
    bundle = desk.bundle(
        {
            "a": {"uses": "A_DO"},
            "b": own
            | {"needs": ["mac.lan", "a"], "env": ["TZ"], "with": None, "side_effects": ["write"]}
            | {"when": {"ref": "input.go", "equals": 1}},
        },
        defaults={"timeout_ms": 9, "retries": 2, "retry_delay_ms": 3, "on_error": "continue"}
        | {"max_wait": "2h"},
    )
    assert bundle.plan.steps["a"] == Step(
        "a",
        Action("A_DO", "actions/A_DO"),
        input_schema={"type": "object"},
        output_schema={"type": "string"},
        safe=True,
        timeout_ms=9,
        max_wait_ms=2 * HOUR,
        retries=2,
        retry_delay_ms=3,
        on_error="continue",
    )
    assert bundle.plan.steps["b"] == Step(
        "b",
        Command(("true",), env_names=("TZ",)),
        needs=("a",),
        worker_needs=("mac.lan",),
        mapping=None,
        when=Condition("input.go", 1),
        timeout_ms=7,
        max_wait_ms=MINUTE,
    )
    assert Manifest.decode(bundle.encoded) == bundle.manifest


def test_only_a_step_with_worker_needs_has_a_usual_wait(desk):
    steps = {"a": {}, "b": {"needs": ["mac.files"]}}
    assert [step.max_wait_ms for step in desk.bundle(steps).plan.steps.values()] == [None, DAY]
    desk.write("wfq.toml", '[periods]\nmax_wait = "1h"')
    assert desk.bundle(steps).plan.steps["b"].max_wait_ms == HOUR


def test_a_null_result_is_a_result(desk):
    assert (desk.bundle().plan.has_result, desk.bundle(result=None).plan.has_result) == (
        False,
        True,
    )


@pytest.mark.parametrize(
    ("step", "manifest", "safe"),
    [
        ({}, {}, False),
        ({"side_effects": ["read"]}, {}, True),
        ({}, {"side_effects": ["none"]}, True),
        ({"side_effects": ["read", "write"]}, {"side_effects": ["write"]}, False),
        ({"side_effects": ["write", "read"]}, {"side_effects": ["read"]}, False),
        ({"idempotent": True}, {}, True),
        ({}, {"idempotent": True}, True),
        ({"idempotent": False}, {"idempotent": True}, False),
        ({"retries": 1}, {"side_effects": ["write"]}, True),
    ],
)
def test_which_steps_are_safe_to_repeat(desk, step, manifest, safe):
    desk.action(**manifest)
    assert desk.bundle({"a": {"uses": "A_DO", **step}}).plan.steps["a"].safe is safe


def test_a_bundle_holds_what_is_named_and_nothing_else(desk):
    desk.action()
    desk.action("A_UNUSED")
    shipped = ["actions/A_DO/lib/more.py", "billing/rates.csv", "billing/x.ini", "shared/a/b.txt"]
    shipped += ["billing/templates/deep/t.html"]
    left = ["actions/A_DO/.env", "actions/A_DO/__pycache__/action.pyc", "shared/.hidden/c.txt"]
    left += ["billing/unnamed.csv", "billing/cat", "rates.csv", "shared/a/b.log", ".wfq/runs.jsonl"]
    for file in shipped + left:
        desk.write(file, file)
    desk.write("billing/go.sh", "#!/bin/sh\n", executable=True)
    steps = {
        "a": {"uses": "A_DO"},
        "b": {"argv": ["./go.sh", "rates.csv", "--config=x.ini", "x" * 5000, ".", ""]},
        "c": {"argv": ["cat"]},
    }
    bundle = desk.bundle(steps, name="billing/send", files=["../shared/**/*.txt", "templates"])
    files = bundle.manifest.files
    always = ["billing/send.workflow.yaml", "actions/A_DO/action.json", "actions/A_DO/action.py"]
    assert list(files) == sorted([*shipped, *always, "billing/go.sh"])
    assert [name for name in files if files[name].executable] == ["billing/go.sh"]
    assert bundle.contents[files["billing/x.ini"].hash] == b"billing/x.ini"
    assert bundle.plan.definition_path == "billing/send.workflow.yaml"


def test_the_hash_follows_content_and_not_place_or_time(desk, tmp_path):
    desk.action()
    first = desk.bundle({"a": {"uses": "A_DO"}}).hash
    copy = Home(shutil.copytree(desk.root, tmp_path / "é copy", copy_function=shutil.copy))
    assert build_bundle(validate(copy, copy.find("flow"), Config()), Config()).hash == first
    desk.write("actions/A_DO/action.py", "# changed")
    assert desk.bundle({"a": {"uses": "A_DO"}}).hash != first


def test_the_bundle_holds_the_bytes_that_were_validated(desk):
    verdict = desk.check()
    validated = verdict.path.read_bytes()
    verdict.path.write_text("broken: [")
    bundle = build_bundle(verdict, Config())
    assert list(bundle.contents.values()) == [validated]
    assert bundle.plan.definition_hash == hashlib.sha256(validated).hexdigest()


@pytest.mark.parametrize("relink", [False, True])
def test_a_file_that_goes_after_validation_refuses_the_bundle(desk, relink):
    path = desk.write("data.txt")
    verdict = desk.check(files=["data.txt"])
    path.unlink()
    if relink:
        path.symlink_to(desk.write("../outside.txt"))
    with pytest.raises(Refused, match=r"data\.txt changed after flow was validated"):
        build_bundle(verdict, Config())


@pytest.mark.parametrize(
    ("step", "reason", "words"),
    [
        ({"needs": ["b"]}, "invalid", "unknown-step"),
        ({"uses": "A_DO"}, "not-runnable", "no implementation"),
    ],
)
def test_what_cannot_run_is_refused_with_its_issues(desk, step, reason, words):
    desk.write("actions/A_DO/action.json", "{}")
    with pytest.raises(Refused, match=words) as refusal:
        desk.bundle({"a": step})
    assert refusal.value.reason == reason
    assert str(refusal.value).startswith("workflows/flow.workflow.yaml:")


@pytest.fixture
def leaky(desk):
    outside = desk.write("../outside/key.txt", "secret")
    desk.write(".wfq/runs.jsonl")
    (desk.root / "link.txt").symlink_to(outside)
    (desk.root / "linked").symlink_to(outside.parent)
    (desk.root / "state").symlink_to(".wfq")
    return desk


@pytest.mark.parametrize(
    "name",
    ["../outside/key.txt", "link.txt", "linked/key.txt", ".wfq/runs.jsonl", "state/runs.jsonl"],
)
def test_nothing_outside_the_home_or_in_its_state_is_shipped(leaky, name):
    (issue,) = leaky.check(files=[name]).issues
    assert (issue.path, "cannot be shipped" in issue.message) == ("files.0", True)
    verdict = leaky.check({"a": {"argv": ["cat", name]}})
    assert "not shipped" in verdict.warnings[0].message
    assert list(build_bundle(verdict, Config()).manifest.files) == ["flow.workflow.yaml"]


def test_an_action_cannot_link_out_of_the_home(leaky):
    leaky.action()
    (leaky.root / "actions/A_DO/lib").symlink_to(leaky.root / "linked")
    (issue,) = leaky.check({"a": {"uses": "A_DO"}}).issues
    assert "actions/A_DO/lib" in issue.message


def test_links_within_the_home_are_followed_and_loops_end(desk):
    desk.action()
    desk.write("lib/shared.py")
    (desk.root / "actions/A_DO/lib").symlink_to("../../lib")
    (desk.root / "lib/again").symlink_to(".")
    (desk.root / "lib/knot").symlink_to("knot")
    files = desk.bundle({"a": {"uses": "A_DO"}}).manifest.files
    assert [name for name in files if "lib" in name] == ["actions/A_DO/lib/shared.py"]


@pytest.mark.parametrize(("glob", "words"), [("*.csv", "matches no file"), ("/x/*", "relative")])
def test_a_glob_must_match(desk, glob, words):
    (issue,) = desk.check(files=[glob]).issues
    assert words in issue.message


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        (["./gone.sh"], "no file workflows/gone.sh"),
        (["python3", "gone.py"], "no file workflows/gone.py"),
        (["./plain.sh"], "chmod +x workflows/plain.sh"),
        (["plain.sh"], "Write ./plain.sh"),
        (["~/bin/tool"], "No shell expands"),
        (["sh", "-c", "sh ./plain.sh | wc"], "files: [plain.sh]"),
    ],
)
def test_a_command_that_will_not_find_its_script_draws_a_warning(desk, argv, words):
    desk.write("plain.sh")
    (warning,) = desk.check({"a": {"argv": argv}}).warnings
    assert words in warning.message


def test_a_bundle_has_a_size_limit(desk):
    os.truncate(desk.write("big.bin"), MAX_BYTES)
    (issue,) = desk.check(files=["big.bin"]).issues
    assert (issue.code, "32 MB" in issue.message) == ("out-of-range", True)


def test_a_bundle_has_a_limit_on_files(desk):
    for number in range(MAX_FILES):
        desk.write(f"many/{number}")
    (issue,) = desk.check(files=["many"]).issues
    assert (issue.code, "2,000 files" in issue.message) == ("out-of-range", True)
