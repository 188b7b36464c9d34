import pytest

from tests.fleet import shell
from wfq.definition.validate import validate
from wfq.model.errors import WfqError
from wfq.model.limits import Limit


def test_a_file_is_read_as_people_save_it(offline):
    text = '\ufeff[limits.api] \r\nrate = "30 / m "\r\nconcurrency = 2\r\n'
    (offline.home.root / "wfq.toml").write_bytes(text.encode())
    assert offline.home.config().limits == {"api": Limit(2, "30/m")}


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ("[limits.api]", "limits.api limits nothing"),
        ("[limits.api]\nrate = 5", 'is not a rate. Write it like "5/s"'),
        ('[limits.api]\nrate = "0/s"', "is not a rate"),
        ("[limits.api]\nconcurrency = 0", "limits.api.concurrency: 0 is not a whole number"),
        ("[limits.api]\nconcurency = 2", "Did you mean concurrency?"),
        ('[limits."a,b"]\nconcurrency = 2', "Name a limit with up to 64"),
        ("[limits]\nconcurrency = 2", "as in [limits.api]"),
        ("[limits]\napi = 2", "Write [limits.api]"),
        ("[limits]\nqueue_size = 2", "Move it under [ceilings]"),
    ],
)
def test_a_mistake_in_the_file_is_named(offline, toml, said):
    offline.write("wfq.toml", toml)
    with pytest.raises(WfqError) as refusal:
        offline.home.config()
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("step", "code", "said"),
    [
        (shell(limit="mailr"), "unknown-limit", "Did you mean mailer?"),
        (shell(limit=["mailer", "db"]), "unknown-limit", "Add [limits.db]"),
        (shell(limit="mailer, db"), "unknown-limit", "as a list: [mailer, db]"),
        (shell(limit="5/s"), "unknown-limit", "Write a name here"),
        (shell(undo=shell(limit="db")), "unknown-limit", "a.undo cites"),
        ({"kind": "human", "prompt": "Go?", "limit": "mailer"}, "conflicting-fields", "no worker"),
        ({"kind": "wait", "duration": "1s", "limit": "mailer"}, "conflicting-fields", "no worker"),
    ],
)
def test_a_step_cites_a_known_limit_and_is_run_by_a_worker(offline, step, code, said):
    offline.write("wfq.toml", "[limits.mailer]\nconcurrency = 1")
    path = offline.define("w", {"a": step})
    [issue] = validate(offline.home, path, offline.home.config()).issues
    assert (issue.code, said in str(issue)) == (code, True)
