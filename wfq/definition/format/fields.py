"""The kinds of field that the parts of a definition share."""

import re
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
)
from pydantic_core import core_schema

from wfq.definition.phrases import quoted
from wfq.model.times import DAY, parse_duration
from wfq.model.values import Json

_Item = TypeVar("_Item")


class Mistake(ValueError):
    """What is wrong with a field. `cause` continues a sentence that starts with its place."""

    def __init__(self, code: str, cause: str, mend: str) -> None:
        super().__init__(cause)
        self.code = code
        self.cause = cause
        self.mend = mend


class Part(BaseModel):
    """A mapping with known keys. Its validator is built on first use, to keep start-up short."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, defer_build=True)

    any_json: ClassVar[tuple[str, ...]] = ()  # the fields in which null is a value

    @field_validator("*", mode="before")
    @classmethod
    def _as_written(cls, value: Json, info: ValidationInfo) -> Json:
        if info.field_name in cls.any_json:
            return value
        if value is None:
            mend = "Give it a value, check the indentation below it, or remove it."
            raise Mistake("invalid-type", "is empty.", mend)
        return int(value) if isinstance(value, float) and value.is_integer() else value

    @classmethod
    def written_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


class Check:
    """A test of a field's value, and the keywords that say the same to an editor."""

    def __init__(self, test: Callable[[Any], Any], **keywords: Json) -> None:
        self._test = test
        self._keywords = keywords

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.no_info_after_validator_function(self._test, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema) | self._keywords


class _OrJustOne:
    """Lets a list of one entry be written as that entry."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.no_info_before_validator_function(
            lambda value: value if isinstance(value, list) else [value], handler(source)
        )

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        several = handler(schema)
        return {"anyOf": [several["items"], several]}


def shaped(pattern: str, noun: str, mend: str) -> Check:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            shown = re.sub(r"(?s)=.+", "=…", text)  # In NAME=value, the value may be a secret.
            raise Mistake("invalid-value", f"is {quoted(shown)}, which is not {noun}.", mend)
        return text

    return Check(check, pattern=f"^{pattern}$")


def _distinct(items: list[str]) -> list[str]:
    seen = set()
    for item in items:
        if item in seen:
            raise Mistake("duplicate", f"lists {quoted(item)} twice.", "Remove one.")
        seen.add(item)
    return items


def _not_blank(text: str) -> str:
    if not text.strip():
        raise Mistake("invalid-value", "is blank.", "Give it a value, or remove it.")
    return text


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise Mistake("invalid-value", "holds a NUL, which no process can be given.", "Remove it.")
    return text


def _none_alone(effects: list[str]) -> list[str]:
    if "none" in effects and len(effects) > 1:
        raise Mistake("conflicting-fields", "lists none beside an effect.", "Remove none.")
    return effects


def _milliseconds(written: Json) -> int:
    if isinstance(written, dict) and "$ref" in written:
        mend = "Write it out, as in 10m. A wait's until may refer to a time."
        raise Mistake("invalid-type", "takes no references.", mend)
    try:
        duration = parse_duration(written)
    except ValueError as error:
        raise Mistake("invalid-value", f"is not readable. {error}.", "") from None
    if not 0 < duration <= 365 * DAY:
        raise Mistake("out-of-range", f"is {written}.", "Use a duration from 1ms to 365d.")
    return duration


NAME_PATTERN = r"[a-z0-9][a-z0-9-]{0,63}(/[a-z0-9][a-z0-9-]{0,63}){0,7}"

Distinct = Annotated[list[_Item], Check(_distinct, uniqueItems=True)]
OneOrMore = Annotated[
    list[_Item],
    Field(min_length=1),
    Check(_distinct, uniqueItems=True),
    _OrJustOne(),
]

Text = Annotated[str, Check(_not_blank, pattern=r"\S")]
Argument = Annotated[str, Check(_without_nul)]
FileName = Annotated[Text, Check(_without_nul)]
WorkflowName = Annotated[
    str,
    shaped(
        NAME_PATTERN,
        "a workflow name",
        "Use up to 64 lowercase letters, digits and hyphens, with a / after each folder.",
    ),
]
Duration = Annotated[
    int, BeforeValidator(_milliseconds), WithJsonSchema({"type": "string", "pattern": "[0-9]"})
]
Timeout = Annotated[int, Field(ge=1, le=DAY)]
Delay = Annotated[int, Field(ge=0, le=DAY)]
Retries = Annotated[int, Field(ge=0, le=10)]
OnError = Literal["stop", "continue", "tolerate"]
Effect = Literal["none", "read", "write", "outbound", "money", "deploy"]
HARMLESS = frozenset({"none", "read"})
Effects = Annotated[
    list[Effect],
    Field(min_length=1),
    Check(_distinct, uniqueItems=True),
    Check(_none_alone, **{"if": {"contains": {"const": "none"}}, "then": {"maxItems": 1}}),
]
