"""The parts of calling an action that plain and async processes share."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from wfq.model.values import Json, NotJson, encode
from wfq.steps.context import Context
from wfq.steps.host.failures import failed_call, failed_load
from wfq.steps.host.folders import import_action
from wfq.steps.messages import Reply, Request

Execute = Callable[[Json, Context], object]


class _OutputNotJson(NotJson):
    """Told apart from a NotJson that the action's own code lets out."""


def load(request: Request) -> Execute | Reply:
    """The action's `execute`, or the reply that says why there is none."""
    try:
        execute = _execute_in(request.root, request.folder)
    except BaseException as error:
        if Path(request.root, request.folder, "action.py").is_file():
            return failed_load(request, error)
        cause = f"is missing on worker {request.worker}"
    else:
        if execute is not None:
            return execute
        cause = "defines no function execute(input, ctx)"
    return Reply("raised", request.number, error=f"{request.folder}/action.py {cause}")


def context_of(request: Request) -> Context:
    return Context(
        run_id=request.run_id,
        workflow=request.workflow,
        step=request.step,
        index=request.item,
        iteration=request.iteration,
        attempt=request.attempt,
        worker=request.worker,
        occurrence_key=request.occurrence_key,
        idempotency_key=request.idempotency_key,
        workdir=request.workdir,
        secrets=request.secrets,
        capabilities=_capabilities(request) if request.requires else None,
    )


def _capabilities(request: Request) -> dict[str, object]:
    from wfq.steps.capabilities.calling import call_through, over_socket
    from wfq.steps.capabilities.offered import offer

    return offer(request.requires, partial(call_through, partial(over_socket, request.socket)))


def returned(request: Request, output: object) -> Reply:
    """Raises for an output that is not JSON, so that hooks see the step fail."""
    try:
        return Reply("returned", request.number, encode(output))
    except NotJson as error:
        raise _OutputNotJson(str(error), error.place) from None


def raised(request: Request, error: BaseException) -> Reply:
    if isinstance(error, _OutputNotJson):
        return Reply("not_json", request.number, error=str(error), detail=error.place)
    return failed_call(request, error)


@cache
def _execute_in(root: str, folder: str) -> Execute | None:
    execute: Execute | None = getattr(import_action(Path(root, folder)), "execute", None)
    return execute if callable(execute) else None
