"""A second reading of a run, which follows the engine through the written definition.

It takes the engine's word for when a step ends. Whether it may end so, with what output, and what
comes next, it works out from the definition and from what the workers really said.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from tests.simulation.flows.language import Shape, holds, is_binding, is_timed, needs_a_person
from tests.simulation.flows.visits import Visit
from tests.simulation.promises import may_go_on
from tests.simulation.truth import ABSENT, Done, Run
from wfq.model.values import digest

_ENDS = ("succeeded", "failed", "skipped")


@dataclass(eq=False)
class FlowRun(Run):
    shape: Shape = None
    visits: dict = field(default_factory=dict)  # by instance, oldest first
    present: dict = field(default_factory=dict)  # by step
    earlier: dict = field(default_factory=dict)  # by step, the visit before that
    senders: dict = field(default_factory=dict)
    most_tries: Counter = field(default_factory=Counter)  # by exit; a retry may grant more,
    least_tries: Counter = field(default_factory=Counter)  # so there are two counts
    halted: bool = False
    ending: str | None = None  # its status, which is settled before any undo
    # From the runs before it:
    undone: Counter = field(default_factory=Counter)
    undo_in_doubt: set = field(default_factory=set)
    has_failed: set = field(default_factory=set)

    def job_of(self, instance):
        name = instance.removesuffix(".undo")
        visit = self.visits.get(name.partition(".")[0])
        assert visit, f"the work has not come to {name}"
        jobs = [job for job in visit.jobs if job.name == name]
        assert jobs, f"{name} is not to run"
        return visit, jobs[0]

    def is_held_back(self, step):
        return bool(self.cut_short) or (self.halted and step["join"] != "always")

    def is_unknown(self, name):
        last = self.attempts.get(name, [None])[-1]
        return last and last.heard in ("lost", "cut", "timed_out") and not last.dispatch.step.safe

    def follow(self, change, now, seen):
        told = self.state.steps | change.steps
        for name, state in change.steps.items():
            if state.status == "failed" and not name.endswith(".undo"):
                on_error = self.shape.steps[state.step]["on_error"]
                self.halted |= on_error == "stop" or bool(
                    on_error == "tolerate" and self.is_unknown(name)
                )
        moved = True
        while moved:
            moved = False
            for name in self.shape.steps:
                visit = self.present.get(name) or self._arrive(name, now)
                state = visit and not visit.status and told.get(visit.name)
                if state and state.status in _ENDS:
                    self._end(visit, told, seen)
                    moved = True
                for job in visit.jobs if state and not visit.status else ():
                    if not job.done and job.name in change.steps and told[job.name].output_digest:
                        self._end_job(visit, job, told[job.name], seen)
        if not self.ending and all(map(self._has_ended, self.shape.steps)):
            lost = (a.heard == "lost" and not a.dispatch.step.safe for a in self.every_attempt())
            failed = any(v.status == "failed" and not v.tolerated for v in self.visits.values())
            worst = "abandoned" if any(lost) else "failed" if failed else "succeeded"
            self.ending = self.cut_short or worst

    def _has_ended(self, name):
        return name in self.present and self.present[name].status

    def _arrive(self, name, now):
        if not all(map(self._has_ended, self.shape.above[name])):
            return None
        iteration = self.earlier[name].iteration + 1 if name in self.earlier else 1
        around = ({**self.present}, {**self.earlier}, self.senders.get(name))
        visit = Visit(self.shape, name, iteration, self.state.input, *around, now)
        self.present[name] = self.visits[visit.name] = visit
        return visit

    def _end(self, visit, told, seen):
        step, state, output = visit.step, told[visit.name], ABSENT
        if not visit.wanted or ("for_each" in step and state.items is None):
            status = self._end_unbegun(visit, state)
        elif "for_each" in step:
            status, output = self._gather(visit, told, seen)
        else:
            [job] = visit.jobs
            status = self._end_job(visit, job, state, seen)
            output = job.done.output if job.done else ABSENT
        assert state.output_digest == (None if output is ABSENT else digest(output)), visit.name
        if status == "succeeded":
            visit.approved = bool(visit.jobs) and all(
                j.done and j.done.approved for j in visit.jobs
            )
            status = self._leave(visit, output, state, seen) if "exit" in step else status
        assert state.status == status, visit.name

        unknown = visit.barred_by == "unknown" or any(self.is_unknown(j.name) for j in visit.jobs)
        tolerable = step["on_error"] == "tolerate" and not (unknown or self.cut_short)
        visit.status, visit.tolerated = status, status == "failed" and tolerable
        visit.approved &= status == "succeeded"
        visit.output = output if status == "succeeded" or visit.tolerated else ABSENT
        if status != "succeeded":
            chosen = status == "skipped" and visit.wanted is False and visit.barred_by != "failure"
            visit.blame = "unknown" if unknown else None if chosen else "failure"
        seen["failure tolerated"] += visit.tolerated
        seen["join barred by an unknown outcome"] += visit.barred_by == "unknown"

    def _end_unbegun(self, visit, state):
        if state.status == "skipped":
            assert visit.wanted is False or self.is_held_back(visit.step), visit.name
            return "skipped"
        if visit.wanted:
            assert not isinstance(visit.items, list) or self._may_be_refused(visit), state.error
        return "skipped" if visit.wanted is False else "failed"

    def _may_be_refused(self, visit):
        """In a halted run wfq excuses nobody, which errs on the safe side."""
        doubted = self.halted and not all(person.approved for person in visit.people)
        if needs_a_person(visit.step) and (doubted or not visit.is_approved):
            return True
        inputs = {job.name: job.input for job in visit.jobs}
        return is_binding(visit.step) and any(
            name.partition(".")[0] == visit.name and done.input not in (ABSENT, inputs.get(name))
            for name, done in self.inherited.items()
        )

    def _gather(self, visit, told, seen):
        assert told[visit.name].items == len(visit.items), visit.name
        ends = [(job, self._end_job(visit, job, told.get(job.name), seen)) for job in visit.jobs]
        results = [job.done and job.done.output for job in visit.jobs]
        left_out = [job for job, status in ends if status == "skipped"]
        # An item that its `when` would not have picked may or may not have had its turn.
        unreached = self.is_held_back(visit.step) and not told[visit.name].output_digest
        lacking = any(unreached or job.wanted is not False for job in left_out)
        seen["empty list"] += not results
        seen["item not picked"] += bool(left_out) and not lacking
        if any(status == "failed" for _, status in ends):
            kept = visit.step["on_error"] == "tolerate" and not lacking
            return "failed", results if kept else ABSENT
        return ("skipped", ABSENT) if lacking else ("succeeded", results)

    def _end_job(self, visit, job, state, seen):
        attempts = self.attempts.get(job.name)
        if attempts and attempts[-1].heard == "succeeded":
            job.done = attempts[-1].done
            return "succeeded" if job.done else "failed"
        assert not attempts or attempts[-1].heard, f"{job.name} has ended with an attempt out"
        if state is None or state.status == "skipped":
            assert job.wanted is False or self.is_held_back(visit.step), job.name
            return "skipped"
        if state.output_digest:
            assert job.wanted, job.name
            job.done = job.done or self._without_a_worker(visit, job, state, seen)
            return "succeeded"
        if attempts:
            assert self.cut_short or not may_go_on(attempts[-1].dispatch.step, attempts), job.name
        else:
            stands = visit.step["on_error"] == "tolerate" and job.name in self.has_failed
            unfit = job.wanted is None or job.input is ABSENT
            assert stands or unfit or self._may_be_refused(visit), state.error
            seen["effect refused"] += needs_a_person(visit.step) and not visit.is_approved
        return "failed"

    def _without_a_worker(self, visit, job, state, seen):
        if is_timed(visit.step) and not state.reused_from:
            until = _milliseconds(state.output["until"])
            written = visit.step.get("until")
            assert until == _milliseconds(written) if written else until >= visit.began_at + 1000
            assert until <= state.ended_at, job.name
            seen["wait until" if written else "wait for a duration"] += 1
            return Done(state.output, job.input)
        done = self.inherited.get(job.name)
        assert done, f"{job.name} has an output from nowhere"
        assert done.input in (ABSENT, job.input), job.name
        seen["item reused"] += job.index is not None
        seen["iteration reused"] += visit.iteration > 1
        return replace(done, input=job.input)

    def _leave(self, visit, output, state, seen):
        name, exit = visit.id, visit.step["exit"]
        if (met := holds(exit["when"], partial(visit.read, own=output))) is not False:
            return "succeeded" if met else "failed"
        self.most_tries[name] += 1
        self.least_tries[name] = 0 if visit.name in self.has_failed else self.least_tries[name] + 1
        if state.status == "failed":
            capped = self.most_tries[name] >= exit["max_iterations"]
            assert capped or self.halted or self.cut_short, visit.name
            seen["loop capped"] += capped
            return "failed"
        assert self.least_tries[name] < exit["max_iterations"], visit.name
        seen["loop granted more"] += self.most_tries[name] >= exit["max_iterations"]
        seen["inner loop sent back again"] += visit.iteration > self.most_tries[name]
        for each in self.shape.loops[name]:
            self.earlier[each], self.senders[each] = self.present.pop(each), visit
            if each != name:
                self.most_tries[each] = self.least_tries[each] = 0
        return "succeeded"

    def successor(self):
        run = FlowRun(self.plan, None, self.first_id, shape=self.shape, undone=+self.undone)
        run.inherited, run.in_doubt = {**self.inherited}, {*self.in_doubt}
        run.effected = {*self.effected}
        run.inherited |= {j.name: j.done for v in self.visits.values() for j in v.jobs if j.done}
        self.hand_down_attempts(run)
        for undo in (name for name in self.attempts if name.endswith(".undo")):
            name = undo.removesuffix(".undo")
            run.effected.discard(undo)
            if run.inherited.pop(undo, None):
                run.reverse(name)
            elif undo in run.in_doubt or self._was_cut_blindly(undo):
                run.in_doubt = {*run.in_doubt, name} - {undo}
                run.undo_in_doubt.add(name)
        failed = (name for name, state in self.state.steps.items() if state.status == "failed")
        run.has_failed = {*self.has_failed, *failed}
        return run

    def _was_cut_blindly(self, name):
        """A run that is broken off does not wait to hear whether an attempt had begun."""
        last = self.attempts[name][-1]
        return not last.heard and not last.late and (self.planless or not last.dispatch.step.safe)

    def reverse(self, name):
        self.inherited.pop(name, None)
        self.effected.discard(name)
        self.undone[name] += 1


def _milliseconds(instant):
    return round(datetime.fromisoformat(instant).timestamp() * 1000)
