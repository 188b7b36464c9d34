import re
from pathlib import Path

from wfq.ledger import scripts

NAMES = [path.stem for path in Path(scripts.__file__).with_name("lua").glob("*.lua")]


def defined(source):
    return set(re.findall(r"^local function (\w+)", source, re.MULTILINE))


def test_no_script_loses_a_function_that_it_calls(fleet):
    for name in NAMES:
        source, sha = scripts.load(name)
        left_out = defined(scripts.joined(name)) - defined(source)
        assert left_out.isdisjoint(re.findall(r"(?<![\w.:])(\w+)\(", source)), name
        assert fleet.store.call("SCRIPT", "LOAD", source).decode() == sha


def test_a_commit_in_mid_run_builds_few_functions():
    middle = defined(scripts.load("commit_batch", frozenset({"save", "dispatch"})).source)
    assert "send_hint" in middle
    assert len(middle) * 3 < len(defined(scripts.load("commit_batch").source))
