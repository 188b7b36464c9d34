import copy
import difflib
import io
import json
import random
import re

import pytest
from ruamel.yaml import YAML

from wfq.definition.editing.rewriting import Unspliceable, rewrite
from wfq.definition.reader import read_yaml

TEXTS = ["plain", "no", "010", "1e3", "", " x", "a: b", "a #b", "*/5 * * * *", "it's", 'say "hi"']
TEXTS += ["é😀", "one\ntwo\n", "one\n  two", "\tx\u2028\x85\0", "[a], {b}", "-", "<<", "~"]


def any_value(rng, depth):
    kind = rng.random() if depth else 1
    if kind < 0.35:
        return {any_key(rng): any_value(rng, depth - 1) for _ in range(rng.randrange(4))}
    if kind < 0.6:
        return [any_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return rng.choice([*TEXTS, 0, 1, True, False, None, -2.5, 1e22, 2**70])


def any_key(rng):
    return rng.choice(["a", "b", "c", "on", "200", "é", "$ref", "two words", "x: y"])


def written(rng, data):
    """The data in one of the ways that people write it, with a numbered comment on most lines."""
    if rng.random() < 0.3:
        text = json.dumps(data, indent=rng.choice([1, 4, "\t"]), ensure_ascii=False) + "\n"
        text = text.replace("\u2028", "\\u2028").replace("\x85", "\\u0085")
    else:
        emitter, out = YAML(typ="safe", pure=True), io.StringIO()
        emitter.default_flow_style = rng.choice([False, None])
        emitter.sort_base_mapping_type_on_output, emitter.width = False, 1000
        emitter.indent(*rng.choice([(2, 2, 0), (2, 4, 2), (4, 6, 4)]))
        emitter.dump(data, out)
        text = out.getvalue()
    if rng.random() < 0.6:
        lines = text.split("\n")[:-1]
        noted = "".join(f"{line}  # note {n}\n" for n, line in enumerate(lines))
        text = noted if read_yaml(noted).value == read_yaml(text).value else text
    text = text.replace("\n", rng.choice(["\n", "\r\n"]))
    return text if rng.random() < 0.7 else text.rstrip("\r\n")


def change_somewhere(rng, value):
    keys = list(value) if isinstance(value, dict) else list(range(len(value)))
    key, roll = rng.choice(keys) if keys else None, rng.random()
    if keys and isinstance(value[key], dict | list) and roll < 0.6:
        change_somewhere(rng, value[key])
    elif keys and rng.random() < 0.3:
        del value[key]
    elif keys and rng.random() < 0.5:
        value[key] = any_value(rng, 2)
    elif isinstance(value, dict):
        value[any_key(rng)] = any_value(rng, 2)
    else:
        value.insert(rng.randint(0, len(value)), any_value(rng, 2))


def cases(seed):
    rng = random.Random(seed)
    for _ in range(100):
        text = written(rng, {"head": [1, 2], "body": {"a": any_value(rng, 3)}, "tail": {"k": "v"}})
        yield rng, text, read_yaml(text).value


def exactly(value):
    return json.dumps(value, sort_keys=True)


@pytest.mark.parametrize("seed", range(4))
def test_any_change_reads_back_and_spares_the_lines_around_it(seed):
    for rng, text, data in cases(seed):
        for _ in range(rng.randint(1, 3)):
            change_somewhere(rng, data["body"])
        result = rewrite(text, data)
        assert exactly(read_yaml(result).value) == exactly(data), text
        assert result.startswith(text[: text.index("body")]), text
        assert result.endswith(text[text.index("tail") :]), text
        assert not re.search(r"(?<!\r)\n" if "\r" in text else "\r", result), text
        if text.startswith("{") and "# note" not in text:
            assert json.loads(result) == data, text


@pytest.mark.parametrize("seed", range(4, 8))
def test_an_entry_added_anywhere_costs_no_comment_and_goes_without_a_trace(seed):
    for rng, text, data in cases(seed):
        more = part = copy.deepcopy(data)
        while rng.random() < 0.75:
            inner = part.values() if isinstance(part, dict) else part
            part = rng.choice([v for v in inner if v and isinstance(v, dict | list)] or [part])
        if isinstance(part, dict):
            part["added"] = any_value(rng, 2)
        else:
            part.insert(rng.randint(0, len(part)), {"added": any_value(rng, 1)})
        result = rewrite(text, more)
        assert re.findall(r"# note \d+", result) == re.findall(r"# note \d+", text), text
        lost = [d for d in difflib.ndiff(text.splitlines(), result.splitlines()) if d[0] == "-"]
        assert len(lost) <= 1, text
        assert result.endswith("\n") == text.endswith("\n"), text
        assert rewrite(result, data) == text, result


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a: 'x'  # why\nb: \"y\"\n", "a: 'it''s'  # why\nb: \"z\"\n"),
        ("a: 1\n", "a: true\n"),
        ("a:\nb: 1\n", "a: x\nb: 1\n"),
        ("a: [ x,y ]\n", "a: [ x,y, z ]\n"),
        ("a: [x, y, z]\n", "a: [x, z]\n"),
        ("a:  # why\n  - x\nb: 1\n", "a: []  # why\nb: 1\n"),
        ("a: x # why\nb:\n    c: 1\n", "a: # why\n    k: v\nb:\n    c: 1\n"),
        ("a:\n- { k: 1 }\n", "a:\n- { k: 1 }\n- { k: 2 }\n"),
        ("a:\n  - k: 1\n    l: 2\n", "a:\n  - l: 2\n"),
        ("a:\n  k: 1\n  # l: 2\n# on c\nc: 1\n", "a:\n  k: 1\n  # l: 2\nb: 1\n# on c\nc: 1\n"),
        ("s:\n  a: 1\n\n  b: 1\n\nr: 1\n", "s:\n  a: 1\n\n  b: 1\n\n  c: 1\n\nr: 1\n"),
        ("s:\n  a: 1\n\n  b: 1\n\n  c: 1\n", "s:\n  a: 1\n\n  c: 1\n"),
        ("a: >\n  x\n  y\n\nc: 1\n", "a: >\n  x\n  y\nb: 1\n\nc: 1\n"),
        ("a: |+\n  x\n\nc: 1\n", "a: |+\n  x\n\nb: 1\nc: 1\n"),
        ("a: | # why\n  x\n  y\nb: 1\n", "a: |- # why\n  p\n  q\nb: 1\n"),
        ("a: |\n  x", "a: x\nb: 1"),
        ("a: 1\r\nb: 1\nd: 1\r\n", "a: 1\r\nb: 1\nc: 1\nd: 1\r\n"),
        ("a: [k: 1]\n", "a: [{ k: 1, l: 2 }]\n"),
        ("---\n# top\na: 1\n...\n", "---\n# top\na: 1\nb: 2\n...\n"),
        ("a:\n  - p  # on p\n  - q # on q\n", "a:\n  - r\n"),
        ("a:\n  # on p\n  - p\n  - q # on q\n", "a:\n  - r\n  - q # on q\n"),
        ("a:\n  - p  # on p\n  - q # on q\n", "a:\n  - q # on q\n  - r\n"),
        ("a:\n  - p\n  # on q\n  - q # more\n  - r\n", "a:\n  # on q\n  - q # more\n  - p\n"),
        ("a: [\n  p, # on p\n  q  # on q\n]\n", "a: [\n  r,\n  q  # on q\n]\n"),
        ("a: [p, q] # on a\n", "a: [p, r] # on a\n"),
        ("a:\n  # on p\n  - p\n", "a:\n  - o\n  # on p\n  - p\n"),
        (
            "s:\n  # apart\n\n  # on\n  # a\n  a:\n    k: 1\n    # l: 2\n  # on b\n  b: {k: 1}\n",
            "s:\n  # apart\n\n  # on b\n  b: {k: 1}\n",
        ),
        ("s:\n  # j: 0\n  k: 1\n  l: 1\n", "s:\n  # j: 0\n  l: 1\n"),
        ("a: [p]\n", 'a: [p, "no", "on", "12:30", "2026-10-01", "N", north]\n'),
        ('{"a":1}', '{"a":1, "b": {"c": "d"}}'),
    ],
)
def test_the_result_is_what_a_person_would_have_typed(before, after):
    assert rewrite(before, read_yaml(after).value) == after


def test_data_that_the_reader_would_refuse_is_not_written():
    deep = []
    for _ in range(70):
        deep = [deep]
    with pytest.raises(Unspliceable, match="nested deeper"):
        rewrite("a: 1\n", {"a": deep})
