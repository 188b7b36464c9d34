import sys
from subprocess import run

import pytest

from wfq.model.config import Alerts
from wfq.model.errors import WfqError


def test_a_destination_gets_its_least_severity_and_a_string_is_a_list_of_one(desk):
    desk.write(
        "wfq.toml",
        "\ufeff[alerts]\r\n"
        'normal = " env: CHAT "\r\n'
        'critical = ["env:PAGER", "env:CHAT", "json://localhost:8080/hooks/workflow-alerts"]\r\n'
        'heartbeat = "http://monitor.internal/ping/wfq"\r\n'
        'group_for = "2m"\r\n',
    )
    alerts = desk.home.config().alerts
    hook = "json://localhost:8080/hooks/workflow-alerts"
    assert alerts == Alerts(
        normal=("env:CHAT",),
        critical=("env:PAGER", "env:CHAT", hook),
        heartbeat="http://monitor.internal/ping/wfq",
        group_for=120_000,
    )
    assert alerts.destinations() == {
        "env:CHAT": "normal",
        "env:PAGER": "critical",
        hook: "critical",
    }


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('high = "slack://hunter2/B/C"', 'Write "env:ALERT_URL" here'),
        ('high = ["env:A", "json://me:hunter2@host"]', "alerts.high: Entry 2 is a URL (json://)"),
        ('high = "json://hunter2@host"', "a password or a token"),
        ('high = "json://host?+Authorization=hunter2"', "a password or a token"),
        ('high = "jsons://host/hooks/hunter2hunter2hunter2"', "a password or a token"),
        ('high = "env:slack://hunter2"', "no variable's name"),
        ('high = "env:$hunter2"', "no variable's name"),
        ('high = "hunter2"', "neither a variable nor a URL"),
        ('high = "ntfys://hunter2"', "to the URL for each coordinator and clock."),
        ('high = [{url = "hunter2"}]', "neither a variable nor a URL"),
        ("high = [" + '"env:A",' * 11 + "]", "Keep to 10"),
        ('heartbeat = "https://host/0a1b2c3d-0a1b-hunter2"', '"env:HEARTBEAT_URL"'),
        ('heartbeat = ["env:A"]', "one URL"),
        ('hihg = "env:A"', "Did you mean high?"),
        ("group_for = 5", "needs a unit"),
    ],
)
def test_a_mistake_names_the_mend_and_never_the_credential(desk, line, words):
    desk.write("wfq.toml", f"[alerts]\n{line}")
    with pytest.raises(WfqError) as error:
        desk.home.config()
    assert words in str(error.value)
    assert "hunter2" not in str(error.value)


def test_the_owners_url_is_to_be_set_on_the_workers(desk):
    desk.write("wfq.toml", '[principal]\ndestinations = ["slack://hunter2/B/C"]')
    with pytest.raises(WfqError, match=r"to the URL for each worker\."):
        desk.home.config()


def test_reading_them_does_not_import_apprise(desk):
    desk.write("wfq.toml", '[alerts]\nnormal = "json://localhost"')
    code = (
        "import pathlib, sys; from wfq.definition.config_file import read_config;"
        "assert read_config(pathlib.Path(sys.argv[1])).alerts.normal;"
        "sys.exit('apprise' in sys.modules)"
    )
    assert run([sys.executable, "-c", code, desk.home.root / "wfq.toml"]).returncode == 0
