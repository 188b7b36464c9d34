"""The top level of a definition."""

from typing import Annotated, Literal

from pydantic import Field

from wfq.definition.format.fields import (
    Delay,
    Distinct,
    Duration,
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
from wfq.model.plan import DEFAULT_TIMEOUT, DataClass
from wfq.model.severities import Severity
from wfq.model.values import Json

MAX_STEPS = 10_000

_IdealState = Annotated[str, shaped(r"IS-[0-9]{4}", "an ideal-state id", "Write it like IS-0042.")]


class Defaults(Part):
    timeout_ms: Timeout = DEFAULT_TIMEOUT
    max_wait: Duration | None = None
    retries: Retries = 0
    retry_delay_ms: Delay = 0
    on_error: OnError = "stop"


class Evaluate(Part):
    criteria: FileName
    lane: Text
    sample_rate: Annotated[float, Field(ge=0, le=1)]
    min_runs: Annotated[int, Field(ge=0)] | None = None


class Feed(Part):
    workflow: WorkflowName
    via: Text


class Workflow(Part):
    """Steps and triggers stay raw: each is read alone, so that one's fault hides no other's."""

    any_json = ("result",)

    version: Literal[2]
    name: WorkflowName
    runs_on: Literal["local", "cloud"]
    description: str = ""
    sop: FileName | None = None
    domains: Distinct[Text] = Field(default=[])
    destination: str = ""
    data_class: DataClass = "internal"
    keep_for_retry: Duration | None = None
    triggers: Annotated[list[Json], Field(min_length=1)] = Field(default=[{"type": "manual"}])
    defaults: Defaults = Defaults.model_construct()
    concurrency: Annotated[int, Field(ge=1)] = 1
    serves: OneOrMore[_IdealState] = Field(default=[])
    deadline_ms: Timeout | None = None
    max_concurrent_runs: Annotated[int, Field(ge=1)] = 1
    concurrency_key: Json = None
    queue_size: Annotated[int, Field(ge=0)] | None = None
    enabled: bool = True
    alert: Severity = "normal"
    budget_usd_month: Annotated[float, Field(ge=0)] | None = None
    secrets: Distinct[str] = Field(default=[])
    evaluate: Evaluate | None = None
    feeds: list[Feed] = Field(default=[])
    files: Distinct[FileName] = Field(default=[])
    input: Json = True
    output: Json = True
    result: Json = None
    steps: Annotated[dict[str, Json], Field(min_length=1, max_length=MAX_STEPS)]

    @property
    def has_result(self) -> bool:
        return "result" in self.model_fields_set


NESTED: dict[str, type[Part]] = {"defaults": Defaults, "evaluate": Evaluate, "feeds": Feed}
