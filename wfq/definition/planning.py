"""From a valid definition to the plan that runs."""

from wfq.definition import trigger_plans
from wfq.definition.draft import Draft
from wfq.definition.format import steps as written
from wfq.definition.format.fields import HARMLESS
from wfq.definition.kinds import action, agent, asking, command, human, wait, workflow
from wfq.definition.rules.effects import left_to_people, needing_approval, relied_on
from wfq.model.affinity import placed_together
from wfq.model.bundle import content_hash
from wfq.model.config import GATED_EFFECTS, Config
from wfq.model.instances import UNDO
from wfq.model.plan import MAX_PARALLEL, Exit, FanOut, Plan, Step, Work


def compile_plan(draft: Draft, config: Config) -> Plan:
    """The draft has no errors. It may hold steps that only a stub can stand in for."""
    top = draft.top
    humans = draft.graph.group(name for name, _ in draft.steps_of(written.HumanStep))
    steps = {name: _step(draft, name, config, humans) for name in draft.steps}
    return Plan(
        name=top.name,
        steps=placed_together(steps, config.periods.max_wait),
        definition_path=draft.file,
        definition_hash=content_hash(draft.source),
        runs_on=top.runs_on,
        data_class=top.data_class,
        keep_for_retry_ms=top.keep_for_retry,
        enabled=top.enabled,
        alert=top.alert,
        concurrency=top.concurrency,
        deadline_ms=top.deadline_ms,
        max_concurrent_runs=top.max_concurrent_runs,
        concurrency_key=top.concurrency_key,
        queue_size=top.queue_size,
        budget_usd_month=top.budget_usd_month,
        secrets=tuple(top.secrets),
        input_schema=top.input,
        output_schema=top.output,
        has_result=top.has_result,
        result=top.result,
        triggers=trigger_plans.time_triggers(draft),
        disabled_triggers=trigger_plans.disabled_time_triggers(draft),
        manual=trigger_plans.manual(draft),
        events=trigger_plans.events(draft),
        links=trigger_plans.links(draft),
        queues=trigger_plans.queues(draft),
    )


def _step(draft: Draft, name: str, config: Config, humans: int) -> Step:
    step, defaults = action.with_retry_pacing(draft, draft.steps[name]), draft.top.defaults
    delay = defaults.retry_delay_ms if step.retry_delay_ms is None else step.retry_delay_ms
    own_needs = step.worker_needs or draft.steps[name.removesuffix(UNDO)].worker_needs
    worker_needs = tuple(dict.fromkeys((*own_needs, *asking.lane_needs(draft, step))))
    usual_wait = config.periods.max_wait if worker_needs or name.endswith(UNDO) else None
    effects = draft.effects_of(step)
    gated = tuple(effect for effect in GATED_EFFECTS if effect in effects)
    mapping, input_schema = command.input_of(draft, name)
    if isinstance(step, written.WaitStep):
        mapping, input_schema = wait.input_of(step)
    approvers = _approvers(draft, name, humans)
    stands_alone = step.authority and not approvers
    return Step(
        id=name,
        work=_work(draft, step),
        needs=tuple(step.step_needs),
        worker_needs=worker_needs,
        mapping=mapping,
        when=step.when.condition if step.when else None,
        input_schema=input_schema,
        output_schema=draft.contracts[name].output,
        safe=_is_safe_to_repeat(draft, step),
        authorities=tuple(relied_on(draft, step)),
        timeout_ms=step.timeout_ms or defaults.timeout_ms,
        max_wait_ms=step.max_wait or defaults.max_wait or usual_wait,
        retries=draft.retries_of(step),
        retry_delay_ms=delay,
        retry_backoff=step.retry_backoff,
        retry_delay_max_ms=step.retry_delay_max_ms,
        retry_on_timeout=step.retry_on_timeout,
        on_error="stop" if name.endswith(UNDO) else step.on_error or defaults.on_error,
        gated_effects=gated,
        granted_effects=tuple(needing_approval(draft, step)) if stands_alone else (),
        approvers=approvers,
        join=step.join,
        for_each=_fan_out(step),
        exit=_exit(step),
        limits=tuple(step.limit),
        same_worker_as=step.same_worker_as,
        writes="write" in effects,
    )


def _exit(step: written.Step) -> Exit | None:
    if step.exit is None:
        return None
    return Exit(step.exit.when.condition, step.exit.rework, step.exit.max_iterations)


def _fan_out(step: written.Step) -> FanOut | None:
    if step.for_each is None:
        return None
    usual = MAX_PARALLEL if step.kind in ("human", "wait") else FanOut.max_parallel
    return FanOut(step.for_each, step.max_parallel or usual, step.stagger)


def _work(draft: Draft, step: written.Step) -> Work:
    match step:
        case written.ActionStep():
            return action.work(draft, step)
        case written.ModelStep() | written.JudgmentStep():
            return asking.work(draft, step)
        case written.AgentStep():
            return agent.work(draft, step)
        case written.HumanStep():
            return human.work(draft, step)
        case written.WorkflowStep():
            return workflow.work(draft, step)
        case written.WaitStep():
            return wait.work(step)
    assert isinstance(step, written.CommandStep)
    return command.work(draft, step)


def _approvers(draft: Draft, name: str, humans: int) -> tuple[str, ...]:
    if not left_to_people(draft, draft.steps[name]):
        return ()
    return tuple(draft.graph.members(draft.graph.before(name) & humans))


def _is_safe_to_repeat(draft: Draft, step: written.Step) -> bool:
    if isinstance(step, written.WaitStep):
        return True
    effects = draft.effects_of(step)
    if isinstance(step, written.PromptedStep | written.JudgmentStep):
        writes = isinstance(step, written.AgentStep) and step.sandbox != "read-only"
        effects = effects | {"write" if writes else "none"}
    harmless = bool(effects) and effects <= HARMLESS
    return harmless or draft.is_idempotent(step) or draft.retries_of(step) > 0
