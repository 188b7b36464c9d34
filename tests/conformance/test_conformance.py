"""What a definition means, whichever driver runs it."""

import hashlib
import json

import pytest

from tests.engine.driving import ref
from tests.fleet import shell, step_is
from tests.waiting import is_alive, wait_until
from wfq import Refused, RunFailed
from wfq.model.effects import LedgerLine
from wfq.model.times import parse_instant
from wfq.model.values import digest


def echo(mapping, **fields):
    return shell("cat", **{"with": mapping}, **fields)


def statuses(report):
    return {name: step["status"] for name, step in report["steps"].items()}


def test_values_flow_along_needs_into_the_result(site):
    steps = {
        "last": echo({"got": ref("steps.first.output.items.1")}, needs=["first", "mac.files"]),
        "first": echo({"items": ["fixed", ref("input.word")]}),
    }
    result = [ref("steps.last.output.got"), ref("trigger.type")]
    assert site.run(steps, {"word": "hi"}, result=result)["output"] == ["hi", "manual"]


def test_when_compares_by_type_and_the_default_result_is_the_last_steps_that_ran(site):
    steps = {
        "yes": echo(1, when={"ref": "input.n", "equals": 1}),
        "no": echo(2, when={"ref": "input.n", "equals": True}),
        "after_no": echo(3, needs=["no"]),
    }
    report = site.run(steps, {"n": 1})
    assert statuses(report) == {"yes": "succeeded", "no": "skipped", "after_no": "skipped"}
    assert report["output"] == {"yes": 1}


def test_a_missing_path_fails_the_step_before_it_starts(site):
    step = site.run({"only": echo(ref("input.absent"))})["steps"]["only"]
    assert (step["status"], step["attempts"]) == ("failed", 0)
    assert "input has no field absent" in step["error"]


def test_steps_run_together_up_to_the_concurrency(site):
    site.define({name: site.fleet.noted(gated=True) for name in "abc"}, concurrency=2)
    run = site.start()
    wait_until(lambda: len(site.fleet.notes()) == 2)
    report = run.inspect()
    assert report["status"] == "running"
    assert statuses(report) == {"a": "running", "b": "running", "c": "pending"}
    assert "concurrency is 2" in report["steps"]["c"]["waiting_for"]
    with pytest.raises(TimeoutError):
        run.wait(0)
    site.fleet.open_gate()
    assert run.result(60) == dict.fromkeys("abc", "done")
    assert run.inspect().keys() == report.keys()


def test_a_run_waits_for_its_workflows_slot(site):
    site.define({"only": site.fleet.noted(gated=True)})
    first = site.start()
    wait_until(site.fleet.notes)
    stopped, second = site.start(), site.start()
    assert second.inspect()["status"] == "queued"
    assert "max_concurrent_runs is 1" in second.inspect()["waiting_for"]
    stopped.stop()
    assert stopped.wait(60)["status"] == "stopped"
    site.fleet.open_gate()
    assert first.wait(60)["finished_at"] <= second.wait(60)["started_at"]
    assert len(site.fleet.notes()) == 2


def test_retries_back_off_and_keep_one_idempotency_key(site):
    note = f'echo "$WFQ_ATTEMPT $WFQ_IDEMPOTENCY_KEY" >> "{site.fleet.journal}"'
    script = f'{note}; [ "$WFQ_ATTEMPT" = 3 ] && echo 1'
    flaky = shell(script, retries=2, retry_delay_ms=50, retry_backoff="exponential")
    report = site.run({"flaky": flaky})
    step = report["steps"]["flaky"]
    assert (step["status"], step["attempts"], step["error"]) == ("succeeded", 3, None)
    assert parse_instant(report["finished_at"]) - parse_instant(report["started_at"]) >= 150
    attempts, keys = zip(*site.fleet.notes(), strict=True)
    assert (attempts, len(set(keys))) == (("1", "2", "3"), 1)


