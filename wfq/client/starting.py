"""Starting a run: check the input against the plan that will run, then ask for admission."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from wfq.definition.phrases import suggest
from wfq.ledger import admission, deployments, troubles
from wfq.ledger.admission import Admission, Call
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.bundle import Bundle
from wfq.model.config import Ceilings
from wfq.model.errors import Refused
from wfq.model.plan import Plan
from wfq.model.request_ids import new_run_id
from wfq.model.requests import ALL_PAUSED, caller_input, checked_start, origin_of
from wfq.model.slot_keys import key_of
from wfq.model.times import local_now

HOW_TO_DEPLOY = "Publish it with `wfq deploy`. `wfq up` does so for each valid file of its home."


@dataclass(frozen=True)
class Request:
    input: object
    key: str | None = None
    trigger: str = "manual"
    despite_pause: bool = False
    start_at: int | None = None  # when it joins the queue, by Redis's clock; a past time is now


@dataclass(frozen=True)
class Started:
    run_id: str
    occurrence_key: str
    duplicate: bool


class Starter:
    def __init__(self, store: Store, bundles: Bundles) -> None:
        self._store = store
        self._bundles = bundles
        self._deployed: dict[str, str] = {}  # a guess, which admission checks

    def deployed_plan(self, workflow: str) -> Plan:
        return self._bundles.manifest(self._look_up(workflow)).plan

    def start(self, workflow: str, request: Request) -> Started:
        """Start the deployed version. Raises Refused."""
        return _or_raise(self.start_many(workflow, [request])[0])

    def start_many(self, workflow: str, requests: Iterable[Request]) -> list[Started | Refused]:
        """An answer for each request, in order. After FleetUnavailable, some may have started."""
        waiting = dict(enumerate(requests))
        answers: dict[int, Started | Refused] = {}
        guess = self._deployed.get(workflow) if isinstance(workflow, str) else None
        while waiting:
            try:
                bundle = guess or self._look_up(workflow)
            except Refused as refusal:
                answers |= dict.fromkeys(waiting, refusal)
                break
            plan = self._bundles.manifest(bundle).plan
            given = self._admit(plan, bundle, list(waiting.values()), False)
            for index, answer in zip(list(waiting), given, strict=True):
                doubtful = guess and isinstance(answer, Refused) and answer.reason == "input"
                if answer and not doubtful:
                    answers[index] = answer
                    del waiting[index]
            guess = None
        return [answers[index] for index in range(len(answers))]

    def start_pinned(self, bundle: Bundle, request: Request) -> Started:
        """Start this version, whatever is deployed. Raises Refused."""
        self._bundles.put(bundle)
        [answer] = self._admit(bundle.plan, bundle.hash, [request], True)
        assert answer
        return _or_raise(answer)

    def _look_up(self, workflow: str) -> str:
        self._store.check_format()
        if not isinstance(workflow, str) or not workflow.isprintable():
            raise Refused("invalid", f"{workflow!r} is not a workflow's name.")
        if bundle := deployments.deployed_bundle(self._store, workflow):
            self._deployed[workflow] = bundle
            return bundle
        cause = f"No workflow named {workflow!r} is deployed on the fleet at {self._store.address}."
        mend = suggest(workflow, deployments.deployed(self._store), HOW_TO_DEPLOY)
        raise Refused("invalid", f"{cause} {mend}")

    def _admit(
        self, plan: Plan, bundle: str, requests: Sequence[Request], pinned: bool
    ) -> list[Started | Refused | None]:
        """None where that bundle is no longer the deployed one."""
        checked = [_call(plan, bundle, request) for request in requests]
        calls = (call for call in checked if isinstance(call, Call))
        verdicts = admission.admit_calls(self._store, calls, plan if pinned else None)
        return [
            self._answer(plan, call, next(verdicts)) if isinstance(call, Call) else call
            for call in checked
        ]

    def _answer(self, plan: Plan, call: Call, answer: Admission) -> Started | Refused | None:
        key = call.origin.occurrence_key
        match answer.verdict:
            case "stale":
                return None
            case "accepted" | "duplicate":
                return Started(answer.run_id, key, answer.verdict == "duplicate")
            case "conflict":
                return Refused(
                    "conflict",
                    f"The key {key} has already started run {answer.run_id} of {plan.name}, with "
                    "a different input. Send that input again, or use another key.",
                    answer.run_id,
                )
        return refusal_of(answer.verdict, plan, self._store)


def _call(plan: Plan, bundle: str, request: Request) -> Call | Refused:
    run_id, now = new_run_id(), local_now()
    try:
        start_at = checked_start(request.start_at)
        origin = origin_of(plan.name, bundle, request.key, request.trigger, now)
        given, value = caller_input(plan, request.input, origin)
    except Refused as refusal:
        return refusal
    if start_at and start_at > now == origin.scheduled_for:
        origin = replace(origin, scheduled_for=start_at)
    return Call(run_id, origin, value, given, request.despite_pause, start_at, key_of(plan, value))


def _or_raise(answer: Started | Refused) -> Started:
    if isinstance(answer, Refused):
        raise answer
    return answer


def over_budget(plan: Plan) -> Refused:
    return Refused(
        "budget",
        f"{plan.name} has spent its budget_usd_month, so it starts no run until the month ends in "
        "UTC. `wfq spend` shows the sums. To go on, raise the budget and deploy.",
    )


def refusal_of(verdict: str, plan: Plan, store: Store) -> Refused:
    """What admission's refusal means, and the mend."""
    if verdict == "paused":
        return Refused("paused", f"{plan.name} is paused. `wfq resume {plan.name}` lifts that.")
    if verdict == "all_paused":
        return Refused("paused", ALL_PAUSED)
    if verdict == "budget":
        return over_budget(plan)
    if verdict == "full":
        return troubles.full(store.address)
    if verdict == "too_far":
        return Refused(
            "invalid",
            "The start is further off than delay_days in [ceilings] of wfq.toml allows, which is "
            f"{Ceilings.delay_days} unless it is set. Give an earlier time, or raise that.",
        )
    if kind := {"crowded": "delayed", "held_full": "held"}.get(verdict):
        return Refused(
            "busy",
            f"{plan.name} has as many {kind} runs as {kind}_runs in [ceilings] of wfq.toml "
            "allows. Try again later with the same key, or raise that.",
        )
    if plan.concurrency_key is not None:
        return Refused(
            "busy",
            f"{plan.name} has no free slot and no place in its queue for this concurrency_key. Try "
            "again later with the same occurrence key, or raise max_concurrent_runs or queue_size. "
            "Over all keys, the bounds are keyed_runs and queue_size in [ceilings] of wfq.toml.",
        )
    limit = "queue_size" + (" in [ceilings] of wfq.toml" if plan.queue_size is None else "")
    return Refused(
        "busy",
        f"{plan.name} has no free slot and no place in its queue. Try again later with the "
        f"same key, or raise max_concurrent_runs or {limit}.",
    )
