"""A step that calls an action."""

from dataclasses import dataclass
from typing import Literal, get_args

Capability = Literal["llm", "fetch", "shell", "readFile", "writeFile", "kv"]
CAPABILITIES: tuple[str, ...] = get_args(Capability)

Runtime = Literal["python", "bun", "memory"]  # The last has no code: the worker serves it.

_LANES_BY_TIER = {
    **dict.fromkeys(("low", "fast"), "openaiLow"),
    **dict.fromkeys(("medium", "standard"), "openaiMedium"),
    **dict.fromkeys(("high", "smart"), "sol"),
    "max": "astra",
}


@dataclass(frozen=True)
class NamedError:
    name: str
    retryable: bool
    description: str = ""
    outcome_unknown: bool = False  # the effect may have been had all the same


@dataclass(frozen=True)
class Action:
    name: str
    folder: str  # holds the code; relative to the bundle's root
    requires: tuple[str, ...] = ()  # its capabilities
    errors: tuple[NamedError, ...] = ()
    lane: str | None = None  # of every call to `llm`, whatever its tier
    runtime: Runtime = "python"
    built_in: bool = False  # its code came with wfq, and not from the home
    kind: Literal["action"] = "action"

    @property
    def programs(self) -> tuple[str, ...]:
        """What must be on a worker's PATH."""
        return ("bun",) if self.runtime == "bun" else ()

    def declared_errors(self, safe: bool) -> dict[str, tuple[bool, str, bool]]:
        """Whether each is retryable, its description, and whether a person must look into it."""
        return {
            each.name: (each.retryable, each.description, each.outcome_unknown and not safe)
            for each in self.errors
        }

    def lane_for(self, tier: str | None = None) -> str:
        return self.lane or _LANES_BY_TIER[tier or "low"]


def is_of_memory(work: object) -> bool:
    return isinstance(work, Action) and work.runtime == "memory"
