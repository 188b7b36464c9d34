import base64
import hashlib

import pytest

HEX = hashlib.sha256(b"sample").hexdigest()
TOKEN = base64.b64encode(hashlib.sha384(b"sample").digest()).decode()
# Assembled here, so that no scanner takes this file for a leak.
SECRETS = [
    "sk-" + "ant-" + HEX[:24],
    "ghp" + "_" + HEX[:30],
    "xoxb" + "-1234567890-abc",
    "AKIA" + "A1B2" * 4,
    "-----BEGIN RSA " + "PRIVATE KEY-----",
    HEX[:32],
    HEX,
    TOKEN,
    "ASIA" + "A2B3" * 3 + "C4DE",
    "postgres://u:" + "Hunter2pass@db/x",
    "redis://:" + "Hunter2pass@db",
    "https://api.telegram.org/bot" + "110201543:AA" + "bcdefghijk" * 3 + "lmn/getMe",
    f"https://example.com/a?key={HEX[:32]}",
    f"https://example.com/webhook/{HEX[:32]}",
]


@pytest.mark.parametrize("secret", SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_found_wherever_it_is_written_and_never_quoted(desk, secret):
    command = {
        "argv": [f"run --token={secret}"],
        "env": {"TOKEN": secret},
        "with": {"all": [secret]},
        "input": {"properties": {"all": {"items": {"type": "integer"}}}},
    }
    verdict = desk.check({"a": command, "b": {"kind": "human", "prompt": f"Use {secret}."}})
    assert {issue.path: issue.code for issue in verdict.issues} == dict.fromkeys(
        ["steps.a.argv.0", "steps.a.env.TOKEN", "steps.a.with.all.0", "steps.b.prompt"],
        "secret-literal",
    )
    assert secret[:16] not in str([*verdict.issues, *verdict.warnings])


@pytest.mark.parametrize(
    "text",
    [
        HEX[:40],
        f"https://example.com/Shop/App2/commit/{HEX[:40]}",
        f"python@sha256:{HEX}",
        "123e4567-e89b-12d3-a456-426614174000",
        "/Users/Ada/Documents/Projects2026/QuarterlyReports/Q3/SalesByRegion",
        "task-force-alpha-weekly-status-summary",
        "sk-learn-pipeline-for-ranking",
        "sk-learn-model-training-pipeline-v2",
        "ASIAPACIFICSALESDATA",
        "ASIAPACIFICSALES2026",
        f"https://www.notion.so/Plan-{HEX[:32]}",
        "postgres://u:$PGPASSWORD@db/x",
        "postgres://u:${PW}@db/x",
        "postgres://u:<password>@db/x",
        "postgres://user:password@db/x",
        "amqp://guest:guest@localhost",
        "https://example.com:8080?to=a@example.com",
        "1234567890" * 4 + "1",
        "-----BEGIN PUBLIC KEY-----",
    ],
)
def test_hashes_paths_and_words_pass(desk, text):
    assert desk.check({"a": {"argv": ["echo", text], "with": text}}).issues == []


def test_a_value_written_among_envs_names_is_not_repeated(desk):
    (issue,) = desk.check({"a": {"env": ["TOKEN=hunter2"]}}).issues
    assert "hunter2" not in str(issue)
