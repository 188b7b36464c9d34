"""Agent steps."""

from collections.abc import Callable, Iterator

from wfq.definition.actions import action_names, is_built_in
from wfq.definition.draft import Draft
from wfq.definition.format.fields import HARMLESS
from wfq.definition.format.steps import AgentStep
from wfq.definition.issues import Place
from wfq.definition.phrases import as_typed, listed, quoted
from wfq.definition.prompts import prompt_of
from wfq.definition.tools import LONGEST_NAME, action_tools, file_tool
from wfq.model.kinds.agent import FILE_TOOLS, SUBMIT, WRITING_TOOLS, ActionTool, Agent
from wfq.model.values import Json

_REQUESTS = ("A_FETCH_URL", "A_SEND_REQUEST")
_UNCONFINED = {"A_READ_FILE": "Read", "A_WRITE_FILE": "Write"}
_RUN_IT = "Make an action of each command that the agent may run, with its side_effects."
_ELSEWHERE = {
    "bash": _RUN_IT,
    "shell": _RUN_IT,
    "ls": "Use Glob.",
    "find": "Use Glob.",
    "webfetch": "Use A_FETCH_URL.",
    "websearch": "Make an action that calls your search service.",
}


def work(draft: Draft, step: AgentStep) -> Agent:
    return Agent(
        step.lane,
        prompt_of(draft, step),
        file_tools=tuple(dict.fromkeys(filter(None, map(file_tool, step.tools)))),
        action_tools=tuple(_action_tool(draft, name) for name in action_tools(step)),
        sandbox=step.sandbox,
        max_turns=step.max_turns,
    )


def _action_tool(draft: Draft, name: str) -> ActionTool:
    package = draft.actions[name]
    manifest, is_request = package.manifest, package.built_in and name in _REQUESTS
    return ActionTool(
        package.work,
        manifest.description,
        _without_secrets(manifest.input) if is_request else manifest.input,
        manifest.output,
        harmless=set(manifest.side_effects or ["write"]) <= HARMLESS,
        idempotent=manifest.idempotent,
    )


def _without_secrets(schema: Json) -> Json:
    """A built-in request sends the secrets that its input names, and a model picks the URL."""
    fields = {key: each for key, each in schema["properties"].items() if key != "secrets"}
    return schema | {"properties": fields}


def tools_exist(draft: Draft) -> None:
    findings, lanes = draft.findings, draft.lanes
    for place, _, tool in _tools(draft):
        if file_tool(tool) or tool == SUBMIT:
            continue
        if len(tool) > LONGEST_NAME:
            cause = f"Providers take a tool's name of at most {LONGEST_NAME} characters."
            findings.error(place, "invalid-value", cause, "Give the action a shorter one.")
        elif "." in tool and is_built_in(tool):
            cause = f"{tool} cannot be a tool, since providers take no dot in a tool's name."
            mend = "Make it a step of its own, or write an action that requires kv."
            findings.error(place, "unknown-tool", cause, mend)
        elif (package := draft.actions.get(tool)) is None:
            mend = f"Use {listed((*FILE_TOOLS, 'the name of an action'), 'or')}."
            mend = _ELSEWHERE.get(tool.partition("(")[0].lower()) or findings.suggest(
                tool.replace("_file", ""), (*FILE_TOOLS, *action_names(draft.home)), mend
            )
            findings.error(place, "unknown-tool", f"There is no tool {quoted(tool)}.", mend)
        elif package.built_in and tool in _UNCONFINED:
            cause = f"{tool} would let the model reach any folder of the worker."
            findings.error(place, "invalid-value", cause, f"Use {_UNCONFINED[tool]}.")
        elif package.errors:
            mend = f"Mend {package.errors[0].file}."
            findings.error(place, "action-unavailable", f"{tool} has a broken manifest.", mend)
        elif package.path and not package.implementation:
            mend = f"Create {as_typed(package.path)}/action.py with def execute(input, ctx)."
            findings.error(place, "action-unavailable", f"{tool} has no implementation.", mend)
        elif (lane := package.manifest.lane) and lane not in lanes:
            cause = f"The manifest of {tool} names the lane {lane}, and there is none."
            mend = findings.suggest(lane, lanes, f"Add [lanes.{lane}] to wfq.toml.")
            findings.error(place, "unknown-lane", cause, mend)


def writing_is_allowed(draft: Draft) -> None:
    for place, step, tool in _tools(draft):
        barred = file_tool(tool) in WRITING_TOOLS and step.sandbox == "read-only"
        if barred and draft.findings.readable((*place[:2], "sandbox")):
            cause = f"{place[1]} has the tool {tool}, and its sandbox is read-only."
            mend = f"Write sandbox: workspace-write, or remove {tool}."
            draft.findings.error(place, "conflicting-fields", cause, mend)


def no_model_picks_the_principal(draft: Draft) -> None:
    """The model writes a tool's whole input, and any field of that may steer a send."""
    for place, step, tool in _tools(draft):
        package = None if file_tool(tool) else draft.actions.get(tool)
        if not (step.recipient and package) or is_built_in(tool):  # Those have their own rule.
            continue
        # A tool that declares nothing may be the very send that the step declares.
        if "outbound" in (package.manifest.side_effects or step.side_effects or ()):
            draft.findings.error(
                place,
                "unpinned-principal-recipient",
                f"{place[1]} says that it sends only to you, but its model would write "
                f"the input of {tool}, and so could choose where that sends.",
                "Notify through A_NOTIFY_OWNER, or send from a step of its own. To let the agent "
                "send, remove recipient and add an approval.",
            )


def _tools(draft: Draft) -> Iterator[tuple[Place, AgentStep, str]]:
    for name, step in draft.steps_of(AgentStep):
        for index, tool in enumerate(step.tools):
            yield ("steps", name, "tools", index), step, tool


RULES: tuple[Callable[[Draft], None], ...] = (
    tools_exist,
    writing_is_allowed,
    no_model_picks_the_principal,
)
