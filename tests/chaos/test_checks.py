from dataclasses import replace

import pytest

from ops.faults.checks.case import CHECKS
from ops.faults.evidence import Answer, Fault
from ops.faults.workloads import SECRET
from tests.chaos.flow_story import evidence_with_flows
from tests.chaos.story import breaches, record, sound_evidence


def step(evidence, line, name):
    return evidence.ledger[line]["steps"][name]


def adopt(evidence):
    """The second run becomes the first's child."""
    evidence.ledger[1].update(parent_run_id="old", parent_step="read")


def alert_as_a_child(evidence):
    adopt(evidence)
    evidence.alerts[0].update(kind="run_failed", run_id="new")


def go_on_after_a_refusal(evidence):
    evidence.attempts["old"][0].update(fate="failed", error="A_PLAIN failed with refused")
    evidence.journal.append(evidence.journal[0] | {"attempt": 2})


def deliver_again(evidence):
    """The second run becomes a second delivery of the first's message."""
    del evidence.ledger[1]["retry_of"], evidence.answers[1]
    evidence.batches = {"old": ["m"], "new": ["m"]}


LETTER = {"id": "1", "run_id": "new", "deliveries": 1, "detail": "", "messages": ["m"]}

FALSIFICATIONS = {
    "an_event_reaches_each_listener_once": lambda e: e.events.update({"7": [{"ears": "gone"}]}),
    "an_upstream_run_has_one_follower": lambda e: e.ledger[1].update(workflow="ears"),
    "a_message_is_acknowledged_or_dead": lambda e: e.messages.update(m="orders"),
    "a_dead_letter_has_a_cause": lambda e: e.dead_letters.append(LETTER),
    "a_message_repeats_no_unsafe_step": deliver_again,
    "a_workflow_steps_attempt_is_one_child": adopt,
    "a_parent_ends_after_its_children": adopt,
    "a_child_leaves_its_failure_to_its_parent": alert_as_a_child,
    "a_permanent_failure_is_not_retried": go_on_after_a_refusal,
    "a_gated_step_follows_an_approval": lambda e: e.approvals.clear(),
    "no_run_is_lost_or_stuck": lambda e: e.answers.append(Answer("w", "other", "gone")),
    "a_run_has_one_line": lambda e: e.ledger.append(e.ledger[1]),
    "every_copy_equals_the_ledger": lambda e: e.copies["coordinator-1"].reverse(),
    "a_replay_rebuilds_every_run": lambda e: e.replays["old"].append("status of step pay"),
    "a_key_starts_one_run": lambda e: e.answers.append(Answer("w", "k", "new", duplicate=True)),
    "a_refusal_starts_nothing": lambda e: setattr(e.answers[0], "run", None),
    "an_occurrence_is_a_run_or_a_skip": lambda e: e.skips.clear(),
    "a_failure_raises_an_alert": lambda e: e.alerts.clear(),
    "no_alarm_is_false": lambda e: e.alerts[0].update(kind="redis_behind"),
    "an_attempt_starts_once": lambda e: e.journal.append(e.journal[0]),
    "an_unsafe_step_starts_once": lambda e: e.journal.append(e.journal[2] | {"attempt": 2}),
    "a_step_has_one_idempotency_key": lambda e: e.journal[3].update(key="another"),
    "a_step_runs_where_its_needs_are_offered": lambda e: e.journal[0].update(worker="mac"),
    "a_step_follows_its_needs_and_gets_their_outputs": lambda e: e.journal.reverse(),
    "a_success_took_effect": lambda e: e.journal.pop(),
    "the_ledger_owns_up_to_every_start": lambda e: step(e, 0, "pay").pop("outcome_unknown"),
    "a_failed_attempt_has_a_cause": lambda e: e.attempts["old"][0].update(fate="timed_out"),
    "a_failed_run_has_a_cause": lambda e: e.ledger[0].update(status="stopped"),
    "a_run_has_one_continuation": lambda e: e.answers.append(Answer("w", "retry:old", "third")),
    "a_finished_step_is_not_run_again": lambda e: e.journal.append(record("start", "new", "read")),
    "an_unknown_outcome_waits_for_a_person": lambda e: e.decisions.clear(),
    "a_step_is_assumed_only_on_request": lambda e: step(e, 1, "read").update(assumed=True),
    "no_process_is_orphaned": lambda e: e.orphans.append("12 (sleep)"),
    "no_live_key_is_left": lambda e: e.live_keys.append("wfq:attempt:old:pay:1"),
    "values_and_secrets_stay_private": lambda e: setattr(e.lives[0], "log", SECRET),
    "no_service_logs_a_traceback": lambda e: setattr(e.lives[0], "log", "Traceback\n x\nError"),
    "a_service_exits_only_with_a_cause": lambda e: setattr(e.lives[0], "status", 1),
}


