from pathlib import Path

import pytest

from wfq.definition.home import Home
from wfq.definition.validate import validate
from wfq.model.config import Authority, Ceilings, Config, Periods, Retention
from wfq.model.errors import WfqError
from wfq.model.times import DAY


@pytest.fixture
def home(desk):
    desk.check(name="digest")
    desk.check(name="billing/send")
    for file in ("broken.workflow.yaml", "old.workflow.yml", "bare.yaml", "digest.fixtures.yaml"):
        desk.write(file, "[")
    desk.write(".wfq/cached.workflow.yaml")
    desk.write(".#digest.workflow.yaml")
    return desk.home


def test_names_are_paths_and_a_broken_file_spoils_no_other(home):
    verdicts = [validate(home, home.path_of(name), Config()) for name in home.names()]
    assert [(verdict.name, verdict.valid) for verdict in verdicts] == [
        ("billing/send", True),
        ("broken", False),
        ("digest", True),
    ]


@pytest.mark.parametrize(
    "asked", ["billing/send", "billing/send.workflow.yaml", "workflows/billing/send.workflow.yaml"]
)
def test_a_workflow_is_found_by_name_or_path(home, asked):
    assert home.find(asked) == home.root / "billing/send.workflow.yaml"


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ("digset", "Did you mean digest?"),
        ("send", "Did you mean billing/send?"),
        ("old", "renamed to old.workflow.yaml"),
        ("workflows/old.workflow.yml", "renamed to old.workflow.yaml"),
        ("bare", "rename that to bare.workflow.yaml"),
        ("zzz", "billing/send, broken and digest"),
        ("../workflows/digest", "There is no workflow"),
        ("gone/x.workflow.yaml", "There is no file gone/x.workflow.yaml"),
        ("", "There is no workflow"),
        ("x" * 5000, "There is no workflow"),
    ],
    ids=lambda value: value[:30],
)
def test_an_unknown_name_is_explained(home, asked, words):
    with pytest.raises(WfqError) as error:
        home.find(asked)
    assert words in str(error.value)


def test_a_missing_home_is_empty_and_says_so(desk):
    home = Home(Path("nowhere"))
    assert (home.names(), home.strays(), home.config()) == ([], [], Config())
    with pytest.raises(WfqError, match=r"no folder nowhere.*--dir"):
        home.find("digest")


def test_files_that_look_like_definitions_are_pointed_out(home):
    assert home.strays() == [
        "workflows/old.workflow.yml is ignored until it is renamed to old.workflow.yaml."
    ]


def test_a_home_holds_its_files_however_it_is_reached(home, tmp_path):
    (tmp_path / "alias").symlink_to(home.root)
    path = home.path_of("billing/send")
    assert validate(Home(tmp_path / "alias"), path, Config()).valid
    assert home.holds(tmp_path / "alias/digest.workflow.yaml")
    assert not home.holds(home.root / "../digest.workflow.yaml")


def test_a_name_must_include_its_folders(desk):
    text = desk.check(name="send").path.read_text()
    (issue,) = desk.check_text(text, name="billing/send").issues
    assert (issue.code, "write name: billing/send" in issue.message) == ("name-mismatch", True)


def test_a_file_from_elsewhere_brings_its_own_home(desk, tmp_path):
    desk.action()
    path = desk.check({"a": {"uses": "A_DO"}}, name="billing/send").path
    verdict = validate(Home(tmp_path / "another"), path, Config())
    assert (verdict.name, verdict.issues) == ("billing/send", [])
    assert "actions/A_DO/action.py" in verdict.files


def test_every_table_of_the_configuration_is_read(desk):
    text = """\ufeff[periods]\r
attempt_lease = "500ms"
[retention]
keys = "365d"
[ceilings]
queue_size = 50_000
[authorities.billing]
workflows = ["billing/send"]
effects = ["outbound", "money"]
"""
    desk.write("wfq.toml", text)
    assert desk.home.config() == Config(
        Periods(attempt_lease=500),
        Retention(keys=365 * DAY),
        Ceilings(queue_size=50_000),
        {"billing": Authority(("billing/send",), ("outbound", "money"))},
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[period]", "period is unknown. Did you mean periods?"),
        (
            '[periods]\natempt_lease = "1s"',
            "periods.atempt_lease is unknown. Did you mean attempt_",
        ),
        ('max_wait = "1h"', "Move it under [periods]"),
        ("periods = 3", "periods must be a table"),
        ("[periods]\nmax_wait = 60", "periods.max_wait: 60 needs a unit"),
        ("[periods]\nmax_wait = 60s", "line 2"),
        ("[periods]\nmax_wait = “60s”", "curly quotes"),
        ('[periods]\nmax_wait =\xa0"60s"', "no-break"),
        (b'[periods]\rmax_wait = "60s"\r', "Save it with LF"),
        (b"[periods]\r\nmax_wait = 60s\r\n", "in quotes"),
        ('[periods]\nattempt_lease = "499ms"', "from 500ms"),
        ('[retention]\nvalues = "soon"', "not a duration"),
        ("[ceilings]\nconcurrency = true", "ceilings.concurrency: true is not a whole number"),
        ('[authorities.a]\nworkflows = ["x"]', "authorities.a lacks effects"),
        ('[authorities.a]\nworkflows = "x"\neffects = ["money"]', "not a list"),
        ('[authorities.a]\nworkflows = ["*"]\neffects = ["money"]', "no wildcards"),
        ('[authorities.a]\nworkflows = ["x"]\neffects = ["mony"]', "Did you mean money?"),
        ("[authorities]\na = 1", "authorities.a must be a table"),
        (b"# caf\xe9", "not UTF-8"),
    ],
)
def test_a_bad_configuration_names_the_file_the_key_and_the_mend(desk, text, words):
    desk.write("wfq.toml", text)
    with pytest.raises(WfqError) as error:
        desk.home.config()
    (line,) = str(error.value).splitlines()
    assert line.startswith("workflows/wfq.toml:")
    assert words in line
