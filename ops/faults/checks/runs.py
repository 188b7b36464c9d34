"""Checks of runs, keys, occurrences and the ledger."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

from ops.faults.checks.case import Case, check


@check
def no_run_is_lost_or_stuck(case: Case) -> Iterator[str]:
    accepted = {answer.run for answer in case.evidence.answers if answer.run}
    for run in sorted((accepted | {run for run, _ in case.starts}) - case.lines.keys()):
        yield f"{case.name(run)} has no ledger line"


@check
def a_run_has_one_line(case: Case) -> Iterator[str]:
    for run, count in Counter(line["run_id"] for line in case.evidence.ledger).items():
        if count > 1:
            yield f"{case.name(run)} has {count} ledger lines"


@check
def every_copy_equals_the_ledger(case: Case) -> Iterator[str]:
    ledger = case.evidence.ledger
    for name, copy in case.evidence.copies.items():
        if len(copy) != len(ledger):
            yield f"{name}'s runs.jsonl has {len(copy)} lines, and Redis has {len(ledger)}"
        for number, (text, line) in enumerate(zip(copy, ledger, strict=False), 1):
            try:
                same = json.loads(text) == line
            except ValueError:
                same = False
            if not same:
                yield f"{name}'s runs.jsonl differs from Redis from line {number}"
                break


@check
def a_replay_rebuilds_every_run(case: Case) -> Iterator[str]:
    """A dropped event has a line, and never was a run."""
    for run, line in case.lines.items():
        differences = case.evidence.replays.get(run, ["all, since it has no history"])
        if differences and line["status"] != "dropped":
            yield f"the replay of {case.name(run)} differs in {', '.join(differences)}"


@check
def a_key_starts_one_run(case: Case) -> Iterator[str]:
    runs, firsts = defaultdict(set), Counter[tuple[str, str]]()
    for run, line in case.lines.items():
        runs[line["workflow"], line["occurrence_key"]].add(run)
    for answer in case.evidence.answers:
        if answer.run:
            runs[answer.workflow, answer.key].add(answer.run)
            firsts[answer.workflow, answer.key] += not answer.duplicate
    for (workflow, key), started in runs.items():
        if len(started) > 1 or firsts[workflow, key] > 1:
            yield f"the key {key} of {workflow} was new more than once: {sorted(started)}"


@check
def a_refusal_starts_nothing(case: Case) -> Iterator[str]:
    accepted = {answer.run for answer in case.evidence.answers}
    for run, line in case.lines.items():
        if line["trigger"] == "manual" and case.root(run) not in accepted:
            yield f"no client was told of {case.name(run)}, with the key {line['occurrence_key']}"


@check
def an_occurrence_is_a_run_or_a_skip(case: Case) -> Iterator[str]:
    runs = {(line["workflow"], line["occurrence_key"]) for line in case.lines.values()}
    for workflow, key in case.evidence.due:
        rows = sum(
            row["workflow"] == workflow and row["occurrence_key"] <= key <= row["last_key"]
            for row in case.evidence.skips
        )
        if (ran := (workflow, key) in runs) + rows != 1:
            yield f"{key} of {workflow} has {int(ran)} runs and {rows} skip rows"


@check
def a_failure_raises_an_alert(case: Case) -> Iterator[str]:
    """One that names any run of its family will do, and a child's is its parent's to report."""
    told = (alert for alert in case.evidence.alerts if alert["kind"] != "approval_needed")
    alerted = {case.root(alert["run_id"]) for alert in told}
    for run, line in case.lines.items():
        unknown = any(step.get("outcome_unknown") for step in line["steps"].values())
        failed = line["status"] not in ("succeeded", "stopped") and case.root(run) == run
        if case.root(run) not in alerted and (unknown or failed):
            yield f"{case.name(run)} ended {line['status']} with no alert"


@check
def no_alarm_is_false(case: Case) -> Iterator[str]:
    """Redis syncs every write, and no fault damages a bundle."""
    for alert in case.evidence.alerts:
        if alert["kind"] in ("redis_behind", "engine_error", "occurrence_failed"):
            yield f"{alert['kind']} at {alert['at']}: {alert['message']}"