def start(evidence, run, name):
    return next(each for each in evidence.journal if (each["run"], each["step"]) == (run, name))


def given(evidence, run, name):
    return start(evidence, run, name)["input"]


def event(evidence, run, name):
    return next(each for each in evidence.attempts[run] if each["instance"] == name)


def line(evidence, run):
    return next(each for each in evidence.ledger if each["run_id"] == run)


def start_early(evidence, run, *names):
    for name in names:
        evidence.journal.remove(record := start(evidence, run, name))
        first = next(n for n, each in enumerate(evidence.journal) if each["run"] == run)
        evidence.journal.insert(first, record)


def overlap_the_keyed_runs(evidence):
    given(evidence, "keyed-again", "s0")["given"] = given(evidence, "keyed", "s0")["given"]
    evidence.journal.remove(record := start(evidence, "keyed-again", "s0"))
    evidence.journal.insert(0, record)


def fail_to_undo_the_charge(evidence):
    """The continuation gives it another input."""
    event(evidence, "cancelled", "charge.undo")["fate"] = "failed"


def start_again(evidence, run, name, **changes):
    evidence.journal.append(start(evidence, run, name) | {"attempt": 2} | changes)


def share_a_key(evidence, run, one, other):
    start(evidence, run, one)["key"] = start(evidence, run, other)["key"]


FLOW_FALSIFICATIONS = {
    "an_unsafe_step_starts_once": [
        lambda e: start_again(e, "scatter", "send.3"),
        lambda e: start_again(e, "cancelled", "charge.undo"),
    ],
    "a_step_has_one_idempotency_key": [
        lambda e: start_again(e, "scatter", "look.1", key="another"),
        lambda e: share_a_key(e, "scatter", "send.0", "send.1"),
        lambda e: share_a_key(e, "reworked", "pay@1", "pay@2"),
        lambda e: share_a_key(e, "cancelled", "charge", "charge.undo"),
        lambda e: start(e, "resumed", "reserve.0").update(key="cancelled reserve.0"),
    ],
    "a_step_follows_its_needs_and_gets_their_outputs": [
        lambda e: given(e, "scatter", "total")["after"]["send"].reverse(),
        lambda e: given(e, "scatter", "send.0").update(item="b"),
        lambda e: given(e, "reworked", "pay@2").update(given(e, "reworked", "pay@1")),
        lambda e: given(e, "branching", "price")["after"].update(live=None),
    ],
    "a_finished_step_is_not_run_again": [
        lambda e: event(e, "cancelled", "reserve.1.undo").update(fate="failed"),
        fail_to_undo_the_charge,
    ],
    "a_success_took_effect": [lambda e: event(e, "scatter", "send.2").update(worker="mac")],
    "the_ledger_owns_up_to_every_start": [
        lambda e: event(e, "scatter", "send.2").update(fate="lost")
    ],
    "a_gated_step_follows_an_approval": [
        lambda e: e.approvals["reworked"].pop("ask@2"),
        lambda e: e.approvals["reworked"].update({"ask@3": False}),
    ],
    "a_replay_rebuilds_every_run": [lambda e: e.replays.pop("scatter")],
    "a_branch_that_is_not_chosen_never_starts": [
        lambda e: start_again(e, "branching", "cached", step="fresh")
    ],
    "a_loop_goes_round_until_its_exit_holds": [
        lambda e: line(e, "reworked")["steps"]["draft@2"].update(status="skipped")
    ],
    "a_wait_lasts_until_its_time_or_its_own_event": [
        lambda e: e.wakings.update(waiting=9000),
        lambda e: given(e, "waiting", "ship").update(payload="another's"),
        lambda e: start(e, "waiting", "ship").update(at=0.9),
        lambda e: line(e, "waiting").update(started_at=given(e, "waiting", "ship")["until"]),
    ],
    "a_counter_is_raised_once_by_each_instance": [
        lambda e: setattr(e, "counter", e.counter + 1),
        lambda e: setattr(e, "counter", e.counter - 1),
        lambda e: given(e, "counting", "tell")["counts"][0].update(value=1),
    ],
    "a_record_is_new_until_it_is_recorded": [
        lambda e: given(e, "counting", "tell").update(statuses=["new", "new"])
    ],
    "only_what_finished_is_undone": [
        lambda e: line(e, "cancelled")["steps"]["charge"].update(
            status="failed", outcome_unknown=True
        ),
        lambda e: event(e, "cancelled", "reserve.1").update(fate="cut"),
        lambda e: line(e, "cancelled").update(status="abandoned"),
        lambda e: given(e, "cancelled", "reserve.1.undo").update(undoes="another's"),
    ],
    "all_that_finished_is_undone": [lambda e: e.attempts["cancelled"].pop()],
    "dependants_are_undone_first": [lambda e: start_early(e, "cancelled", "reserve.1.undo")],
    "a_limit_has_no_more_holders_than_places": [
        lambda e: start_early(e, "limited", "hold.0", "both")
    ],
    "a_rate_spaces_its_starts": [
        lambda e: event(e, "limited", "both").update(
            claimed_at=event(e, "limited", "tick.1")["claimed_at"] + 90
        ),
        lambda e: start(e, "limited", "tick.1").update(at=1),
    ],
    "a_concurrency_key_has_one_run_at_a_time": [overlap_the_keyed_runs],
    "a_follower_runs_on_its_leaders_worker": [
        lambda e: start(e, "sharing", "use").update(worker="server-2")
    ],
}


