"""Instances as people type them. What a name leaves out, an iteration or an item, may be any."""

import re
from collections.abc import Iterable, Sequence

from wfq.model.errors import Refused
from wfq.model.instances import Instance

_NAME = re.compile(r"[\w-]+(@[1-9][0-9]{0,8})?(\.(0|[1-9][0-9]{0,8}))?(\.undo)?", re.ASCII)
_MOST_NAMED = 10


def parsed(typed: str) -> Instance | None:
    return Instance.parse(typed) if _NAME.fullmatch(typed) else None


def covers(typed: str, instance: str) -> bool:
    if (given := parsed(typed)) is None:
        return False
    own = Instance.parse(instance)
    return (
        given.step == own.step
        and given.iteration in (None, own.iteration)
        and given.item in (None, own.item)
        and given.undo in (False, own.undo)
    )


def meant_by(typed: str, paths: Iterable[str]) -> list[str]:
    """A path leads through workflow steps into child runs, as `bill.2/review` does."""
    given = typed.split("/")
    return [
        path
        for path in paths
        if path.count("/") + 1 == len(given) and all(map(covers, given, path.split("/")))
    ]


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + more


def several_wait(typed: str, run: str, paths: Sequence[str]) -> Refused:
    cause = f"Step {typed} of run {run} waits for {len(paths):,} decisions: {some_of(paths)}."
    return Refused("ambiguous", f"{cause} Name one of them.")
