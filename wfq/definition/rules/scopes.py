"""Where a reference has a meaning: after its step, in a fan-out, or in a loop."""

from functools import cached_property

from wfq.definition.draft import Draft
from wfq.definition.phrases import quoted
from wfq.definition.readings import Reading, readings_in
from wfq.model.instances import UNDO
from wfq.model.references import PREVIOUS


class Scopes:
    """Each method reports a reference that is out of scope, and says whether it is in."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._graph, self._loops, self._findings = draft.graph, draft.loops, draft.findings

    def has_step(self, reading: Reading, source: str) -> bool:
        user, part = reading.user, reading.reference.split(".")[2]
        if not self._exists(reading, source):
            return False
        if user is None:
            return True
        if source == user and reading.field == "exit":
            cause = f"The exit of {user} reads its own {part}, which that exit has yet to decide."
            mend = f"Test steps.{user}.output. To try a failed step again, give it retries."
            return part == "output" or self._refuse(reading, "invalid-reference", cause, mend)
        if source != user and self._graph.follows(user, source):
            return True
        cause = f"{user} uses the {part} of {source}, and does not wait for it."
        whole = user.removesuffix(UNDO)
        mend = f"Add {source} to the needs of {whole}."
        if source == user:
            cause, mend = f"{user} refers to its own {part}.", "Refer to a step that it needs."
        elif self._graph.follows(source, whole):
            mend = f"{source} runs after {whole}: refer to an earlier step, or reverse their order."
        if (loop := self._loops.outermost(whole)) and self._loops.holds(loop, source):
            mend += f" For the iteration before, write loop.steps.{source}.output."
        return self._refuse(reading, "ref-out-of-scope", cause, mend)

    def has_item(self, reading: Reading) -> bool:
        root, whole = reading.reference.partition(".")[0], (reading.user or "").removesuffix(UNDO)
        if not self._findings.readable(("steps", whole, "for_each")):
            return False
        if not whole:
            cause = f"The result has no {root}."
            mend = "A fan-out's output is the list of its results."
        elif self._draft.steps[whole].for_each is None:
            cause = f"{reading.user} reads {root}, and {whole} has no for_each."
            mend = f"Give {whole} a for_each, or refer to the input or an earlier step."
        elif reading.field == "for_each":
            cause = f"The for_each of {whole} reads {root}, which it has yet to give."
            mend = "For a list in each item, let the step call a workflow that fans out."
        elif reading.field == "exit":
            cause = f"The exit of {whole} reads {root}, and is judged once for the whole fan-out."
            mend = f"Read steps.{whole}.output, or let each item call a workflow that loops."
        else:
            return True
        if root in self._draft.steps:
            mend = f"Did you mean steps.{root}.output?"
        return self._refuse(reading, "invalid-reference", cause, mend)

    def has_loop(self, reading: Reading, source: str | None = None) -> bool:
        user = reading.user
        if user and self._graph.group([user.removesuffix(UNDO)]) & self._before_a_faulty_exit:
            return False
        if user is None or (loop := self._loops.outermost(user)) is None:
            cause = f"{user or 'The result'} reads {reading.reference}, and is in no loop."
            mend = "A loop is the steps from an exit's rework to that exit. After it, "
            mend += "steps.<id>.output is from the last iteration."
            return self._refuse(reading, "invalid-reference", cause, mend)
        if source and not self._exists(reading, source):
            return False
        if source and not self._loops.holds(loop, source):
            cause = f"{source} is in no loop with {user}, so it has no iteration before this one."
            return self._refuse(reading, "ref-out-of-scope", cause, f"Read steps.{source}.output.")
        whole = user.removesuffix(UNDO)
        if source and (beside := self._loop_beside(whole, source)):
            cause = f"{beside} may send {source} back while {whole} runs, so {reading.reference} "
            cause += "could change from one attempt to the next."
            mend = f"Add {beside} to the needs of {whole}, or {whole} to the needs of {beside}."
            return self._refuse(reading, "ref-out-of-scope", cause, mend)
        self._check_first_iteration(reading, user, loop)
        return True

    def _loop_beside(self, user: str, source: str) -> str | None:
        """The last step of the widest loop round the source that runs alongside the user."""
        follows = self._graph.follows
        around = [last for last in self._loops.around(source) if not self._loops.holds(last, user)]
        beside = (last for last in around[::-1] if not (follows(user, last) or follows(last, user)))
        return next(beside, None)

    def _check_first_iteration(self, reading: Reading, user: str, loop: str) -> None:
        is_null = reading.reference == PREVIOUS and reading.field == "with"
        if reading.reference == "loop.iteration" or is_null or reading.optional or reading.guarded:
            return
        whole, own = user.removesuffix(UNDO), self._graph.group([user.removesuffix(UNDO)])
        earlier = self._graph.before(whole) & self._loops.bodies[loop]
        conditional, guards = self._conditions
        # What could keep it from being followed at all: an earlier step's `when`, or its own.
        screens = earlier if reading.field == "when" else earlier | own
        is_screened_by_list = reading.field != "for_each" and self._lists_by_iteration(whole)
        if screens & guards or is_screened_by_list:
            return
        sure = reading.certain and not screens & conditional and not self._draft.tolerates(whole)
        cause = f"{reading.reference} is missing in the first iteration, so {user} "
        cause += f"{'would' if sure else 'may'} fail."
        mend = f"Write {{ $ref: {reading.reference}, default: … }}, with the value for that one."
        if reading.place[-1] == "ref":
            mend = f"Under all, put {{ ref: {reading.reference}, exists: true }} before it."
        report = self._findings.error if sure else self._findings.warn
        report(reading.place, "invalid-reference", cause, mend)

    def _lists_by_iteration(self, name: str) -> bool:
        """Then its list may be empty at first."""
        written = self._draft.steps[name].for_each
        readings = readings_in(written, ()) if isinstance(written, dict) else ()
        return any(str(each.reference).startswith("loop.") for each in readings)

    @cached_property
    def _conditions(self) -> tuple[int, int]:
        """The steps that have a `when`, and those whose `when` may tell iterations apart."""
        steps = self._draft.steps
        guards = [
            name
            for name, step in steps.items()
            if not self._findings.readable(("steps", name, "when"))
            or (step.when and any(r.startswith("loop.") for r in step.when.condition.references()))
        ]
        return self._graph.group(n for n in steps if steps[n].when), self._graph.group(guards)

    @cached_property
    def _before_a_faulty_exit(self) -> int:
        """These may have been meant to be in its loop."""
        group = 0
        for name, step in self._draft.graph_steps.items():
            unread = not self._findings.readable(("steps", name, "exit"))
            if unread or (step.exit and name not in self._loops.bodies):
                group |= self._graph.before(name) | self._graph.group([name])
        return group

    def _exists(self, reading: Reading, source: str) -> bool:
        steps = self._draft.graph_steps
        if source not in steps and self._findings.readable(("steps",)):
            mend = self._findings.suggest(source, steps, "Name a step of this workflow.")
            self._refuse(reading, "unknown-step", f"There is no step {quoted(source)}.", mend)
        return source in steps

    def _refuse(self, reading: Reading, code: str, cause: str, mend: str) -> bool:
        self._findings.error(reading.place, code, cause, mend)
        return False
