"""Action steps: `execute(input, ctx)` in a package, run outside the worker's own process."""

import ast
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from wfq.model.kinds.action import Action
from wfq.model.outcome import Outcome
from wfq.steps.async_actions import AsyncActions
from wfq.steps.bun_actions import run_in_bun
from wfq.steps.children import Children
from wfq.steps.job import Cancel, Job
from wfq.steps.memory.step import remember
from wfq.steps.messages import Reply, Request
from wfq.steps.models.lanes import Lanes
from wfq.steps.outputs import not_json
from wfq.steps.owner import input_for
from wfq.steps.plain_actions import PlainActions
from wfq.steps.tail import Tail

_SERVED = frozenset({"llm", "kv", "shell"})  # the capabilities that call the worker


class ActionExecutor:
    def __init__(self, children: Children, imports: Sequence[str], lanes: Lanes) -> None:
        self._children = children
        self._lanes = lanes
        self._plain = PlainActions(children, imports)
        self._async = AsyncActions(children, imports)
        self._is_async: dict[tuple[str, str], bool] = {}
        self._numbers = itertools.count(1)

    def start(self) -> None:
        self._plain.start()

    def close(self) -> None:
        self._plain.close()
        self._async.close()

    def run(self, job: Job, cancel: Cancel, secrets: Mapping[str, str], tail: Tail) -> Outcome:
        action = cast(Action, job.step.work)
        if action.runtime == "memory":
            return remember(action.name, job, cancel)
        if _SERVED.isdisjoint(action.requires):
            return self._attempt(job, cancel, self._request(job, secrets, ""), tail)
        from wfq.steps.capabilities.services import Services
        from wfq.steps.capabilities.switchboard import listening

        services = Services(job, action, self._lanes, self._children)
        with listening(services) as socket:
            outcome = self._attempt(job, cancel, self._request(job, secrets, socket), tail)
        return services.account(outcome, tail)

    def _attempt(self, job: Job, cancel: Cancel, request: Request, tail: Tail) -> Outcome:
        if cast(Action, job.step.work).runtime == "bun":
            result = run_in_bun(self._children, job, cancel, request, tail)
        else:
            result = self._run_in_python(job, cancel, request, tail)
        if isinstance(result, Outcome):
            return result
        if result.kind == "returned":
            return Outcome("succeeded", result.data)
        if result.kind == "not_json":
            return not_json(job, result.error, result.detail, tail)
        tail.note(result.detail)
        if result.kind == "deferred":
            return Outcome("deferred", error=result.error, wait_ms=result.wait_ms)
        if result.kind == "dropped":
            return Outcome("dropped", error=result.error)
        return Outcome("failed", error=result.error, permanent=result.permanent)

    def _run_in_python(
        self, job: Job, cancel: Cancel, request: Request, tail: Tail
    ) -> Reply | Outcome:
        package = (request.root, request.folder)
        if (is_async := self._is_async.get(package)) is None:
            is_async = self._is_async.setdefault(package, _reads_as_async(Path(*package)))
        result = (self._async if is_async else self._plain).run(job, cancel, request, tail)
        if not isinstance(result, Outcome) and result.kind == "is_async":
            self._is_async[package] = True
            result = self._async.run(job, cancel, request, tail)
        return result

    def _request(self, job: Job, secrets: Mapping[str, str], socket: str) -> Request:
        action = cast(Action, job.step.work)
        return Request(
            number=next(self._numbers),
            name=action.name,
            root=str(job.root.absolute()),
            folder=action.folder,
            input=input_for(job, action),
            run_id=job.run_id,
            workflow=job.workflow,
            step=job.step.id,
            attempt=job.attempt,
            worker=job.worker,
            occurrence_key=job.occurrence_key,
            idempotency_key=job.idempotency_key,
            workdir=str(job.workdir),
            secrets=dict(secrets),
            errors=action.declared_errors(job.step.safe),
            requires=action.requires,
            socket=socket,
            item=job.index,
            iteration=job.iteration,
        )


def _reads_as_async(folder: Path) -> bool:
    """Whether the source says `async def execute`. A plain process corrects a wrong no."""
    try:
        module = ast.parse((folder / "action.py").read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return False  # The process that loads it says what is wrong.
    return any(
        isinstance(node, ast.AsyncFunctionDef) and node.name == "execute" for node in module.body
    )
