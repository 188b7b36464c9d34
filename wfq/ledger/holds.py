"""Holding and releasing, and how each workflow's queue stands."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from wfq.ledger import windows
from wfq.ledger.store import Reply, Store, pages
from wfq.model.holds import Hold
from wfq.model.times import format_instant
from wfq.model.windows import Window

_PAGE = 500


@dataclass(frozen=True)
class Standing:
    holds: tuple[Hold, ...]
    in_line: int
    delayed: int
    gap: float | None  # the seconds between starts, while a release's pace lasts


def hold(store: Store, workflow: str | None, reason: str, by: str) -> bool:
    """None stands for the whole fleet. Gives whether it was held already."""
    return bool(store.run("set_hold", workflow or "", json.dumps({"reason": reason, "by": by}), ""))


def release(store: Store, workflow: str | None, gap: float | None = None) -> bool:
    """Gives whether it was held."""
    return bool(store.run("set_hold", workflow or "", "", round(gap * 1e6) if gap else ""))


def on_fleet(store: Store) -> Hold | None:
    record = store.call("HGET", store.key("meta"), "hold")
    return _hold([b"fleet", b"", record], {}) if record else None


def is_known(store: Store, workflow: str) -> bool:
    """Whether it is deployed, may have runs, or has a hold to lift."""
    reads = [
        ("SISMEMBER", store.key("workflows"), workflow),
        ("HEXISTS", store.key("workflow", workflow), "hold"),
        ("HEXISTS", store.key("workflow", workflow), "scopes"),
    ]
    return any(store.call_each(reads))


def standings(store: Store, workflows: Sequence[str]) -> dict[str, Standing]:
    found = [each for page in pages(workflows, _PAGE) for each in store.run("read_holds", *page)]
    rules = windows.deployed(store) if any(holds for holds, *_ in found) else {}
    return {
        name: Standing(tuple(_hold(h, rules) for h in holds), in_line, delayed, gap / 1e6 or None)
        for name, (holds, in_line, delayed, gap) in zip(workflows, found, strict=True)
    }


def _hold(reply: Reply, rules: dict[str, Window]) -> Hold:
    kind, name, record = reply[0].decode(), reply[1].decode() or None, reply[2]
    if kind == "pause":
        return Hold("pause")
    if kind == "window":
        reason = rules.get(name or "", Window()).reason
        return Hold("window", name, reason or None, until=format_instant(record))
    told = json.loads(record)
    return Hold(kind, name, told["reason"] or None, told["by"], format_instant(told["since"]))
