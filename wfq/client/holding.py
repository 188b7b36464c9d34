"""Holding and releasing workflows, and what is held, paced, delayed or paused in a fleet."""

from dataclasses import dataclass

from wfq.definition.phrases import suggest
from wfq.ledger import deployments, holds, versions, windows
from wfq.ledger.holds import Standing
from wfq.ledger.store import Store
from wfq.model.errors import Refused
from wfq.model.holds import Hold, checked_reason
from wfq.model.times import format_instant, format_rate
from wfq.model.windows import outlook


@dataclass(frozen=True)
class Queue:
    """A workflow's queue. `rate` is the pace of a release that is under way."""

    workflow: str
    holds: list[Hold]
    waiting: int
    delayed: int
    rate: str | None


@dataclass(frozen=True)
class WindowState:
    """A maintenance window's present or next opening. Both times are None once it is over."""

    name: str
    workflows: list[str]
    reason: str | None
    open: bool
    opens_at: str | None
    closes_at: str | None


@dataclass(frozen=True)
class Overview:
    fleet: Hold | None
    workflows: list[Queue]  # those with a hold or a pace of their own, or runs held or delayed
    windows: list[WindowState]


def hold(store: Store, workflow: str | None, reason: str, by: str) -> bool:
    """None stands for the whole fleet. Gives whether it was held already. Raises Refused."""
    require_known(store, workflow)
    if workflow and versions.successors(store, [workflow]):
        raise Refused("invalid", f"{workflow} has been renamed. Hold it by its new name.")
    try:
        return holds.hold(store, workflow, checked_reason(reason), by)
    except ValueError as error:
        raise Refused("invalid", str(error)) from None


def release(store: Store, workflow: str | None, gap: float | None) -> bool:
    """Gives whether it was held. If not, the pace of what still waits is set anew."""
    require_known(store, workflow)
    return holds.release(store, workflow, gap)


def set_paused(store: Store, workflow: str | None, paused: bool) -> int:
    """Unlike `wfq pause`, this edits no file, so a deployment brings `enabled: false` back.

    Gives how many fires the pause of the whole fleet has counted.
    """
    require_known(store, workflow)
    fires = deployments.set_paused(store, workflow, paused)
    if workflow and not paused and deployments.deployed_bundle(store, workflow):
        deployments.enable(store, workflow)
    return 0 if workflow else fires


def require_known(store: Store, workflow: str | None) -> None:
    if workflow is None or (workflow.isprintable() and holds.is_known(store, workflow)):
        return
    mend = suggest(
        workflow, deployments.deployed(store), "`wfq status --json` lists those that it has."
    )
    raise Refused("invalid", f"The fleet has no workflow named {workflow!r}. {mend}")


def queue_of(store: Store, workflow: str) -> Queue:
    return _queue(workflow, holds.standings(store, [workflow])[workflow])


def overview(store: Store) -> Overview:
    standings = holds.standings(store, deployments.known_workflows(store))
    return Overview(
        holds.on_fleet(store),
        [_queue(name, each) for name, each in standings.items() if _is_notable(each)],
        window_states(store),
    )


def window_states(store: Store) -> list[WindowState]:
    now, states = store.now(), []
    for name, window in windows.deployed(store).items():
        span = next(iter(outlook(window, now).spans), None)
        opens, closes = map(format_instant, span) if span else (None, None)
        is_open = span is not None and span[0] <= now
        states.append(
            WindowState(name, list(window.workflows), window.reason or None, is_open, opens, closes)
        )
    return states


def _is_notable(standing: Standing) -> bool:
    own = any(each.kind == "workflow" for each in standing.holds)
    return bool(own or standing.gap or standing.delayed or (standing.holds and standing.in_line))


def _queue(workflow: str, standing: Standing) -> Queue:
    rate = format_rate(standing.gap) if standing.gap else None
    return Queue(workflow, list(standing.holds), standing.in_line, standing.delayed, rate)
