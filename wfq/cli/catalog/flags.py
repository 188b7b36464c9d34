"""How a command is described."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Flags = Mapping[str, Mapping[str, Any]]


class Command(NamedTuple):
    name: str
    summary: str
    handler: str  # module:function, under wfq.cli
    flags: Flags


def switch(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


def value(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **more}


DEFINITION: Flags = {"workflow": value("NAME|PATH", "a workflow's name, or its file")}
