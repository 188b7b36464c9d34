import pytest

from wfq.steps.tail import TAIL_BYTES, Tail

SECRET = "QWERTYUIOP"


def test_secret_split_between_writes_is_masked():
    tail = Tail([SECRET])
    tail.write(b"a QWERT")
    tail.write(b"YUIOP b")
    assert tail.text() == "a *** b"


@pytest.mark.parametrize("padding", range(len(SECRET) + 1))
def test_no_part_of_a_secret_survives_the_cut(padding):
    tail = Tail([SECRET])
    tail.write(SECRET.encode() * TAIL_BYTES + b"." * padding)
    assert set(tail.text()) - {"."} == {"*"}


def test_quoted_opening_does_not_end_inside_a_secret():
    tail = Tail([SECRET])
    tail.note(tail.opening(f"ab{SECRET}cd".encode(), 5))
    assert tail.text() == "ab***\n"


def test_escaped_secret_is_masked():
    tail = Tail(["line one\nline two"])
    tail.note(repr(KeyError("line one\nline two")))
    assert tail.text() == "KeyError('***')\n"


def test_secret_that_contains_another_is_masked_whole():
    tail = Tail(["abc", "abcdef", ""])
    tail.write(b"abcdef abc")
    assert tail.text() == "*** ***"
