"""The commands for human steps, and what others say of approvals."""

import pytest

from tests.by_hand import coordinate, perform_next, settle
from tests.client.test_approvals import ORDER, gated, parked
from tests.desk import desk_fixture  # noqa: F401
from tests.fleet import shell
from wfq.model.outcome import Outcome

GRANT = '[authorities.shop]\nworkflows = ["charge"]\neffects = ["money"]\n'


def test_the_listing_shows_the_prompt_the_input_and_what_to_type(fleet, desk):
    assert "Nothing waits for a person" in desk.text("approvals")
    run, coordinator = parked(fleet, {"max_wait": "1h"})
    short, shown = run.id[:8], desk.text("approvals")
    for part in ("Refund this order?", "12345678901234567890", f"wfq approve {short} review"):
        assert part in shown
    assert "1 waiting for a person; `wfq approvals`" in desk.text("status")
    for words, exits in ((["inspect"], 0), (["wait", "--timeout", "1ms"], 1)):
        said = desk.text(*words, short, exits=exits)
        assert f"refund is waiting for a person: `wfq approvals {short}`" in said
        assert f"`wfq approve {short} review` or `wfq decline {short} review`" in said

    assert "Declined review" in desk.text("decline", short, "review", "--by", "ana", "--note", "no")
    second = desk.json("approve", short, "review", exits=1)
    assert (second["refused"], "by ana" in second["error"]) == ("already-decided", True)
    settle(coordinator)
    assert "declined by ana at" in desk.text("inspect", short)


def test_pages_leave_nothing_out_while_earlier_ones_are_decided(fleet, desk):
    for name in ("refund", "other"):
        fleet.deploy(name, gated(), max_concurrent_runs=10)
    ids = [fleet.client.enqueue("refund", number).id for number in range(5)]
    fleet.client.enqueue("other")
    coordinate(fleet)
    assert desk.json("approvals")["total"] == 6
    assert "For the next: wfq approvals --cursor 2" in desk.text("approvals", "--limit", 2)
    assert len(desk.json("approvals", "--after", 2)["approvals"]) == 4
    seen, after = [], 0
    while after is not None:
        page = desk.json("approvals", "--workflow", "refund", "--limit", 2, "--cursor", after)
        for asked in page["approvals"]:
            seen.append(desk.json("approve", asked["run_id"], asked["step"])["run_id"])
        after = page["next"]
    assert seen == ids
    assert "Did you mean refund?" in desk.text("approvals", "--workflow", "refnud", exits=1)


@pytest.mark.parametrize(
    ("fields", "padding", "why"),
    [({"data_class": "confidential"}, "", "confidential"), ({}, "x" * 20_000, "large")],
    ids=["confidential", "large"],
)
def test_a_confidential_or_large_input_is_shown_only_for_its_own_run(
    fleet, desk, fields, padding, why
):
    fleet.deploy("refund", gated(), **fields)
    run = fleet.client.enqueue("refund", ORDER | {"padding": padding})
    coordinate(fleet)
    assert f"Its input is {why}. To see it: wfq approvals {run.id[:8]}" in desk.text("approvals")
    assert desk.json("approvals")["approvals"][0]["input_withheld"] == why
    assert "planted-value" not in desk.said
    assert "planted-value" in desk.text("approvals", run.id[:8])


def test_an_input_cannot_steer_the_terminal_or_hide_a_character(fleet, desk):
    fleet.deploy("refund", gated())
    fleet.client.enqueue("refund", "é\x1b[2J\x9b\r\nwfq approve\u202e01\u200b\u2028")
    coordinate(fleet)
    assert r'"é\u001b[2J\u009b\r\nwfq approve\u202e01\u200b\u2028"' in desk.text("approvals")


def test_an_output_that_the_schema_wants_is_named_and_reaches_the_next_step(fleet, desk):
    run, coordinator = parked(fleet, {"output": {"type": "object", "required": ["cap"]}})
    assert '--output must fit: {"type": "object", "required": ["cap"]}' in desk.text("approvals")
    for output in ("{cap: 1}", "{}", '{"cap": 1, "approved": false}'):
        reply = desk.json("approve", run.id, "review", "--output", output, exits=1)
        assert reply["refused"] == "input"
    desk.json("approve", run.id, "review", "--output", '{"cap": 1}')
    settle(coordinator)
    assert run.inspect()["steps"]["review"]["output"] == {"approved": True, "cap": 1}


def test_retry_says_when_an_approval_no_longer_stands(fleet, desk):
    run, coordinator = parked(fleet)
    run.approve("review")
    settle(coordinator)
    perform_next(fleet, coordinator, outcome=Outcome("failed", error="it broke"))
    assert desk.json("retry", run.id, "--dry-run")["steps"] == {"review": "reuse", "pay": "run"}
    assert "cannot be assumed" in desk.text("retry", run.id, "--assume", "review", exits=1)

    fleet.deploy(
        "refund", gated() | {"pay": shell("cat", needs=["review"], side_effects=["money"])}
    )
    assert "ask again: pay has changed" in desk.text("retry", run.id, "--latest", "--dry-run")
    said = desk.text("retry", run.id, "--latest", "--detach")
    assert "The approval of review no longer stands: pay has changed" in said
    settle(coordinator)
    assert (desk.json("approvals")["total"], fleet.hints()) == (1, [])


def test_a_fixture_that_approves_runs_no_effect_and_leaves_no_approval(fleet, desk):
    paid = fleet.folder / "paid"
    pay = shell(f"touch {paid}; echo 1", needs=["review"], side_effects=["money"])
    fleet.deploy("refund", gated() | {"pay": pay})
    fleet.write(
        "refund.fixtures.yaml",
        """
        fixtures:
          - name: approved
            steps: { review: { output: { approved: true } } }
        """,
    )
    assert "so a test never runs it" in desk.text("test", "refund", exits=1)
    assert (paid.exists(), fleet.keys("run:*"), fleet.alerts()) == (False, [], [])


@pytest.mark.parametrize(
    ("fields", "level", "mend"),
    [
        ({"needs": ["mac.files"]}, "issues", "Move the need to the step that does the work"),
        ({"timeout_ms": 3_600_000}, "warnings", "write max_wait: 1h instead"),
        ({"retries": 2}, "warnings", "`wfq retry` asks again"),
    ],
)
def test_fields_that_are_for_workers_are_named_on_a_human_step(fleet, desk, fields, level, mend):
    fleet.define("refund", gated(**fields))
    [issue] = desk.json("validate", "refund", exits=int(level == "issues"))[level]
    assert (issue["code"], mend in issue["message"]) == ("conflicting-fields", True)


def test_deploy_lists_the_steps_that_rely_on_an_authority(fleet, desk):
    fleet.write("wfq.toml", GRANT)
    fleet.define("charge", {"pay": shell(side_effects=["money"], authority="shop"), "log": shell()})
    fleet.define("refund", gated())
    said = desk.text("deploy", "--all", "--dry-run")
    assert "no person's approval:\n  WORKFLOW  STEP  EFFECTS  AUTHORITY\n  charge    pay " in said
    assert desk.change("deploy", "--all")["authorities"] == [
        {"workflow": "charge", "step": "pay", "effects": ["money"], "authority": ["shop"]}
    ]
    fleet.define("parent", {"call": {"kind": "workflow", "workflow": "charge"}})
    assert [row["workflow"] for row in desk.change("deploy", "parent")["authorities"]] == ["charge"]
