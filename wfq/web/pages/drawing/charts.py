"""The nodes and edges of one workflow. An invalid definition gives as much as could be read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from wfq.definition.connections.inlets import Connection
from wfq.definition.connections.listing import connections_of
from wfq.definition.connections.sides import Side
from wfq.definition.draft import Draft
from wfq.definition.format.steps import WorkflowStep
from wfq.definition.format.triggers import AfterTrigger
from wfq.definition.issues import Issue
from wfq.definition.step_notes import exit_in_words, rework_in_words
from wfq.inventory.records import Record
from wfq.model.plan import Plan
from wfq.web.pages.drawing import nodes
from wfq.web.pages.drawing.nodes import INPUT, RESULT, TRIGGER, Node

_WORST_FIRST = ("mismatch", "runtime", "checked")


@dataclass
class Edge:
    source: str
    target: str
    connections: list[Connection] = field(default_factory=list)
    is_need: bool = False
    rework: str = ""  # when the loop ends, in words
    times: int = 0  # that the loop may go round
    is_tag: bool = False  # a later step reads the input: a line to each would bury the rest

    @property
    def verdict(self) -> str:
        """The class of its worst connection, or `order` where it has none."""
        found = {each.verdict for each in self.connections}
        return next((verdict for verdict in _WORST_FIRST if verdict in found), "order")

    @property
    def look(self) -> str:
        return "rework" if self.rework and self.verdict != "mismatch" else self.verdict

    @property
    def worst_first(self) -> list[Connection]:
        return sorted(self.connections, key=lambda each: _WORST_FIRST.index(each.verdict))

    @property
    def is_back(self) -> bool:
        refs = [each.ref for each in self.connections]
        of_a_loop = bool(refs) and all(ref.startswith("loop.") for ref in refs)
        return bool(self.rework) or (of_a_loop and not self.is_need)


@dataclass(frozen=True)
class Link:
    """To another workflow: the one that an `after` trigger follows, or that a step calls."""

    other: str
    key: str  # of the trigger or the step
    status: str = ""  # a trigger's


@dataclass
class Chart:
    name: str
    nodes: dict[str, Node] = field(default_factory=dict)
    edges: dict[tuple[str, str], Edge] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    faults: dict[str, list[Issue]] = field(default_factory=dict)  # by node

    @property
    def steps(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.is_step]

    def place_of(self, issue: Issue) -> str | None:
        key = _node_at(issue.path)
        return key if issue in self.faults.get(key, ()) else None

    def without_arguments(self) -> "Chart":
        """For a token without `deploy`: a command line may hold a secret."""
        return replace(self, nodes={key: n.without_arguments() for key, n in self.nodes.items()})

    def add(self, added: Iterable[Node]) -> None:
        self.nodes |= {node.key: node for node in added}

    def join(self, source: str, target: str) -> Edge:
        """An edge with an end that does not exist is not kept."""
        if source in self.nodes and target in self.nodes:
            return self.edges.setdefault((source, target), Edge(source, target))
        return Edge(source, target)

    def follow(self, step: str, needs: Iterable[str]) -> None:
        for need in needs or [INPUT]:
            self.join(need, step).is_need = True

    def enter(self, triggers: list[Node], schema: object, is_read: bool = False) -> None:
        """That it is started by hand with any input goes without saying."""
        if [each.kind for each in triggers] == ["manual"] and not triggers[0].signs:
            triggers = []
        if triggers or is_read or schema is not True:
            self.add([*triggers, nodes.end(INPUT, schema)])
        for trigger in triggers:
            self.join(trigger.key, INPUT).is_need = True


def chart_of_record(record: Record) -> Chart:
    """Enough for a folded frame, with nothing to read or judge."""
    chart = Chart(record.id)
    chart.add(Node(step.id, step.kind, step.id) for step in record.card.steps)
    chart.links += [Link(each.id, "") for each in record.links if each.relation == "calls"]
    return chart


def chart_of_plan(plan: Plan) -> Chart:
    """The steps that a run has. A plan has no classes, so its edges give only the order."""
    chart = Chart(plan.name)
    chart.add(nodes.planned_step(plan, step) for step in plan.graph.values())
    for name, step in plan.graph.items():
        chart.follow(name, step.needs)
        if step.exit:
            edge = chart.join(name, step.exit.rework)
            edge.times = step.exit.max_iterations
            edge.rework = rework_in_words(step.exit.when, edge.times)
    return chart


def chart_of_draft(name: str, draft: Draft, issues: Iterable[Issue] = ()) -> Chart:
    chart, own = Chart(name), draft.contracts[None]
    connections = connections_of(draft)
    written = (each for each in connections if not _is_implied(draft, each))
    triggers = [nodes.trigger(n, each.type, vars(each)) for n, each in draft.triggers.items()]
    chart.enter(triggers, own.input, any(each.giver == Side("input") for each in written))
    chart.add(nodes.written_step(draft, step) for step in draft.graph_steps)
    if any(each.place[0] == "result" for each in connections):
        is_spelt_out = isinstance(draft.result, dict) and "$ref" not in draft.result
        chart.add([nodes.end(RESULT, {"properties": draft.result} if is_spelt_out else own.output)])
    for step_id, step in draft.graph_steps.items():
        chart.follow(step_id, step.step_needs)
        if step.exit:
            edge = chart.join(step_id, step.exit.rework)
            edge.rework, edge.times = exit_in_words(step), step.exit.max_iterations
        if isinstance(step, WorkflowStep):
            chart.links.append(Link(step.workflow, step_id))
    for (_, position), after in draft.triggers_of(AfterTrigger):
        chart.links.append(Link(after.workflow, f"{TRIGGER}{position}", after.status))
    for connection in connections:
        _connect(chart, draft, connection)
    needed = {edge.source for edge in chart.edges.values() if edge.is_need}
    for last in (each for each in draft.graph_steps if each not in needed):
        chart.join(last, RESULT)
    for issue in issues:
        if issue.file == draft.findings.file and (key := _node_at(issue.path)) in chart.nodes:
            chart.faults.setdefault(key, []).append(issue)
    return chart


def _connect(chart: Chart, draft: Draft, connection: Connection) -> None:
    section = connection.place[0]
    source, target = connection.source, RESULT if section == "result" else connection.target
    if section == "triggers":
        source, target = f"{TRIGGER}{connection.place[1]}", INPUT
    elif connection.giver == Side("input"):
        source = INPUT
    elif connection.giver is None and not connection.ref.startswith("steps."):
        return  # wfq's own, such as `index`
    if (source, target) not in chart.edges and source == INPUT and _is_implied(draft, connection):
        return
    edge = chart.join(source, target)
    edge.connections.append(connection)
    edge.is_tag = source == INPUT and not edge.is_need and target != RESULT


def _is_implied(draft: Draft, connection: Connection) -> bool:
    """A step with no `with` is given the whole input, which is seldom worth a line."""
    if connection.place[0] != "steps" or connection.verdict == "mismatch":
        return False
    is_written = "mapping" in draft.steps[connection.target].model_fields_set
    return connection.place[2] == "with" and not is_written


def _node_at(path: str) -> str:
    match path.split("."):
        case ["steps", name, *_]:
            return name
        case ["triggers", position, *_]:
            return TRIGGER + position
        case ["result" | "output", *_]:
            return RESULT
        case ["input", *_]:
            return INPUT
    return ""
