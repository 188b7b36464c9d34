"""Undoing, whichever driver does it."""

import json

import pytest

from tests.conformance.test_conformance import echo, ref, statuses
from tests.conformance.test_flow import EACH, until
from tests.fleet import shell, step_is
from tests.waiting import wait_until
from wfq import RunFailed


def undo(site, mapping):
    return shell(f"""{{ cat; echo; }} >> "{site.fleet.journal}"; echo 0""", **{"with": mapping})


def undone(site):
    return [json.loads("".join(note)) for note in site.fleet.notes() if note]


@pytest.mark.parametrize("ending", ["failed", "stopped"])
def test_items_and_iterations_are_undone_newest_first_with_their_own_values(site, ending):
    hold = echo(ref("loop.iteration"), undo=undo(site, ref("steps.hold.output")))
    reverse = undo(site, [ref("index"), ref("steps.send.output")])
    last = shell("exit 1") if ending == "failed" else {"kind": "wait", "duration": "1h"}
    steps = {
        "hold": hold | until("steps.hold.output", 2, "hold"),
        "send": shell("cat", needs=["hold"], undo=reverse, max_parallel=1, **EACH),
        "last": last | {"needs": ["send"]},
    }
    site.define(steps)
    run = site.start(["a", "b"])
    if ending == "stopped":
        wait_until(step_is(run, "last", "waiting"))
        run.stop()
    report = run.wait(60)
    assert undone(site) == [[1, "b"], [0, "a"], 2, 1]
    assert (report["status"], report["undo"], site.lines()[0]["undo"]) == (
        ending,
        *["succeeded"] * 2,
    )
    assert report["steps"]["send"]["undo_counts"] == {"succeeded": 2}
    assert statuses(run.inspect(items=True))["send.1.undo"] == "succeeded"


def test_a_deadline_undoes_what_had_finished(site):
    put = {"uses": "store.put", "with": {"key": "k", "value": 1}, "undo": undo(site, "put")}
    long = {"kind": "wait", "duration": "1h", "needs": ["put"]}
    report = site.run({"put": put, "long": long}, deadline_ms=1500)
    expected = ["put"] * (report["steps"]["put"]["status"] == "succeeded")
    assert (report["status"], undone(site)) == ("timed_out", expected)


def test_a_stop_does_not_interrupt_an_undo_and_one_that_fails_holds_up_no_other(site):
    steps = {
        "hold": shell(undo=site.fleet.noted(gated=True)),
        "charge": shell(needs=["hold"], undo=shell("exit 4")),
        "ship": shell("exit 1", needs=["charge"]),
    }
    site.define(steps)
    run = site.start()
    wait_until(site.fleet.notes)
    run.stop()
    live = run.inspect()
    assert (live["status"], live["undo"], statuses(live)["hold.undo"]) == ("running",) * 3
    site.fleet.open_gate()
    with pytest.raises(RunFailed, match=r"Undone: hold\. Not undone, so it may stand: charge\."):
        run.result(60)
    [line] = site.lines()
    assert (line["status"], line["undo"]) == ("failed", "failed")
    assert "4" in line["steps"]["charge.undo"]["error"]
    assert list(run.inspect()["steps"]) == list(live["steps"])
