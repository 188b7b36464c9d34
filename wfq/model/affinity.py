"""Steps that share a worker. A *follower* names its *leader* in `same_worker_as`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from wfq.model.plan import Step


def leaders_of(steps: Mapping[str, Step], name: str) -> list[str]:
    """The step's leader, that one's, and so on."""
    leaders: list[str] = []
    while (leader := steps[name].same_worker_as) is not None:
        leaders.append(name := leader)
    return leaders


def groups_in(steps: Mapping[str, Step]) -> list[list[str]]:
    """The steps that share each worker, with the one that chooses it first."""
    followers = defaultdict(list)
    for name, step in steps.items():
        if step.same_worker_as is not None:
            followers[leaders_of(steps, name)[-1]].append(name)
    return [[first, *others] for first, others in followers.items()]


def placed_together(steps: dict[str, Step], usual_wait: int) -> dict[str, Step]:
    """Each step has the worker needs of its whole group, so the first runs where the others can."""
    placed = dict(steps)
    for group in groups_in(steps):
        needs = tuple(dict.fromkeys(need for name in group for need in steps[name].worker_needs))
        for step in map(steps.__getitem__, group):
            wait = step.max_wait_ms or (usual_wait if needs or step.same_worker_as else None)
            placed[step.id] = replace(step, worker_needs=needs, max_wait_ms=wait)
    return placed