def test_each_step_and_each_occurrence_has_its_own_idempotency_key(site):
    site.define({"a": site.fleet.noted(), "b": site.fleet.noted()})
    for key in ("one", "two"):
        site.start(key=key).result(60)
    assert len({note[2] for note in site.fleet.notes()}) == 4


def test_a_step_that_is_out_of_retries_fails_the_run_and_shows_its_stderr(site):
    site.define({"bad": shell("echo sorry >&2; exit 3", retries=1)})
    with pytest.raises(RunFailed, match="sorry") as failure:
        site.start().result(60)
    assert failure.value.report["steps"]["bad"]["attempts"] == 2
    assert "sorry" not in json.dumps(site.lines())


@pytest.mark.parametrize(("retry_on_timeout", "attempts"), [(False, 1), (True, 2)])
def test_a_timeout_is_retried_only_on_request(site, retry_on_timeout, attempts):
    slow = site.fleet.noted(True, timeout_ms=200, retries=1, retry_on_timeout=retry_on_timeout)
    report = site.run({"slow": slow})
    step = report["steps"]["slow"]
    assert (report["status"], step["timed_out"], step["attempts"]) == ("failed", True, attempts)
    assert not any(is_alive(int(note[3])) for note in site.fleet.notes())


@pytest.mark.parametrize(("on_error", "other"), [("stop", "skipped"), ("continue", "succeeded")])
def test_on_error_decides_whether_other_steps_start(site, on_error, other):
    steps = {
        "bad": shell("exit 1", on_error=on_error),
        "next": shell(needs=["bad"]),
        "other": shell(),
    }
    report = site.run(steps, concurrency=1)
    assert report["status"] == "failed"
    assert statuses(report) == {"bad": "failed", "next": "skipped", "other": other}


def test_a_failure_lets_a_step_that_has_begun_finish(site):
    bad = shell(f'until [ -e "{site.fleet.journal}" ]; do sleep 0.02; done; exit 1')
    site.define({"begun": site.fleet.noted(gated=True), "bad": bad}, concurrency=2)
    run = site.start()
    wait_until(step_is(run, "bad", "failed"))
    site.fleet.open_gate()
    assert statuses(run.wait(60)) == {"begun": "succeeded", "bad": "failed"}


def test_a_step_dispatched_with_one_that_cannot_start_is_withdrawn(site):
    report = site.run({"a": site.fleet.noted(), "b": echo(ref("input.absent"))}, concurrency=2)
    assert statuses(report) == {"a": "skipped", "b": "failed"}
    assert site.fleet.notes() == []


def test_the_deadline_cuts_off_steps_and_retry_delays(site):
    steps = {
        "slow": site.fleet.noted(gated=True),
        "delayed": shell("exit 1", retries=1, retry_delay_ms=300_000),
    }
    report = site.run(steps, concurrency=2, deadline_ms=1000)
    assert report["status"] == "timed_out"
    assert set(statuses(report).values()) == {"skipped"}


@pytest.mark.parametrize(("effect", "status"), [("read", "skipped"), ("write", "failed")])
def test_stop_ends_the_step_and_an_unsafe_ones_outcome_is_unknown(site, effect, status):
    slow = site.fleet.noted(gated=True, side_effects=[effect])
    site.define({"slow": slow, "next": shell(needs=["slow"])})
    run = site.start()
    [note] = wait_until(site.fleet.notes)
    assert run.stop()
    report = run.wait(60)
    assert (report["status"], statuses(report)) == ("stopped", {"slow": status, "next": "skipped"})
    assert report["steps"]["slow"]["outcome_unknown"] is (effect == "write")
    wait_until(lambda: not is_alive(int(note[3])))
    assert not run.stop()


@pytest.mark.parametrize(("side", "attempts"), [("input", 0), ("output", 1)])
def test_a_schema_failure_is_not_retried_and_quotes_no_value(site, side, attempts):
    step = echo(ref("input.n"), retries=3, **{side: {"type": "integer"}})
    report = site.run({"typed": step}, {"n": "private"})
    assert (report["status"], report["steps"]["typed"]["attempts"]) == ("failed", attempts)
    assert side in report["error"]
    assert "private" not in json.dumps(site.lines())


