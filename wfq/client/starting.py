"""Starting a run: check the input against the plan that will run, then ask for admission."""

import difflib
import time
import uuid
from dataclasses import dataclass

from wfq.ledger import admission, deployments
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model import values
from wfq.model.bundle import Bundle
from wfq.model.errors import Refused
from wfq.model.plan import Plan
from wfq.model.runs import Origin
from wfq.model.times import format_instant, parse_instant
from wfq.model.values import Json

MAX_KEY_LENGTH = 512


@dataclass(frozen=True)
class Request:
    input: object
    key: str | None = None
    trigger: str = "manual"
    despite_pause: bool = False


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
        """Start the deployed version."""
        guess = self._deployed.get(workflow)
        while True:
            bundle = guess or self._look_up(workflow)
            try:
                started = self._admit(self._bundles.manifest(bundle).plan, bundle, request, False)
            except Refused as refusal:
                if not guess or refusal.reason != "input":
                    raise
            else:
                if started:
                    return started
            guess = None

    def start_pinned(self, bundle: Bundle, request: Request) -> Started:
        """Start this version, whatever is deployed."""
        self._bundles.put(bundle)
        started = self._admit(bundle.plan, bundle.hash, request, True)
        assert started
        return started

    def _look_up(self, workflow: str) -> str:
        self._store.check_format()
        if not isinstance(workflow, str) or not workflow.isprintable():
            raise Refused("invalid", f"{workflow!r} is not a workflow's name.")
        if bundle := deployments.deployed_bundle(self._store, workflow):
            self._deployed[workflow] = bundle
            return bundle
        near = difflib.get_close_matches(workflow, deployments.deployed(self._store), n=1)
        mend = "Publish it with `wfq deploy`. `wfq up` does so for each valid file of its home."
        raise Refused(
            "invalid",
            f"No workflow named {workflow!r} is deployed on the fleet at {self._store.address}. "
            + (f"Did you mean {near[0]}?" if near else mend),
        )

    def _admit(self, plan: Plan, bundle: str, request: Request, pinned: bool) -> Started | None:
        """None if that bundle is no longer the deployed one."""
        value = checked_input(plan, request.input)
        now = time.time_ns() // 1_000_000
        key = checked_key(request.key) or f"manual:{format_instant(now)}:{uuid.uuid4()}"
        origin = Origin(plan.name, bundle, key, request.trigger, _scheduled_for(request, now))
        answer = admission.admit(
            self._store,
            origin,
            value,
            despite_pause=request.despite_pause,
            pinned=plan if pinned else None,
        )
        if answer.verdict == "paused":
            raise Refused(
                "paused",
                f"{plan.name} is paused. Deploy it without its `enabled: false`.",
            )
        if answer.verdict == "busy":
            limit = "queue_size" + (" in [ceilings] of wfq.toml" if plan.queue_size is None else "")
            raise Refused(
                "busy",
                f"{plan.name} has no free slot and no place in its queue. Try again later with the "
                f"same key, or raise max_concurrent_runs or {limit}.",
            )
        if answer.verdict == "stale":
            return None
        return Started(answer.run_id, key, answer.verdict == "duplicate")


def checked_input(plan: Plan, given: object) -> Json:
    """The input as the run will have it. Raises Refused."""
    try:
        value = values.as_json(given)
    except values.NotJson as error:
        place = ".".join(filter(None, ("input", error.place)))
        raise Refused("input", f"{place} cannot be sent to {plan.name}: {error}.") from None
    if misfit := plan.input.misfit(value, "input"):
        raise Refused(
            "input",
            f"The input does not fit the schema of {plan.name}: {misfit.detail.rstrip('.')}.",
        )
    return value


def checked_key(key: object) -> str | None:
    if key is None or (
        isinstance(key, str) and 0 < len(key) <= MAX_KEY_LENGTH and key.isprintable()
    ):
        return key
    raise Refused(
        "invalid", f"An occurrence key is a string of 1 to {MAX_KEY_LENGTH} printable characters."
    )


def _scheduled_for(request: Request, now: int) -> int:
    """A run that stands in for a time trigger is for the time in its key, and any other for now."""
    try:
        return parse_instant((request.key or "").removeprefix(f"{request.trigger}:"))
    except ValueError:
        return now
