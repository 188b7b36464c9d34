"""Checks of the runs that `retry` started."""

from collections import Counter
from collections.abc import Iterator

from ops.faults.checks.case import Case, check
from wfq.model.instances import UNDO


@check
def a_run_has_one_continuation(case: Case) -> Iterator[str]:
    for run, count in Counter(case.before.values()).items():
        if count > 1:
            yield f"{case.name(run)} has {count} continuations"


@check
def a_finished_step_is_not_run_again(case: Case) -> Iterator[str]:
    """But for a leader, whose files a continuation lacks."""
    for run, name, step, _ in case.started_steps():
        for earlier in () if step.does == "leaves" else _same_work(case, run, name):
            if case.decisions.get(earlier, {}).get(name) == "rerun":
                break
            if case.succeeded(earlier, name):
                yield f"{case.name(run, name)} had succeeded in run {earlier}"


@check
def an_unknown_outcome_waits_for_a_person(case: Case) -> Iterator[str]:
    """An unsafe step starts again only if its worker said that it failed, or a person said to."""
    for run, name, step, _ in case.started_steps():
        # To assume a step is to say that its undo did nothing.
        leave = "assume" if name.endswith(UNDO) else "rerun"
        for earlier in () if step.safe else _same_work(case, run, name):
            if case.decisions.get(earlier, {}).get(name.removesuffix(UNDO)) == leave:
                break
            if (earlier, name) in case.starts:
                fates = (event["fate"] for event in case.events.get((earlier, name), ()))
                if "failed" not in (case.evidence.late.get(earlier, {}).get(name), *fates):
                    yield f"{case.name(run, name)} had begun in run {earlier}, and nobody reran it"
                break


@check
def a_step_is_assumed_only_on_request(case: Case) -> Iterator[str]:
    for run, entries in case.entries.items():
        for name, step in entries.items():
            decided = case.decisions.get(step.get("reused_from"), {})
            if step.get("assumed") and decided.get(name) != "assume":
                yield f"{case.name(run, name)} is assumed, and nobody said so"


def _same_work(case: Case, run: str, name: str) -> list[str]:
    """Another input makes other work, unless that would leave an effect that has an undo."""
    runs = case.since_undone(run, name)
    for place, earlier in enumerate(() if case.step(run, name).undo else runs):
        starts = case.starts.get((earlier, name))
        differs = starts and starts[0]["input"] != case.starts[run, name][0]["input"]
        if differs and case.finished(earlier, name):
            return [each for each in runs[:place] if (each, name) in case.starts]
    return runs
