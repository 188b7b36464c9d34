"""A family as the record that a host's store keeps. Only `state` holds values."""

import json
import uuid
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from wfq.local.family import Family
from wfq.local.family_text import FamilyText
from wfq.local.loose_ends import Attempt, Notice
from wfq.model.bundle import Manifest
from wfq.model.errors import WfqError
from wfq.model.runs import Carried, Origin, Progress, RunState
from wfq.model.stored_runs import step_state

FORMAT = 2


def record_of(family: Family, text: FamilyText) -> dict[str, Any]:
    state = "".join([f'{{"format":{FORMAT},"family":', *text.pieces(family), "}"])
    return {
        "run_id": family.root,
        "revision": uuid.uuid4().hex,
        "live": family.kept_until is None,
        "wake_at": family.wake_at,
        "state": state,
    }


def family_of(record: Mapping[str, Any]) -> Family:
    """Raises WfqError."""
    subject = f"The stored run {record['run_id']}"
    try:
        state = json.loads(record["state"])
        if state["format"] > FORMAT:
            raise WfqError(
                f"{subject} has format {state['format']}, and this wfq reads up to {FORMAT}. "
                "Upgrade wfq."
            )
        stored = state["family"]
        parts = {
            "manifests": {n: _manifest(json.dumps(m)) for n, m in stored["manifests"].items()},
            "runs": {name: _run(each) for name, each in stored["runs"].items()},
            "attempts": {name: Attempt(**each) for name, each in stored["attempts"].items()},
            "notices": [Notice(**each) for each in stored["notices"]],
        }
        return Family(**stored | parts)
    except (ValueError, KeyError, TypeError, AttributeError):  # Their messages may quote values.
        raise WfqError(
            f"{subject} is damaged. A store must give `state` back whole, as the text that it got."
        ) from None


@lru_cache(maxsize=128)  # Many runs have the same one, and its schemas are compiled once.
def _manifest(text: str) -> Manifest:
    return Manifest.decode(text.encode())


def _run(stored: dict[str, Any]) -> RunState:
    steps = {instance: step_state(state) for instance, state in stored["steps"].items()}
    origin, progress = Origin(**stored["origin"]), Progress(**stored["progress"])
    carried = {instance: Carried(**each) for instance, each in stored["carried"].items()}
    resumed = {instance: _run(each) for instance, each in stored["resumed"].items()}
    parts = (progress, steps, carried, resumed, stored.get("undone", {}))
    return RunState(stored["id"], origin, stored["input"], *parts)
