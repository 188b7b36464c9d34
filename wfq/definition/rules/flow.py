"""Fan-outs, joins and conditions: what they need beside them to do anything."""

from collections.abc import Callable, Iterator

from wfq.definition.connections.origins import STATUSES
from wfq.definition.draft import Draft
from wfq.definition.format.flow import ONLY_LITERALS, When
from wfq.definition.issues import Place, dotted
from wfq.definition.mappings import references_in
from wfq.definition.phrases import listed
from wfq.definition.readings import conditions_of, is_reference
from wfq.definition.rules.effects import left_to_people
from wfq.model.conditions import Condition
from wfq.model.instances import UNDO
from wfq.model.references import ROOTS
from wfq.model.times import format_duration
from wfq.model.values import Json


def pacing_has_items(draft: Draft) -> None:
    findings, deadline = draft.findings, draft.top.deadline_ms
    for name, step in draft.graph_steps.items():
        if step.for_each is None and findings.readable(("steps", name, "for_each")):
            for key in step.model_fields_set & {"max_parallel", "stagger"}:
                cause = f"{name} has {key}, which paces the items of a for_each, and has none."
                mend = "Add for_each, or remove it."
                if key == "stagger":
                    mend += " To spread out runs, put stagger on their trigger."
                findings.error(("steps", name, key), "conflicting-fields", cause, mend)
        elif step.stagger and deadline and step.stagger >= deadline:
            cause = f"{name} spreads its items over {format_duration(step.stagger)}, and the run "
            cause += f"times out after {format_duration(deadline)}."
            mend = "Shorten stagger, or raise deadline_ms."
            findings.warn(("steps", name, "stagger"), "conflicting-fields", cause, mend)


def joins_have_needs(draft: Draft) -> None:
    for name, step in draft.graph_steps.items():
        if step.join != "all" and not step.step_needs and draft.graph.is_sure(name):
            cause = f"{name} has join: {step.join}, and needs no step."
            mend = "List the steps to wait for under needs, or remove join."
            draft.findings.error(("steps", name, "join"), "conflicting-fields", cause, mend)


def operands_are_literals(draft: Draft) -> None:
    for name, step in draft.graph_steps.items():
        for place, test in (t for at, when in conditions_of(name, step) for t in when.tests(at)):
            for at, holder in references_in(test.operand, (*place, test.test)):
                if is_reference(holder) and str(holder["$ref"]).partition(".")[0] in ROOTS:
                    cause = f"{dotted(at)} is compared as written, and is not followed."
                    draft.findings.warn((*at, "$ref"), "invalid-reference", cause, ONLY_LITERALS)


def fallbacks_can_start(draft: Draft) -> None:
    graph, steps = draft.graph, draft.graph_steps
    joins = graph.group(
        name
        for name, step in steps.items()
        if step.join != "all" or not draft.findings.readable(("steps", name, "join"))
    )
    for name, step in steps.items():
        for place, test in _required(step.when, ("steps", name, "when")):
            source, part = _subject(test)
            if part != "status" or source not in steps or _passes(test, "succeeded"):
                continue
            path = graph.between(source, name) & ~graph.group([source])
            if (
                not path
                or path & joins
                or not draft.findings.readable(("steps", source, "on_error"))
            ):
                continue
            if _passes(test, "failed") and not draft.tolerates(source):
                cause = f"{name} is for when {source} fails, and then it does not start."
                mend = f"Give {source} on_error: tolerate, or give {name} join: always."
                draft.findings.warn(place, "conflicting-fields", cause, mend)
            elif _passes(test, "skipped") and not _passes(test, "failed"):
                cause = f"{name} is for when {source} is skipped, and then it is skipped too."
                draft.findings.warn(place, "conflicting-fields", cause, "Give it join: always.")


def effects_await_no_refusal(draft: Draft) -> None:
    """A decline or an expiry of any human step before an effect bars it, whoever else approves."""
    graph = draft.graph
    humans = graph.group(name for name, step in draft.steps.items() if step.kind == "human")
    for name, step in draft.steps.items():
        whole = name.removesuffix(UNDO)
        for place, test in _required(draft.steps[whole].when, ("steps", whole, "when")):
            source, part = _subject(test)
            asked = graph.before(name) & humans if graph.is_sure(name) else 0
            if source not in draft.steps or not asked & graph.group([source]):
                continue
            # A skipped one is not counted, so another must approve.
            barring = {"failed"} if asked.bit_count() > 1 else {"failed", "skipped"}
            awaited = {each for each in STATUSES if part == "status" and _passes(test, each)}
            unanswered = bool(awaited) and awaited <= barring
            declined = part == "output.approved" and _passes(test, False) > _passes(test, True)
            if (unanswered or declined) and (effects := left_to_people(draft, step)):
                cause = f"{name} runs only if {source} has not approved, and its effect "
                cause += f"{listed(effects)} needs that approval."
                mend = "Give it a standing authority or, if it only notifies you, "
                mend += "recipient: principal."
                report = draft.findings.error if unanswered else draft.findings.warn
                report(place, "missing-human-gate", cause, mend)


def _required(when: When | None, at: Place) -> Iterator[tuple[Place, Condition]]:
    """The tests without which the condition cannot hold."""
    if when is None or len(when.any) > 1:
        return
    for index, part in enumerate(when.all or when.any):
        yield from _required(part, (*at, "all" if when.all else "any", index))
    if not (when.all or when.any):
        yield at, when.condition


def _subject(test: Condition) -> tuple[str, str]:
    """The step that it reads, and what of it."""
    root, source, part = [*test.ref.split(".", 2), "", ""][:3]
    return (source, part) if root == "steps" else ("", "")


def _passes(test: Condition, value: Json) -> bool:
    """A test of order is given the benefit of the doubt."""
    is_plain = test.test in ("equals", "not_equals", "in")
    return not is_plain or test.holds(lambda _: value)


RULES: tuple[Callable[[Draft], None], ...] = (
    pacing_has_items,
    joins_have_needs,
    operands_are_literals,
    fallbacks_can_start,
    effects_await_no_refusal,
)
