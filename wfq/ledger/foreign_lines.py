"""A ledger line from a file, made fit for whatever reads the fleet's. Other tools write them too.

One of wfq's own comes through unchanged.
"""

import re
from collections.abc import Mapping
from typing import Any, cast, get_type_hints

import msgspec

from wfq.model.effects import LedgerLine, StepLine
from wfq.model.times import parse_instant
from wfq.model.typed_names import parsed

_OF_A_STEP = get_type_hints(StepLine)
_OF_A_RUN = {
    name: kind
    for name, kind in get_type_hints(LedgerLine).items()
    if name in ("error", "undo", "parent_run_id", "parent_step", "score")
}


def tidied(line: LedgerLine) -> LedgerLine:
    """Without the members that are not of their type."""
    steps = {_name(key): _step(step) for key, step in line.get("steps", {}).items()}
    members = _fitting(line, _OF_A_RUN)
    return cast(LedgerLine, members | {"error": members.get("error"), "steps": steps})


def _name(key: str) -> str:
    return key if parsed(key) else re.sub("[.@]", "_", key)


def _step(given: object) -> dict[str, Any]:
    step: dict[str, Any] = dict(given) if isinstance(given, dict) else {"status": given}
    if not _fits(step, StepLine):
        step = {"status": "unknown", "attempts": 0} | _fitting(step, _OF_A_STEP)
    try:
        if "started_at" in step:
            parse_instant(step["started_at"])
    except ValueError:
        del step["started_at"]
    return step


def _fitting(members: Mapping[str, object], kinds: Mapping[str, Any]) -> dict[str, Any]:
    return {n: each for n, each in members.items() if n not in kinds or _fits(each, kinds[n])}


def _fits(value: object, kind: Any) -> bool:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return False
    return True
