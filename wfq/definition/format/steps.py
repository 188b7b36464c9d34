"""The kinds of step."""

from typing import Annotated, Literal

from pydantic import Discriminator, Field, Tag, model_validator

from wfq.definition.format.arguments import Folder, Reference, Word
from wfq.definition.format.fields import (
    Argument,
    Delay,
    Distinct,
    Duration,
    Effects,
    FileName,
    OneOrMore,
    OnError,
    Part,
    Retries,
    Text,
    Timeout,
    WorkflowName,
    shaped,
)
from wfq.definition.format.flow import Exit, Items, When
from wfq.model.plan import MAX_PARALLEL
from wfq.model.values import Json

ID_PATTERN = r"[A-Za-z0-9_-]{1,64}"

_ActionName = Annotated[
    str,
    shaped(
        r"(?:store\.|sync\.)?[A-Za-z][A-Za-z0-9_-]{0,127}",
        "an action's name",
        "Name a folder in actions/, such as A_SEND_DIGEST, or a built-in one, such as store.get.",
    ),
]
_Variable = Annotated[
    str,
    shaped(
        r"[A-Za-z_][A-Za-z0-9_]*",
        "a variable's name",
        "Write env: [NAME] to copy a variable, or env: { NAME: value } to set one.",
    ),
]
_Environment = Annotated[
    Annotated[Distinct[_Variable], Tag("[list]")]
    | Annotated[dict[_Variable, Argument], Tag("[mapping]")],
    Discriminator(lambda value: "[mapping]" if isinstance(value, dict) else "[list]"),
]
_ExitCode = Annotated[int, Field(ge=0, le=255)]
_DECISION = {
    "type": "object",
    "required": ["approved"],
    "properties": {"approved": {"type": "boolean"}, "note": {"type": "string"}},
}


class Step(Part):
    """What every step may carry. A step of no known kind is read as just this."""

    any_json = ("mapping", "fallback")

    kind: str = ""
    description: str = ""
    needs: Distinct[str] = Field(default=[])
    mapping: Json = Field(default={"$ref": "input"}, alias="with")
    when: When | None = None
    join: Literal["all", "any", "always"] = "all"
    for_each: Items = None
    max_parallel: Annotated[int, Field(ge=1, le=MAX_PARALLEL)] | None = None
    stagger: Duration | None = None
    exit: Exit | None = None
    undo: dict[str, Json] | None = None  # read as the step `<id>.undo`
    limit: OneOrMore[Text] = Field(default=[])
    same_worker_as: str | None = None
    side_effects: Effects | None = None
    recipient: Literal["principal"] | None = None
    authority: OneOrMore[Text] = Field(default=[])
    idempotent: bool | None = None
    timeout_ms: Timeout | None = None
    max_wait: Duration | None = None
    retries: Retries | None = None
    retry_delay_ms: Delay | None = None
    retry_backoff: Literal["fixed", "exponential"] = "fixed"
    retry_delay_max_ms: Delay | None = None
    retry_on_timeout: bool = False
    on_error: OnError | None = None
    domains: Distinct[Text] = Field(default=[])
    resources: Distinct[str] = Field(default=[])

    @model_validator(mode="before")
    @classmethod
    def _an_item_is_the_input(cls, written: Json) -> Json:
        return {"with": {"$ref": "item"}} | written if "for_each" in written else written

    @property
    def step_needs(self) -> list[str]:
        return [need for need in self.needs if "." not in need]

    @property
    def worker_needs(self) -> list[str]:
        return [need for need in self.needs if "." in need]


class TypedStep(Step):
    """A step that states its own contract."""

    input: Json = True
    output: Json = True


class PromptedStep(TypedStep):
    prompt: Text | None = None
    prompt_file: FileName | None = None


class ActionStep(Step):
    kind: Literal["action"] = "action"
    uses: _ActionName


class CommandStep(TypedStep):
    kind: Literal["command"]
    argv: Annotated[list[Word], Field(min_length=1)]
    env: _Environment = Field(default=[])
    cwd: Folder = "."
    stdout: Literal["json", "text"] = "json"
    ok_exit_codes: Annotated[list[_ExitCode], Field(min_length=1)] = Field(default=[0])

    @model_validator(mode="before")
    @classmethod
    def _text_is_a_string(cls, written: Json) -> Json:
        output = written.get("output", True)
        if written.get("stdout") != "text" or not (output is True or isinstance(output, dict)):
            return written
        schema = {} if output is True else output
        return written if "$ref" in schema else written | {"output": {"type": "string"} | schema}

    @property
    def references(self) -> dict[int, Reference]:
        return {at: word for at, word in enumerate(self.argv) if isinstance(word, Reference)}

    @property
    def literals(self) -> dict[int, str]:
        return {at: word for at, word in enumerate(self.argv) if isinstance(word, str)}


class ModelStep(PromptedStep):
    kind: Literal["model"]
    lane: Text
    output: Json


class AgentStep(PromptedStep):
    kind: Literal["agent"]
    lane: Text
    output: Json
    tools: Distinct[Text] = Field(default=[])
    sandbox: Literal["read-only", "workspace-write"] = "read-only"
    max_turns: Annotated[int, Field(ge=1, le=200)] = 20


class JudgmentStep(TypedStep):
    kind: Literal["judgment"]
    question: Text
    caller: Text | None = None
    fallback: Json = None
    output: Json


class HumanStep(PromptedStep):
    kind: Literal["human"]
    output: Json = _DECISION


class WorkflowStep(Step):
    kind: Literal["workflow"]
    workflow: WorkflowName


class WaitStep(Step):
    kind: Literal["wait"]
    duration: Duration | None = None
    until: Json = None
    event: Text | None = None
    key: Json = None
    output: Json = True
    mapping: Json = Field(default={}, alias="with")

    @model_validator(mode="before")
    @classmethod
    def _an_item_is_the_input(cls, written: Json) -> Json:
        return written  # A wait has no input but its operands.

    @property
    def operands(self) -> dict[str, Json]:
        """The fields that may hold a reference, as far as they are written."""
        written = {"key": self.key, "until": self.until}
        return {field: value for field, value in written.items() if value is not None}


STEP_KINDS: dict[str, type[Step]] = {
    "action": ActionStep,
    "command": CommandStep,
    "model": ModelStep,
    "agent": AgentStep,
    "judgment": JudgmentStep,
    "human": HumanStep,
    "workflow": WorkflowStep,
    "wait": WaitStep,
}
