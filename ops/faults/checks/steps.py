"""Checks of what steps did, by the journal, against what the fleet says that they did."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator

from ops.faults.checks.blame import is_refusal
from ops.faults.checks.case import Case, check
from ops.faults.checks.results import result_of
from ops.faults.clients import input_for
from ops.faults.evidence import Row
from ops.faults.workloads import DEFAULT, GENERAL, ITEMS, WORKERS
from wfq.model.instances import UNDO, Instance


@check
def an_attempt_starts_once(case: Case) -> Iterator[str]:
    for (run, name), starts in case.starts.items():
        for attempt, count in Counter(start["attempt"] for start in starts).items():
            if count > 1:
                yield f"attempt {attempt} at {case.name(run, name)} started {count} times"


@check
def an_unsafe_step_starts_once(case: Case) -> Iterator[str]:
    for run, name, step, starts in case.started_steps():
        if not step.safe and len(starts) > 1:
            yield f"{case.name(run, name)} started on {[start['worker'] for start in starts]}"


@check
def a_permanent_failure_is_not_retried(case: Case) -> Iterator[str]:
    for run, events in case.evidence.attempts.items():
        for event in (event for event in events if is_refusal(event)):
            starts = case.starts.get((run, event["instance"]), ())
            if any(start["attempt"] > event["number"] for start in starts):
                yield f"{case.name(run, event['instance'])} started again after it was refused"


@check
def a_gated_step_follows_an_approval(case: Case) -> Iterator[str]:
    for run, name, step, _ in case.started_steps():
        if step.gate and not case.approval(run, name):
            yield f"{case.name(run, name)} started, and nobody approved it"


@check
def a_step_has_one_idempotency_key(case: Case) -> Iterator[str]:
    """On every attempt, continuation and delivery, until it is undone or its input changes."""
    keys: dict[object, str] = {}
    owners: dict[str, tuple[str, str, int, str]] = {}
    for (run, name), starts in case.starts.items():
        undone = sum(case.undone(each, name.removesuffix(UNDO)) for each in case.chain(run)[1:])
        step = case.first(run), name, undone, json.dumps(starts[0]["input"], sort_keys=True)
        for key in sorted({start["key"] for start in starts}):
            if keys.setdefault(step, key) != key:
                yield f"{case.name(run, name)} had the keys {keys[step]} and {key}"
            if owners.setdefault(key, step) != step:
                yield f"{case.name(run, name)} shares its key with {case.name(*owners[key][:2])}"


@check
def a_step_runs_where_its_needs_are_offered(case: Case) -> Iterator[str]:
    for run, name, step, starts in case.started_steps():
        for worker in {start["worker"] for start in starts}:
            if not (set(step.offers) <= set(WORKERS[worker]) if step.offers else worker in GENERAL):
                yield f"{case.name(run, name)} ran on {worker}"


@check
def a_step_follows_its_needs_and_gets_their_outputs(case: Case) -> Iterator[str]:
    """A fan-out's output is its items' results in their order, and a join's may be a default."""
    for run, name, step, starts in case.started_steps():
        if (line := case.lines.get(run)) is None:
            continue
        instance, outputs = Instance.parse(name), dict[str, object]()
        for need in step.after:
            own = _need(case, run, need, instance.iteration)
            if not case.succeeded(run, own) and "join" in step.more:
                outputs[need] = DEFAULT
                continue
            outputs[need], place = result_of(case, run, own)
            if not case.succeeded(run, own) or place is None or place > starts[0]["place"]:
                yield f"{case.name(run, name)} started before {need} had succeeded"
        first = case.lines.get(case.chain(case.root(run))[-1], line)
        wanted = {"does": step.does, "given": _input(case, first), "after": outputs}
        if instance.item is not None:
            wanted["item"] = ITEMS[instance.item]
        for start in starts:
            if {field: start["input"].get(field) for field in wanted} != wanted:
                yield f"{case.name(run, name)} was given {start['input']}"


@check
def a_success_took_effect(case: Case) -> Iterator[str]:
    for run, line in case.lines.items():
        if line["status"] == "succeeded":
            for name, step in case.workloads[run].steps.items():
                status = line["steps"][name]["status"]
                fails = step.more.get("on_error") == "tolerate"
                if status != ("skipped" if step.unwanted else "failed" if fails else "succeeded"):
                    yield f"{case.name(run, name)} is {status} in a run that succeeded"
        for name, entry in case.entries[run].items():
            if entry["status"] != "succeeded" or not case.step(run, name).is_journalled:
                continue
            output, place = result_of(case, run, name)
            text = json.dumps(output, separators=(",", ":"))
            if place is None:
                yield f"{case.name(run, name)} succeeded with no effect on its worker"
            elif entry["output_digest"] != f"sha256:{hashlib.sha256(text.encode()).hexdigest()}":
                yield f"{case.name(run, name)} has the digest of another output"


@check
def the_ledger_owns_up_to_every_start(case: Case) -> Iterator[str]:
    """Above all, an unsafe step that began is never shown as if it had not."""
    for run, name, step, starts in case.started_steps():
        if run not in case.lines:
            continue
        events = case.events.get((run, name), [])
        claims = {(event["number"], event["worker"]) for event in events}
        if unclaimed := {(start["attempt"], start["worker"]) for start in starts} - claims:
            yield f"{case.name(run, name)} has no history of {sorted(unclaimed)}"
        reported = any(event["fate"] in ("succeeded", "failed") for event in events)
        if not (step.safe or reported or case.entries[run].get(name, {}).get("outcome_unknown")):
            yield f"{case.name(run, name)} began, and the ledger has no word of doubt"


def _need(case: Case, run: str, need: str, iteration: int | None) -> str:
    """The instance of it that a step sees: that of its own iteration, or else the last."""
    last = case.lines[run]["steps"][need].get("iteration")
    return str(Instance(need, last and (iteration or last)))


def _input(case: Case, line: Row) -> object:
    """What the trigger of a run that continues none must have given it."""
    key, name = line["occurrence_key"], line["workflow"]
    last = key.rpartition(":")[2]
    maps = any(
        "into" in trigger for owner, trigger in case.triggers(line["trigger"]) if owner == name
    )
    match line["trigger"]:
        case "manual":
            return input_for(key)
        case "event":
            return {"was": input_for(last)} if maps else input_for(last)
        case "after" if last in case.lines:
            return {"of": last} if maps else result_of(case, last, case.workloads[last].last)[0]
        case "queue":
            ids = case.evidence.batches[case.first(line["run_id"])]
            return {"messages": [{"id": each, "body": input_for(each)} for each in ids]}
    return {}
