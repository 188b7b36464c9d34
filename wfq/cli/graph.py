"""`wfq graph`: a workflow's steps and connections, for a terminal or as Mermaid."""

import re
from argparse import Namespace
from collections.abc import Iterator
from graphlib import TopologicalSorter

from wfq.cli.output import Reply, table
from wfq.cli.validate import verdict_of, verdict_reply
from wfq.definition.connections.inlets import Connection
from wfq.definition.connections.listing import connections_of
from wfq.definition.draft import Draft
from wfq.definition.step_notes import described, exit_in_words, notes_on, undo_in_words
from wfq.model.instances import UNDO

_MOST_LANES = 24  # past this the lines are no help, and their cost would be quadratic


def graph(args: Namespace) -> Reply:
    verdict = verdict_of(args)
    draft = verdict.draft
    # A mismatch is what a person draws the graph to see. Any other issue leaves no graph to trust.
    if draft is None or any(issue.code != "type-mismatch" for issue in verdict.issues):
        return verdict_reply(verdict)
    connections = connections_of(draft)
    mermaid = "\n".join(_mermaid(draft, connections))
    data = {
        "name": verdict.name,
        "steps": [described(draft, name) for name in draft.graph_steps],
        "connections": [
            {"from": c.source, "to": c.target, "ref": c.ref, "at": c.at}
            | {"class": c.verdict, "reason": c.reason}
            for c in connections
        ],
        **({"mermaid": mermaid} if args.mermaid else {}),
    }
    rows = [
        (c.verdict, _source(c), "→", f"{c.target}.{c.at}".rstrip("."), _doubt(c))
        for c in connections
    ]
    text = mermaid if args.mermaid else f"{table(_drawing(draft))}\n\n{table(rows)}".rstrip()
    return Reply(data, text, verdict.valid)


def _source(connection: Connection) -> str:
    by_trigger = connection.place[0] == "triggers"
    return f"{connection.ref} of {connection.source}" if by_trigger else connection.ref


def _doubt(connection: Connection) -> str:
    return "" if connection.verdict == "checked" else connection.reason


def _drawing(draft: Draft) -> list[tuple[str, ...]]:
    """A row for each step, after those that it needs. A line runs down from each to its users."""
    order = list(
        TopologicalSorter({n: s.step_needs for n, s in draft.graph_steps.items()}).static_order()
    )
    last_user = {need: name for name in order for need in draft.steps[name].step_needs}
    lanes: list[str | None] = []
    rows: list[tuple[str, ...]] = []
    for name in order:
        step = draft.steps[name]
        art = ""
        if len(lanes) <= _MOST_LANES:
            art = _draw_step(name, set(step.step_needs), lanes, last_user)
        rows.append((art, name, step.kind, "; ".join(_notes(draft, name))))
    return rows if len(lanes) <= _MOST_LANES else [row[1:] for row in rows]


def _notes(draft: Draft, name: str) -> Iterator[str]:
    step = draft.steps[name]
    if step.needs:
        yield f"needs {', '.join(step.needs)}"
    yield from notes_on(draft, name)
    if step.exit:
        yield f"↺ back to {step.exit.rework} {exit_in_words(step)}"
    if lasts := [last for last in draft.loops.around(name) if last != name]:
        yield f"↺ reworked by {', '.join(lasts)}"
    if undo := draft.steps.get(name + UNDO):
        yield ", ".join([undo_in_words(undo), *undo.worker_needs, *notes_on(draft, name + UNDO)])


def _draw_step(
    name: str, needs: set[str], lanes: list[str | None], last_user: dict[str, str]
) -> str:
    """One row of the drawing. Each lane holds a step that still has users further down."""
    joined = [index for index, held in enumerate(lanes) if held in needs]
    for index in joined:
        if last_user[str(lanes[index])] == name:
            lanes[index] = None
    free = [index for index, held in enumerate(lanes) if held is None]
    own = next((index for index in joined if index in free), free[0] if free else len(lanes))
    lanes[own : own + 1] = [name if name in last_user else None]
    left, right = min([own, *joined]), max([own, *joined])

    def sign(index: int) -> str:
        if index == own:
            return "●"
        if index not in joined:
            return "│" if lanes[index] else "─" if left < index < right else " "
        return ("├┼┤" if lanes[index] else "╰┴╯")[(index > left) + (index == right)]

    return "".join(
        sign(i) + ("─" if left <= i < right else " ") for i in range(len(lanes))
    ).rstrip()


def _mermaid(draft: Draft, connections: list[Connection]) -> Iterator[str]:
    # Numbered, since a step may be called `end`, which is one of Mermaid's words.
    nodes = {name: f"s{number}" for number, name in enumerate(draft.steps)}
    yield "flowchart TD"
    for name, step in draft.steps.items():
        lines = [name, ", ".join([step.kind, *step.worker_needs]), *notes_on(draft, name)]
        label = "<br>".join(map(_escaped, lines))
        is_many = step.for_each is not None
        yield f'  {nodes[name]}[["{label}"]]' if is_many else f'  {nodes[name]}["{label}"]'
    classes: dict[tuple[str, str], set[str]] = {}
    for connection in connections:
        if connection.ref.partition(".")[0] in ("steps", "item"):
            pair = connection.source, connection.target
            classes.setdefault(pair, set()).add(connection.verdict)
    for name, step in draft.steps.items():
        for need in step.step_needs:
            words = sorted(classes.get((need, name), ()))
            arrow, words = ("-.->", ["undo", *words]) if name.endswith(UNDO) else ("-->", words)
            label = f"|{', '.join(words)}|" if words else ""
            yield f"  {nodes[need]} {arrow}{label} {nodes[name]}"
        if step.exit:
            label = _escaped(f"rework {exit_in_words(step)}")
            yield f'  {nodes[name]} -.->|"{label}"| {nodes[step.exit.rework]}'


def _escaped(text: str) -> str:
    """As Mermaid's entity codes, so that a user's text is neither its syntax nor HTML."""
    return re.sub(r"""[#"<>&|`%\\$]""", lambda found: f"#{ord(found[0])};", text)
