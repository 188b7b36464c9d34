"""What the steps do, on every side. Each peer's Python imports this, so it needs no package."""

import time
from pathlib import Path
from typing import Any

Value = dict[str, Any]

LEASE_SECONDS = 15  # wfq's default, which a peer is given wherever it has such a setting


def add_one(value: Value) -> Value:
    return {**value, "n": value["n"] + 1}


def total(values: list[Value]) -> Value:
    return {"n": sum(value["n"] for value in values)}


def hang_once(value: Value) -> Value:
    """The first attempt leaves a mark, and then waits to be killed."""
    mark = Path(value["mark"])
    if mark.exists():
        return add_one(value)
    mark.touch()
    while True:
        time.sleep(1)
