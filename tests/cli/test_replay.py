import json

import pytest

from tests.fleet import shell
from wfq.model.values import dump

QUOTE = shell("cat")
SEND = shell("cat", needs=["quote"], **{"with": {"$ref": "steps.quote.output"}})
STEPS = {"quote": QUOTE, "send": SEND}


def against(fleet, *flags, exits, top=None, **changes):
    steps = {name: STEPS.get(name, {}) | changes.get(name, {}) for name in STEPS | changes}
    file = fleet.folder / "changed.yaml"
    text = {"version": 2, "name": "order", "runs_on": "local", "steps": steps, **(top or {})}
    file.write_text(json.dumps(text))
    return fleet.json("replay", "order", "--against", str(file), *flags, exits=exits)


def test_runs_are_rebuilt_and_played_through_changed_definitions(fleet):
    fleet.deploy("order", STEPS)
    worker = fleet.serve()
    small, large = (fleet.client.enqueue("order", {"total": total}) for total in (5, 90_210))
    assert [run.result(30) for run in (small, large)][1] == {"send": {"total": 90_210}}
    for service in (worker, fleet.coordinator):
        service.kill()
        service.wait()
    before = fleet.keys("run:*"), fleet.ledger()

    rebuilt = fleet.json("replay", large.id[:8])
    assert (rebuilt["matches"], rebuilt["output"]) == (True, {"send": {"total": 90_210}})
    assert [each["steps"] for each in rebuilt["history"]] == [
        {"quote": "dispatched"},
        {"quote": "succeeded", "send": "dispatched"},
        {"send": "succeeded"},
    ]
    assert "rebuilt from 3 events: succeeded, as recorded" in fleet.wfq("replay", large.id).stdout

    def verdicts(reply):
        assert "90210" not in json.dumps(reply)
        return {
            run["run_id"]: (run["verdict"], run["findings"][0]["step"]) for run in reply["runs"]
        }

    same = against(fleet, "--since", "1h", exits=0, send={"retries": 2})
    assert (same["parity"], same["replayed"]) == (1, 2)
    capped = {"output": {"properties": {"total": {"maximum": 100}}}}
    assert verdicts(against(fleet, exits=1, quote=capped)) == {large.id: ("caught", "quote")}
    assert against(fleet, "--threshold", "50%", exits=0, quote=capped)["parity"] == 0.5
    review = {"kind": "human", "prompt": "Fine?", "when": {"ref": "input.total", "gt": 100}}
    gated = against(
        fleet, exits=1, review=review, send={"needs": ["quote", "review"], "join": "any"}
    )
    assert verdicts(gated) == {large.id: ("blocked", "review")}
    for change in ({"with": {"n": 1}}, {"argv": ["sh", "-c", "cat -"]}):
        assert set(verdicts(against(fleet, exits=1, send=change)).values()) == {("changed", "send")}
    strict = against(fleet, exits=1, top={"input": {"required": ["customer"]}})
    assert strict["caught"] == 2
    assert "changed.yaml" in against(fleet, exits=1, send={"needs": ["absent"]})["error"]
    assert "not a definition of order" in against(fleet, exits=1, top={"name": "other"})["error"]
    assert (fleet.keys("run:*"), fleet.ledger()) == before

    key = fleet.store.key("run", small.id)
    state = json.loads(fleet.store.call("HGET", key, "step:quote"))
    fleet.store.call("HSET", key, "step:quote", dump(state | {"output": {"total": 6}}))
    assert "steps in the ledger line" in fleet.json("replay", small.id, exits=1)["differences"]

    fleet.store.call("DEL", key, fleet.store.key("run", large.id))
    assert "values are gone" in fleet.json("replay", small.id, exits=1)["error"]
    nothing = against(fleet, exits=1)
    assert (nothing["no_values"], nothing["parity"]) == (2, None)


def test_a_fan_out_that_had_failed_is_judged_by_its_items(fleet):
    def but(*refused):
        output = {"not": {"enum": refused}}
        return {"for_each": [0, 1, 2], "on_error": "continue", "output": output}

    pause = {"kind": "wait", "event": "never", "key": 1, "max_wait": "1ms", "on_error": "tolerate"}
    fleet.deploy("order", {"quote": QUOTE | but(0, 1), "send": SEND, "pause": pause})
    fleet.serve()
    run = fleet.json("run", "order", exits=1)["run_id"]
    assert "3 items: 1 succeeded, 2 failed; quote.0: " in fleet.wfq("inspect", run).stdout
    assert "pause waits" in fleet.wfq("replay", run).stdout

    def findings(*refused):
        [played] = against(fleet, exits=1, quote=but(*refused), pause=pause)["runs"]
        return [(each["kind"], each["step"]) for each in played["findings"]]

    assert ("changed", "quote.0") in findings(1)
    assert "caught" not in dict(findings(1))
    assert ("caught", "quote.2") in findings(0, 1, 2)


@pytest.mark.parametrize(
    "words", [["abc", "--since", "1h"], ["order", "--against", "f", "--threshold", "95"]]
)
def test_flags_that_make_no_sense_are_usage_errors(offline, words):
    offline.json("replay", *words, exits=2)
