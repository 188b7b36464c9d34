"""What a preflight finds, and which of it a person may waive."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

Check = Literal[
    "validation",
    "fixtures",
    "git",
    "workers",
    "programs",
    "secrets",
    "lanes",
    "limits",
    "artifacts",
    "trust",
    "timezone",
    "edits",
]
Level = Literal["blocker", "waived", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    check: Check
    level: Level
    message: str  # the cause, then the mend
    workflows: tuple[str, ...] = ()
    workers: tuple[str, ...] = ()

    @property
    def waiver(self) -> str | None:
        """The one that lifts it, if it is a blocker."""
        if self.check == "validation" or self.level not in ("blocker", "waived"):
            return None
        return {"git": "allow_dirty", "edits": "force"}.get(self.check, "waive_blockers")

    def under(self, waivers: Mapping[str, str]) -> "Finding":
        return replace(self, level="waived") if self.waiver in waivers else self