def test_a_result_that_breaks_the_output_schema_fails_the_run(site):
    fields = {"result": ref("steps.only.output"), "output": {"type": "integer"}}
    assert "output schema" in site.run({"only": shell()}, **fields)["error"]


@pytest.mark.parametrize("value", [{"n": "one"}, {"n": float("nan")}])
def test_a_bad_input_is_refused_and_its_key_stays_free(site, value):
    site.define({"only": shell()}, input={"properties": {"n": {"type": "number"}}})
    with pytest.raises(Refused) as refusal:
        site.start(value, key="k")
    assert refusal.value.reason == "input"
    site.start({"n": 1}, key="k").result(60)


@pytest.mark.parametrize("form", ["def", "async def"])
def test_awkward_values_pass_through_commands_and_actions_unchanged(site, form):
    site.fleet.action("A_SAME", f"{form} execute(input, ctx):\n    return input\n")
    value = [
        2**70,
        1.0,
        1e-7,
        "\0\u2028😀\\",
        None,
        False,
        [],
        {},
        {"": ref("input")},
        "x" * 99_999,
    ]
    steps = {
        "command": echo(ref("input")),
        "action": {"uses": "A_SAME", "needs": ["command"], "with": ref("steps.command.output")},
    }
    assert repr(site.run(steps, value)["output"]) == repr({"action": value})


def test_a_runs_steps_share_a_scratch_folder_and_start_beside_their_definition(site):
    site.fleet.write("data.json", "7")
    steps = {
        "put": shell('cp data.json "$WFQ_WORKDIR/x"; echo 0'),
        "get": shell('cat "$WFQ_WORKDIR/x"', needs=["put"]),
    }
    assert site.run(steps, files=["data.json"])["output"] == {"get": 7}


@pytest.mark.parametrize("key", ["order-7", '../é "/\\' + "k" * 500])
def test_a_key_starts_one_run_while_it_is_live_and_after(site, key):
    site.define({"only": site.fleet.noted(gated=True)})
    first = site.start(key=key)
    for _ in ("live", "ended"):
        with pytest.raises(Refused) as refusal:
            site.start(key=key)
        assert (refusal.value.reason, refusal.value.run_id) == ("duplicate-occurrence", first.id)
        site.fleet.open_gate()
        first.wait(60)
    assert len(site.fleet.notes()) == len(site.lines()) == 1


def test_a_confidential_runs_values_go_only_to_whoever_waits(site):
    site.define({"only": shell("echo said >&2; cat")}, data_class="confidential")
    run = site.start("private")
    assert run.has_ended(60)
    assert "private" not in json.dumps(run.inspect())
    assert run.result() == {"only": "private"}
    assert run.wait()["steps"]["only"]["stderr"] is None


def test_the_ledger_line_holds_identities_and_digests(site):
    site.define({"only": shell("cat")})
    run = site.start({"word": "private"}, key="k")
    output = run.result(60)
    [line] = site.lines()
    assert line.keys() == LedgerLine.__required_keys__
    file = f"{site.name}.workflow.yaml"
    step = line.pop("steps")["only"]
    assert line.pop("started_at") <= step.pop("started_at") <= line.pop("finished_at")
    assert line == {
        "schema": 1,
        "run_id": run.id,
        "workflow": site.name,
        "definition_path": file,
        "definition_hash": hashlib.sha256((site.fleet.home.root / file).read_bytes()).hexdigest(),
        "trigger": "manual",
        "occurrence_key": "k",
        "data_class": "internal",
        "runs_on": "local",
        "status": "succeeded",
        "error": None,
        "output_digest": digest(output),
    }
    assert step.keys() == {"status", "attempts", "duration_ms", "output_digest", "worker"}
    assert step["output_digest"] == digest({"word": "private"})
