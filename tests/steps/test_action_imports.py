import pytest

from tests.steps.workbench import output_of


@pytest.mark.parametrize(
    "statement",
    [
        "import words",
        "from . import words",
        "import kit.words as words",
        "import kit.words; words = kit.words",
        "from kit import words",
    ],
)
def test_same_named_siblings_of_two_actions_stay_apart(bench, define, statement):
    source = f"{define} execute(input, ctx):\n    {statement}\n    return words.WORD"
    actions = [
        bench.action(source, name, words=f"WORD = {name!r}", **{"kit/words": "from words import *"})
        for name in ("A_ONE", "A_TWO")
    ]
    assert [output_of(bench.run(action)) for action in actions * 2] == ["A_ONE", "A_TWO"] * 2
    assert list(bench.root.rglob("__pycache__")) == []


def test_both_spellings_give_one_module(bench):
    source = "import words\nfrom . import words as same\ndef execute(i, c): return words is same"
    assert output_of(bench.run(bench.action(source, words=""))) is True


def test_two_versions_of_an_action_run_side_by_side(bench, define):
    source = f"import os, words\n{define} execute(input, ctx): return [words.V, os.getpid()]"
    for version in ("v1", "v2"):
        action = bench.action(source, under=version, words=f"V = {version!r}")
    outputs = [output_of(bench.run(action, root=bench.root / v)) for v in ("v1", "v2", "v1")]
    assert [version for version, _ in outputs] == ["v1", "v2", "v1"]
    assert len({pid for _, pid in outputs}) == 1


def test_sibling_shadows_a_library_for_its_own_action_alone(bench):
    source = "import json\ndef execute(input, ctx): return hasattr(json, 'loads')"
    assert output_of(bench.run(bench.action(source, "A_ONE", json=""))) is False
    assert output_of(bench.run(bench.action(source, "A_TWO"))) is True


def test_data_folder_does_not_shadow_a_library(bench):
    bench.write("actions/A_X/csv/rows.csv", "a,b")
    action = bench.action("import csv\ndef execute(input, ctx): return hasattr(csv, 'reader')")
    assert output_of(bench.run(action)) is True


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_runs_the_actions_own_functions(bench, define, method):
    source = f"""
        import multiprocessing, words
        def scale(number):
            return number * words.FACTOR
        {define} execute(method, ctx):
            with multiprocessing.get_context(method).Pool(1) as pool:
                return pool.map(scale, [1, 2])
    """
    assert output_of(bench.run(bench.action(source, words="FACTOR = 3"), method)) == [3, 6]
    assert list(bench.root.rglob("__pycache__")) == []
