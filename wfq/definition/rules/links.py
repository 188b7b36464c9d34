"""Links between workflows: `after` triggers and `workflow` steps."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from wfq.definition.draft import Draft
from wfq.definition.format.steps import WorkflowStep
from wfq.definition.format.triggers import AfterTrigger
from wfq.definition.home import Home
from wfq.definition.issues import Place
from wfq.definition.phrases import as_typed
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable

_VERBS = {"triggers": "runs after", "steps": "calls"}


def linked_workflows_exist(draft: Draft) -> None:
    for place, other in _links(draft):
        if other == draft.top.name:
            cause = f"{other} {_VERBS[str(place[0])]} itself, which would never end."
            draft.findings.error(place, "self-reference", cause, "Name another workflow.")
        elif not draft.home.has(other):
            mend = "Write the whole name, with its folders."
            mend = draft.findings.suggest(other, draft.home.names(), mend)
            cause = f"There is no workflow {other} in {as_typed(draft.home.root)}."
            draft.findings.error(place, "unknown-workflow", cause, mend)


def links_form_no_cycle(draft: Draft) -> None:
    name = draft.top.name
    routes: dict[tuple[str, str], list[str]] = {}
    for place, other in _links(draft):
        section = str(place[0])
        if other != name and (section, other) not in routes:
            routes[section, other] = _route(draft.home, other, name, section)
        if route := routes.get((section, other)):
            chain = f" {_VERBS[section]} ".join([name, *route])
            cause = f"These workflows would start one another for ever: {chain}."
            draft.findings.error(place, "dependency-cycle", cause, "Remove one of the links.")


def _links(draft: Draft) -> Iterator[tuple[Place, str]]:
    for place, trigger in draft.triggers_of(AfterTrigger):
        yield (*place, "workflow"), trigger.workflow
    for name, step in draft.steps_of(WorkflowStep):
        yield ("steps", name, "workflow"), step.workflow


def _route(home: Home, start: str, goal: str, section: str) -> list[str]:
    """The shortest chain of one sort of link from `start` to `goal`, or none."""
    came_from = {start: start}
    pending = deque([start])
    while pending and goal not in came_from:
        name = pending.popleft()
        with suppress(Unreadable):  # That file's own validation reports it.
            text = home.read(home.path_of(name))[1] if home.has(name) else ""
            for other in _named_in(text, section):
                if other not in came_from:
                    came_from[other] = name
                    pending.append(other)
    route = [goal] if goal in came_from else []
    while route and route[-1] != start:
        route.append(came_from[route[-1]])
    return route[::-1]


@lru_cache(maxsize=2048)
def _named_in(text: str, section: str) -> tuple[str, ...]:
    data = read_yaml(text).value
    parts = data.get(section) if isinstance(data, dict) else None
    parts = list(parts.values()) if isinstance(parts, dict) else parts
    if not isinstance(parts, list):
        return ()
    names = (part.get("workflow") for part in parts if isinstance(part, dict))
    return tuple(name for name in names if isinstance(name, str))
