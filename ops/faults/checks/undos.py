"""Checks of undos. That one starts once, and has its own key, is judged as for any step."""

from collections import defaultdict
from collections.abc import Iterator

from ops.faults.checks.case import Case, check
from ops.faults.checks.results import result_of
from ops.faults.workloads import ITEMS
from wfq.model.instances import UNDO, Instance

_REVERSED = ("failed", "stopped", "timed_out")


@check
def only_what_finished_is_undone(case: Case) -> Iterator[str]:
    """So never a step whose outcome is unknown. The undo is given the output that it reverses."""
    for run, name, _, starts in case.started_steps():
        if not name.endswith(UNDO) or run not in case.lines:
            continue
        done = name.removesuffix(UNDO)
        output, place = result_of(case, run, done)
        reused = (run, done) not in case.events and done not in case.entries[run]
        if (status := case.lines[run]["status"]) not in _REVERSED:
            yield f"{case.name(run, name)} started, and the run ended {status}"
        elif not (reused or case.succeeded(run, done)) or place is None:
            yield f"{case.name(run, name)} reverses what is not known to have finished"
        elif place > starts[0]["place"] or starts[0]["input"]["undoes"] != output:
            yield f"{case.name(run, name)} was given {starts[0]['input']}"


@check
def all_that_finished_is_undone(case: Case) -> Iterator[str]:
    """An undo that was tried and failed needs a cause, like any attempt."""
    for run, line in case.lines.items():
        for name, step in case.workloads[run].steps.items():
            if line["status"] not in _REVERSED or not step.undo:
                continue
            items = [f"{name}.{index}" for index in range(len(ITEMS))]
            for each in items if step.fans_out else [name]:
                finished = case.succeeded(run, name) or case.succeeded(run, each)
                if finished and (run, each + UNDO) not in case.events:
                    yield f"{case.name(run, each)} finished, and was not undone"


@check
def dependants_are_undone_first(case: Case) -> Iterator[str]:
    spans: defaultdict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for run, name, _, _ in case.started_steps():
        if name.endswith(UNDO):
            spans[run, Instance.parse(name).step] += case.held_spans(run, name)
    for (run, name), own in spans.items():
        for need in case.step(run, name).after:
            if any(began < ended for began, _ in spans.get((run, need), ()) for _, ended in own):
                yield f"the undo of {case.name(run, need)} began before that of {name} had ended"
