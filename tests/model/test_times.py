import pytest

from wfq.model.times import format_duration, format_instant, parse_duration, parse_instant


@pytest.mark.parametrize(
    ("text", "milliseconds"),
    [("500ms", 500), ("90s", 90_000), ("10m", 600_000), ("2h", 7_200_000), ("1d", 86_400_000)],
)
def test_durations_read_and_print_alike(text, milliseconds):
    assert parse_duration(text) == milliseconds
    assert format_duration(milliseconds) == text


def test_a_duration_may_have_parts_and_fractions():
    assert parse_duration("1h30m") == parse_duration("1.5h") == 5_400_000


@pytest.mark.parametrize(
    ("written", "cause"),
    [(30, "needs a unit"), ("30", "needs a unit"), ("-1s", "not a duration"), ("", "not a")],
)
def test_a_bad_duration_says_what_to_write(written, cause):
    with pytest.raises(ValueError, match=cause):
        parse_duration(written)


def test_instants_print_in_utc_with_milliseconds():
    assert format_instant(parse_instant("2026-11-01T01:30:00-04:00")) == "2026-11-01T05:30:00.000Z"


def test_a_time_without_an_offset_is_refused():
    with pytest.raises(ValueError, match="no offset"):
        parse_instant("2026-11-01T01:30:00")