@pytest.mark.parametrize("story", [sound_evidence, evidence_with_flows])
def test_a_sound_trial_passes(story):
    assert breaches(story()) == {}


@pytest.mark.parametrize("check", CHECKS)
def test_every_check_can_fail(check):
    ways = [(evidence_with_flows(), falsify) for falsify in FLOW_FALSIFICATIONS.get(check, ())]
    if check in FALSIFICATIONS or not ways:
        ways.append((sound_evidence(), FALSIFICATIONS[check]))
    for number, (evidence, falsify) in enumerate(ways):
        falsify(evidence)
        assert check in breaches(evidence), number


def test_a_limit_may_be_full_and_an_attempt_that_was_given_up_holds_no_place():
    evidence = evidence_with_flows()
    start_early(evidence, "limited", "hold.0")
    assert breaches(evidence) == {}
    start_early(evidence, "limited", "hold.1")
    event(evidence, "limited", "hold.1")["fate"] = "lost"
    assert "a_limit_has_no_more_holders_than_places" not in breaches(evidence)


def test_a_link_that_nobody_owed_and_a_message_with_two_fates_are_found():
    evidence = sound_evidence()
    evidence.messages, evidence.batches = {"m": "orders"}, {"old": ["m"], "new": ["m"]}
    assert breaches(evidence) == {}
    evidence.dead_letters.append(LETTER)
    evidence.ledger[0]["occurrence_key"] = "after:w:new"
    wanted = {"a_message_is_acknowledged_or_dead", "an_upstream_run_has_one_follower"}
    assert wanted <= breaches(evidence).keys()


KILL = Fault("kill-worker", "kills", "server-1", 102, 102.1, pid=10)
FREEZE = Fault("freeze-worker", "silences", "server-1", 102, 125, pid=10)
KILL_CHILD = replace(KILL, kind="kill-child", pid=11, child=True)
KILLED = {"fate": "failed", "error": "it was killed by SIGKILL"}


@pytest.mark.parametrize(
    ("fault", "end", "explains"),
    [
        (KILL, {}, True),
        (replace(KILL, target="server-2"), {}, False),
        (replace(KILL, began=98, ended=98.1), {}, False),
        (replace(KILL, began=106, ended=106.1), {}, False),
        (replace(KILL, harm="drains"), {}, False),
        (KILL, KILLED, False),
        (KILL_CHILD, KILLED, True),
        (KILL_CHILD, {}, False),
        (replace(KILL_CHILD, pid=12), KILLED, False),
        (KILL_CHILD, {"fate": "failed", "error": "exited with status 1"}, False),
        (FREEZE, {"ended_at": 121_000}, True),
        (FREEZE, {}, False),  # An unsafe step is given up only at its timeout.
        (replace(FREEZE, ended=103), {"ended_at": 121_000}, False),
        (
            replace(FREEZE, ended=102, silences=[[102, 107], [107, 113]]),
            {"ended_at": 121_000},
            True,
        ),
        (replace(FREEZE, began=60, ended=60, silences=[[60, 130]]), {"ended_at": 121_000}, False),
        (replace(FREEZE, target="redis"), {"ended_at": 121_000}, False),
    ],
)
def test_a_fault_explains_only_what_it_hit_and_could_cause(fault, end, explains):
    """The step was claimed at 101 s by server-1, ran as pid 11, and was lost at 105 s."""
    evidence = sound_evidence()
    evidence.faults = [fault]
    evidence.attempts["old"][1].update(end)
    assert ("a_failed_run_has_a_cause" not in breaches(evidence)) is explains
