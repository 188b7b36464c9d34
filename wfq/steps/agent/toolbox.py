"""The tools on one step's allowlist, and the checks on each call of one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wfq.model.kinds.agent import SUBMIT, WRITING_TOOLS, ActionTool, Agent
from wfq.model.schemas import Schema
from wfq.model.values import Json, NotJson, parse
from wfq.steps.agent.action_tools import ActionTools
from wfq.steps.agent.file_tools import OFFERED, RESULT_BYTES, FileTools
from wfq.steps.agent.workspace import ToolError, Workspace
from wfq.steps.artifacts.named_files import with_files
from wfq.steps.job import Cancel, Job
from wfq.steps.models.conversation import Tool, ToolCall, ToolResult
from wfq.steps.models.shapes import Shape
from wfq.steps.tail import Tail

_SUBMITTING = "End the task with its result. Call it once, when all else is done."


@dataclass(frozen=True)
class _Entry:
    description: str
    schema: Schema
    use: Callable[[Json], str]
    harmless: bool = True


class Toolbox:
    def __init__(
        self, work: Agent, actions: ActionTools, job: Job, cancel: Cancel, tail: Tail
    ) -> None:
        self._actions = actions
        self._tail = tail
        self._workspace = Workspace(Path(job.workdir))
        self._files = FileTools(self._workspace, job, cancel)
        self._entries = {
            name: _Entry(
                OFFERED[name].description,
                Schema(OFFERED[name].schema),
                partial(self._use_file_tool, name),
                name not in WRITING_TOOLS,
            )
            for name in work.file_tools
            if work.sandbox == "workspace-write" or name not in WRITING_TOOLS
        }
        for tool in work.action_tools:
            schema, use = Schema(tool.input_schema), partial(self._use_action, tool)
            self._entries[tool.action.name] = _Entry(tool.description, schema, use, tool.harmless)
        self._entries[SUBMIT] = _Entry(_SUBMITTING, job.step.output, str)
        self._shapes = {name: Shape(each.schema.document) for name, each in self._entries.items()}
        self.offered = [
            Tool(name, each.description, self._shapes[name].schema)
            for name, each in self._entries.items()
        ]
        self.acted: dict[str, None] = {}  # the tools with an effect that have been started

    def result_of(self, call: ToolCall) -> Json:
        """What a call of `submit_result` hands in. Raises ToolError."""
        return self._checked(call, "output")

    def use(self, call: ToolCall) -> ToolResult:
        """Raises Unanswered if the step cannot go on."""
        try:
            if (entry := self._entries.get(call.name)) is None:
                self._tail.note("  a tool that is not on the list: refused")
                raise ToolError(f"There is no such tool. Use {', '.join(self._entries)}.")
            content, failed = self._use(call, entry), False
        except ToolError as error:
            content, failed = str(error), True
        data = content.encode(errors="replace")
        shown = self._tail.opening(data, RESULT_BYTES)
        if len(data) > RESULT_BYTES:
            shown += f"\n[Cut here, at {RESULT_BYTES:,} bytes. Ask for less.]"
        return ToolResult(call, shown, failed)

    def _use(self, call: ToolCall, entry: _Entry) -> str:
        try:
            value = self._checked(call, "input")
            self._tail.note(f"  {call.name}")
            if not entry.harmless:
                self.acted[call.name] = None
            return entry.use(value)
        except OSError as error:
            self._tail.note(f"  {call.name} failed: {error.strerror}")
            raise ToolError(f"{error.strerror}.") from None
        except ToolError as error:
            self._tail.note(f"  {call.name} failed: {error.line}")
            raise

    def _checked(self, call: ToolCall, subject: str) -> Json:
        try:
            value = self._shapes[call.name].unwrap(parse(call.arguments or "{}"))
        except NotJson as error:
            line = f"the arguments are not JSON: {error}"
            raise ToolError(line, line) from None
        schema = self._entries[call.name].schema
        if misfit := schema.misfit(value, subject):
            raise ToolError(misfit.detail, misfit.line)
        # Whoever gets the value opens its files, so no path may be a way out of the workspace.
        return with_files(schema.document, value, lambda name: str(self._workspace.file(name)))

    def _use_file_tool(self, name: str, arguments: Json) -> str:
        method: Callable[..., str] = getattr(self._files, name.lower())
        return method(**arguments)

    def _use_action(self, tool: ActionTool, input: Json) -> str:
        return self._actions.call(tool, input)
