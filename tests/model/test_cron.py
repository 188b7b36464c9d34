import pickle
import subprocess
import sys
from datetime import date, timedelta

import pytest

from wfq.model.cron import CronError, find_zone, parse_cron
from wfq.model.times import HOUR, MINUTE


def days_of_june(text):
    """June 2026 starts on a Monday."""
    cron = parse_cron(text)
    month = [date(2026, 6, 1) + timedelta(days) for days in range(30)]
    return [day.day for day in month if cron.first_day_from(day) == day]


@pytest.mark.parametrize(
    ("field", "minutes"),
    [
        ("07", [7]),
        ("*/20", [0, 20, 40]),
        ("10-13", [10, 11, 12, 13]),
        ("10-30/10,5", [5, 10, 20, 30]),
        ("45/7", [45, 52, 59]),
        ("5-5", [5]),
        ("5-5/2", [5]),
        ("*/90", [0]),
        ("3,*", list(range(60))),
    ],
)
def test_lists_ranges_and_steps_name_their_minutes(field, minutes):
    times = parse_cron(f"{field} 2 * * *").times
    assert list(times) == [2 * HOUR + minute * MINUTE for minute in minutes]


@pytest.mark.parametrize(
    ("field", "first_week"),
    [
        ("0", [7]),
        ("7", [7]),
        ("SUN", [7]),
        ("7-7", [7]),
        ("0-0", [7]),
        ("0-7", [1, 2, 3, 4, 5, 6, 7]),
        ("fri-sun", [5, 6, 7]),
        ("Mon-Wed,sat", [1, 2, 3, 6]),
        ("1-7/2", [1, 3, 5, 7]),
        ("1/2", [1, 3, 5]),
        ("*/3", [3, 6, 7]),
    ],
)
def test_weekdays_go_by_name_or_number_and_sunday_by_both_0_and_7(field, first_week):
    assert [day for day in days_of_june(f"0 0 * * {field}") if day <= 7] == first_week


def test_months_go_by_name():
    assert parse_cron("0 0 1 JUL,dec *").first_day_from(date(2026, 7, 2)) == date(2026, 12, 1)


def test_two_restricted_day_fields_fire_on_either():
    assert parse_cron("0 0 13 * 1").either_day
    assert days_of_june("0 0 13 * 1") == [1, 8, 13, 15, 22, 29]


@pytest.mark.parametrize(
    ("text", "days"), [("0 0 */2 * 1", [1, 15, 29]), ("0 0 1-7 * */3", [3, 6, 7])]
)
def test_a_day_field_that_starts_with_a_star_narrows_the_other(text, days):
    assert not parse_cron(text).either_day
    assert days_of_june(text) == days


def test_the_rarest_day_is_found_forty_years_ahead():
    assert parse_cron("0 0 29 2 */7").first_day_from(date(2088, 3, 1)) == date(2128, 2, 29)


def test_an_impossible_date_is_accepted_when_the_weekday_can_fire():
    assert parse_cron("0 0 30 2 1").first_day_from(date(2026, 1, 1)) == date(2026, 2, 2)


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("", "cron-invalid", "0 fields"),
        ("0 9 * *", "cron-invalid", "4 fields"),
        ("every day at nine in the morning", "cron-invalid", "7 fields"),
        ("@daily", "cron-invalid", 'write "0 0 * * *"'),
        ("@reboot", "cron-invalid", "minute, hour"),
        ("60 * * * *", "cron-invalid", "0 to 59"),
        ("0 24 * * *", "cron-invalid", "0 to 23"),
        ("0 0 0 * *", "cron-invalid", "1 to 31"),
        ("0 0 * 13 *", "cron-invalid", "jan to dec"),
        ("0 0 * * 8", "cron-invalid", "0 to 7"),
        ("0 0 * * monday", "cron-invalid", "sun to sat"),
        ("0 0 * * jul", "cron-invalid", "sun to sat"),
        ("H * * * *", "cron-invalid", "0 to 59"),
        ("0 0 ? * 1", "cron-invalid", "write *"),
        ("1,,2 * * * *", "cron-invalid", "cannot be read"),
        ("\N{ARABIC-INDIC DIGIT FIVE} * * * *", "cron-invalid", "cannot be read"),
        ("*/0 * * * *", "cron-invalid", "step of 0"),
        ("0 22-2 * * *", "cron-invalid", "22-23,0-2"),
        ("0 0 30 2 *", "cron-invalid", "never fires"),
        ("0 0 31 apr,jun */2", "cron-invalid", "never fires"),
        ("0 0 L * *", "cron-unsupported", "L, W or #"),
        ("0 0 1,L-2 * *", "cron-unsupported", "L, W or #"),
        ("0 0 15W * *", "cron-unsupported", "L, W or #"),
        ("0 0 * * 5L", "cron-unsupported", "L, W or #"),
        ("0 0 * * fri#2", "cron-unsupported", "L, W or #"),
        ("*/10 * * * * *", "cron-granularity", "one minute"),
        ("0 0 12 ? * MON 2027", "cron-granularity", "one minute"),
    ],
)
def test_a_refusal_has_a_code_and_says_how_to_mend_it(text, code, words):
    with pytest.raises(CronError) as refusal:
        parse_cron(text)
    assert refusal.value.code == code
    assert words in str(refusal.value)


def test_a_refusal_crosses_a_process_boundary_whole():
    copy = pickle.loads(pickle.dumps(CronError("cron-invalid", "why")))
    assert (copy.code, str(copy)) == ("cron-invalid", "why")


def test_importing_the_module_does_not_import_croniter():
    check = "import sys, wfq.model.cron; sys.exit('croniter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("name", ["UTC", "America/New_York", "Asia/Calcutta", "Etc/GMT+5"])
def test_a_zone_is_found_by_its_exact_name(name):
    assert find_zone(name).key == name


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("utc", "UTC"),
        ("america/new_york", "America/New_York"),
        ("New York", "America/New_York"),
        ("Europe/Amsterdm", "Europe/Amsterdam"),
    ],
)
def test_a_misspelt_zone_is_refused_with_the_right_spelling(name, meant):
    with pytest.raises(ValueError, match=f"did you mean {meant}\\?"):
        find_zone(name)


@pytest.mark.parametrize("name", ["", "localtime", "posix/UTC", "zone.tab", "../UTC", "GMT+2"])
def test_what_names_no_zone_is_refused_with_an_example(name):
    with pytest.raises(ValueError, match="write one like UTC"):
        find_zone(name)
