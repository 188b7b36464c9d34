import json
from datetime import date

import pytest
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from wfq.model import values

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**53) + 1, 2**53 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=10,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(JSON)
def test_canonical_form_is_rfc_8785(value):
    assert values.canonical(value).encode() == rfc8785.dumps(value)
    assert values.equal(values.parse(values.encode(value)), value)


def test_keys_sort_by_utf_16():
    assert values.canonical({"\uff5e": 1, "😀": 2}) == '{"😀":2,"\uff5e":1}'


def test_a_huge_integer_keeps_its_digits():
    assert values.canonical([12345678901234567891]) == "[12345678901234567891]"


def test_digest_is_sha_256_of_the_canonical_form():
    empty = "sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"
    assert values.digest({}) == empty


@pytest.mark.parametrize(
    ("left", "right", "same"),
    [(1, 1.0, True), (1, True, False), (1, "1", False), ([0], [False], False), ({}, [], False)],
)
def test_equality_is_by_json_type(left, right, same):
    assert values.equal(left, right) is same


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[NaN]", "NaN"),
        ("[1e999]", "Infinity"),
        ('"\\ud800"', "not valid Unicode"),
        ("[" * 101 + "]" * 101, "nested more than 100"),
        ("[" * 100_000, "nested more than 100"),
        ("9" * 5000, "too many digits"),
        ("{'a': 1}", "line 1, column 2"),
        (b'"\xe9"', "not UTF-8"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_text_that_cannot_travel_is_refused_with_the_cause(text, cause):
    with pytest.raises(values.NotJson, match=cause):
        values.parse(text)


def test_a_python_object_is_refused_with_its_place():
    with pytest.raises(values.NotJson, match="Python date") as refusal:
        values.encode({"orders": [{"due": date(2026, 1, 1)}]})
    assert refusal.value.place == "orders.0.due"


def test_a_value_over_16_mb_is_refused():
    assert len(json.loads(values.encode("x" * (values.MAX_BYTES - 2)))) == values.MAX_BYTES - 2
    with pytest.raises(values.NotJson, match="16 MB"):
        values.encode("x" * values.MAX_BYTES)
