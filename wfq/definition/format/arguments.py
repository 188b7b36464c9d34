"""A command's arguments, each a text or a reference, and the folder that it starts in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic_core import core_schema

from wfq.definition.format.fields import Argument, Check, FileName, Mistake
from wfq.definition.phrases import quoted, suggest
from wfq.model.kinds.command import SCRATCH, is_on_the_worker
from wfq.model.values import Json


@dataclass(frozen=True)
class Reference:
    path: str
    allow_dash: bool = False
    default: Json = None  # null is no argument, so None is no default

    @property
    def mapping(self) -> Json:
        return {"$ref": self.path} | ({} if self.default is None else {"default": self.default})


class _TextOrReference:
    """Not a union, whose faults pydantic would report once for each choice."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        text = handler.generate_schema(Argument)
        return core_schema.no_info_wrap_validator_function(_read_word, text)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        fields: Json = {"$ref": {"type": "string"}, "allow_dash": {"type": "boolean"}}
        fields |= {"default": {"type": ["string", "number", "boolean", "object"]}}
        reference = {"type": "object", "required": ["$ref"], "additionalProperties": False}
        return {"anyOf": [handler(schema), reference | {"properties": fields}]}


def _read_word(written: Json, as_text: Callable[[Json], str]) -> str | Reference:
    if not isinstance(written, dict) or "$ref" not in written:
        return as_text(written)
    path, allow_dash = written["$ref"], written.get("allow_dash", False)
    if strangers := sorted(written.keys() - {"$ref", "allow_dash", "default"}):
        mend = "Remove it. A reference is a whole argument, with at most a default and allow_dash."
        mend = suggest(strangers[0], ("default", "allow_dash"), mend)
        raise Mistake("unknown-key", f"has the unknown key {quoted(strangers[0])}.", mend)
    if not isinstance(path, str):
        mend = "Write a path, as in { $ref: input.name }."
        raise Mistake("invalid-reference", "has a $ref that is not text.", mend)
    if not isinstance(allow_dash, bool):
        mend = "Write true or false, with no quotes."
        raise Mistake("invalid-type", "has an allow_dash that is not true or false.", mend)
    if "default" in written:
        _check_default(written["default"], allow_dash, as_text)
    return Reference(path, allow_dash, written.get("default"))


def _check_default(default: Json, allow_dash: bool, as_text: Callable[[Json], str]) -> None:
    while isinstance(default, dict) and "$ref" in default and default.keys() <= {"$ref", "default"}:
        default = default.get("default", "")
    if not isinstance(default, str | int | float):
        mend = 'Write a text, a number, true, false or another reference. "" is an empty argument.'
        raise Mistake("invalid-type", "has a default that cannot be one argument.", mend)
    if as_text(str(default)).startswith("-") and not allow_dash:
        cause = "has a default that starts with a dash, which the program may take for an option."
        raise Mistake("invalid-value", cause, "Add allow_dash: true, or change the default.")


def _needing_no_shell(cwd: str) -> str:
    rest = cwd.removeprefix(SCRATCH) if is_on_the_worker(cwd) else cwd
    if "$" in rest or (cwd.startswith("~") and not is_on_the_worker(cwd)):
        mend = f"Write the path in full, or start it with ~/ or {SCRATCH}/."
        raise Mistake("invalid-value", f"is {quoted(cwd)}, which no shell expands.", mend)
    return cwd


Word = Annotated[str | Reference, _TextOrReference()]
Folder = Annotated[FileName, Check(_needing_no_shell)]
