"""What is said to a model and what it says back, in no provider's terms."""

import random
from collections.abc import Awaitable, Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import TypeAlias

from wfq.model.kinds.asking import YES_OR_NO
from wfq.model.outcome import Outcome
from wfq.model.usage import Usage
from wfq.model.values import Json


@dataclass(frozen=True)
class Tool:
    name: str  # letters, digits, _ and -, at most 64
    description: str
    schema: Json  # of its arguments, which are an object: see `shapes.Shape`


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str  # as the model wrote it, so perhaps no tool's
    arguments: str  # likewise, so perhaps not JSON


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    content: str
    failed: bool = False


@dataclass(frozen=True)
class Reply:
    text: str = ""
    _: KW_ONLY
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = field(default_factory=Usage)
    # The provider's own form, with the signed reasoning that it wants back on the next turn.
    original: object = field(default=None, repr=False, compare=False)


Message: TypeAlias = str | Reply | ToolResult  # Text is the user's.


@dataclass(frozen=True)
class Request:
    """One call. `instructions` already describe the `schema`, for a client that cannot use it."""

    lane: str
    messages: tuple[Message, ...]
    instructions: str = ""
    schema: Json = None  # of the reply, and always of an object; None for free text
    tools: tuple[Tool, ...] = ()
    max_tokens: int | None = None
    temperature: float | None = None
    flex: bool = False  # nobody is waiting, so a slower and cheaper tier will do

    @property
    def prompt(self) -> str:
        """The messages as one text, for a model that takes no conversation."""
        return "\n\n".join(map(_as_text, self.messages))


@dataclass(frozen=True)
class Question:
    """What a judgment step asks."""

    question: str
    input: Json
    caller: str | None
    verdicts: tuple[Json, ...] = YES_OR_NO  # what the step's schema lets the verdict be


@dataclass(frozen=True)
class Glance:
    probability: float  # that the answer is yes
    verdict: Json = None  # None for a plain yes or no, by the probability
    _: KW_ONLY
    usage: Usage = field(default_factory=Usage)


ModelClient: TypeAlias = Callable[[Request], Reply | str | Awaitable[Reply | str]]
JudgmentClient: TypeAlias = Callable[[Question], Glance | float | Awaitable[Glance | float]]


class Unanswered(Exception):
    """A call gave no usable reply. `outcome` is fit to end the attempt with.

    `detail` may quote the provider or the reply, so it belongs with the step's stderr.
    """

    def __init__(self, outcome: Outcome, detail: str = "") -> None:
        super().__init__(outcome.error)
        self.outcome = outcome
        self.detail = detail


class Unready(Unanswered):
    """No call could be made, because the lane or this worker is not set up for one."""

    def __init__(self, error: str, *, permanent: bool = False) -> None:
        super().__init__(Outcome("failed", error=error, permanent=permanent))


def deferral(error: str, seconds: float, detail: str = "") -> Unanswered:
    # Steps that met a limit together should not all come back together.
    wait_ms = round(seconds * random.uniform(1, 1.25) * 1000)
    return Unanswered(Outcome("deferred", error=error, wait_ms=wait_ms), detail)


def failure(
    error: str, detail: str = "", *, permanent: bool = False, usage: Usage | None = None
) -> Unanswered:
    return Unanswered(Outcome("failed", error=error, permanent=permanent, usage=usage), detail)


def _as_text(message: Message) -> str:
    if isinstance(message, Reply):
        return f"You replied:\n{message.text}"
    return message if isinstance(message, str) else message.content
