"""What a run's history must give, once the run has ended."""

from wfq.engine import parity, playback, replay


def its_history_rebuilds_a_run(run, stored):
    rebuilt = replay.rebuild(run.plan, stored, run.history)
    assert replay.differences(rebuilt, stored, run.lines[0]) == []
    assert (rebuilt.line, rebuilt.run.steps.keys()) == (run.lines[0], stored.steps.keys())


def a_run_is_the_same_under_its_own_definition(run, stored):
    played = playback.play(run.plan, run.plan, stored, run.history)
    findings = parity.compare(run.plan, stored, played, ())
    assert not findings, findings


REPLAYS = (its_history_rebuilds_a_run, a_run_is_the_same_under_its_own_definition)
