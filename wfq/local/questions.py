"""What the human steps of a family ask, and how an answer gets in."""

import json
from typing import TypedDict, cast

from wfq.local import moves
from wfq.local.family import Family
from wfq.local.loose_ends import Attempt, ending_of
from wfq.model import decisions, values
from wfq.model.errors import Refused
from wfq.model.kinds.human import Decision, Human
from wfq.model.runs import AttemptId
from wfq.model.times import format_instant
from wfq.model.typed_names import meant_by, several_wait, some_of
from wfq.model.values import Json


class Approval(TypedDict):
    """A human step that waits."""

    run_id: str  # of the run that the host started
    step: str  # in a child, after the workflow steps that lead there: ship/review
    workflow: str  # the one that has the step
    prompt: str
    input: Json
    input_digest: str
    output_schema: Json
    since: str
    expires_at: str | None


def approvals_of(family: Family, now: int) -> list[Approval]:
    asked = family.at_stage("asked")
    return [approval_of(family, each) for each in asked if (each.expires_at or now + 1) > now]


def approval_of(family: Family, attempt: Attempt) -> Approval:
    step, value = family.step_of(attempt), json.loads(attempt.input)
    return Approval(
        run_id=family.root,
        step=_name(family, attempt),
        workflow=family.plan_of(attempt.run).name,
        prompt=cast(Human, step.work).prompt,
        input=value,
        input_digest=values.digest(value),
        output_schema=step.output_schema,
        since=format_instant(attempt.since),
        expires_at=format_instant(attempt.expires_at) if attempt.expires_at else None,
    )


def decide(family: Family, step: str, answer: decisions.Answer, now: int) -> Decision:
    """Raises Refused if the step does not wait, or the answer does not fit."""
    # An answer after max_wait is late, though no process was there to see.
    moves.catch_up(family, now)
    attempt = family.attempts.get(str(AttemptId(family.root, step, 1)))
    if attempt is None or attempt.stage != "asked":
        asked = {_name(family, each): each for each in family.at_stage("asked")}
        if len(meant := meant_by(step, asked)) > 1:
            raise several_wait(step, family.root, meant)
        if not meant:
            raise _why_not(family, step, list(asked))
        step, attempt = meant[0], asked[meant[0]]
    try:
        outcome = decisions.decide(family.step_of(attempt), json.loads(attempt.input), answer, now)
    except Refused as refusal:  # Its mend is for the command line.
        raise Refused(refusal.reason, str(refusal).partition(" Give one that does")[0]) from None
    moves.take(family, ending_of(attempt.id, outcome, attempt.since, now), now)
    assert outcome.decision
    family.decisions[step] = outcome.decision
    return outcome.decision


def _name(family: Family, attempt: Attempt) -> str:
    return "/".join(family.path_of(attempt.run, attempt.instance))


def _why_not(family: Family, step: str, waiting: list[str]) -> Refused:
    step = next(reversed(meant_by(step, family.decisions)), step)
    subject = f"Step {step} of run {family.root}"
    if first := family.decisions.get(step):
        verb = "approved" if first["approved"] else "declined"
        stands = "That decision stands, and this one was not recorded."
        message = f"{subject} was already {verb} by {first['by']} at {first['at']}. {stands}"
        return Refused("already-decided", message)
    if line := family.line:
        ending = f"{line['status']}: {line['error']}" if line["error"] else line["status"]
        return Refused("not-waiting", f"{subject} cannot be decided: the run has ended, {ending}.")
    others = f"The run waits at {some_of(waiting)}." if waiting else "Nor does any other just now."
    return Refused("not-waiting", f"{subject} does not wait for a decision. {others}")
