"""Typed YAML workflows, run on a fleet of Celery workers over Redis.

The names here are wfq's whole Python interface. Everything in its subpackages is private.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would slow the start of every action's process.
if TYPE_CHECKING:
    from wfq.client.artifacts import Files
    from wfq.client.async_client import AsyncClient, AsyncRun
    from wfq.client.client import Client, Run
    from wfq.ledger.file_store import FileStore
    from wfq.ledger.local_stores import MemoryStore, ParkingStore, Store
    from wfq.local.clients import Glance, ModelReply, ModelRequest, Question, ToolCall
    from wfq.local.host_functions import Action
    from wfq.local.local_run import LocalRun
    from wfq.local.runner import Runner
    from wfq.model.config import Authority
    from wfq.model.effects import Alert
    from wfq.model.errors import (
        AccessDenied,
        FleetUnavailable,
        Refused,
        RunFailed,
        UnknownRun,
        WfqError,
    )
    from wfq.steps.action_errors import ActionError, CapabilityError, RetryAfter
    from wfq.steps.context import Context
    from wfq.steps.hooks import around_step

__all__ = [
    "AccessDenied",
    "Action",
    "ActionError",
    "Alert",
    "AsyncClient",
    "AsyncRun",
    "Authority",
    "CapabilityError",
    "Client",
    "Context",
    "FileStore",
    "Files",
    "FleetUnavailable",
    "Glance",
    "LocalRun",
    "MemoryStore",
    "ModelReply",
    "ModelRequest",
    "ParkingStore",
    "Question",
    "Refused",
    "RetryAfter",
    "Run",
    "RunFailed",
    "Runner",
    "Store",
    "ToolCall",
    "UnknownRun",
    "WfqError",
    "around_step",
]

_MODULES = {
    "Files": "client.artifacts",
    "AsyncClient": "client.async_client",
    "AsyncRun": "client.async_client",
    "Client": "client.client",
    "Run": "client.client",
    "FileStore": "ledger.file_store",
    "MemoryStore": "ledger.local_stores",
    "Store": "ledger.local_stores",
    "ParkingStore": "ledger.local_stores",
    "Action": "local.host_functions",
    "LocalRun": "local.local_run",
    "Runner": "local.runner",
    "Authority": "model.config",
    "Alert": "model.effects",
    "ActionError": "steps.action_errors",
    "CapabilityError": "steps.action_errors",
    "RetryAfter": "steps.action_errors",
    "Context": "steps.context",
    "around_step": "steps.hooks",
    **dict.fromkeys(
        ("Glance", "ModelReply", "ModelRequest", "Question", "ToolCall"), "local.clients"
    ),
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'wfq' has no attribute {name!r}")
    return getattr(import_module(f"wfq.{_MODULES.get(name, 'model.errors')}"), name)


def __dir__() -> list[str]:
    return __all__
