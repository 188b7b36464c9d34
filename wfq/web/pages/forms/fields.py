"""What a form is made of.

A control is named by a number, and an option by its place, so no text of a user's is ever a name.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple, TypeAlias

from wfq.model.values import Json

ABSENT: Final = object()
WHOLE = "json"  # the name of the control that has the whole value

Kind = Literal["text", "long", "number", "date", "date-time", "choice", "object", "json"]
Texts: TypeAlias = Mapping[str, Sequence[str]]  # what is in the controls of each name


class Option(NamedTuple):
    label: str
    value: Json


@dataclass(frozen=True)
class Field:
    """Beside `name`, it may have the controls `name.null`, `name.zone` and `name.given`."""

    name: str
    label: str
    kind: Kind = "json"
    description: str = ""
    hint: str = ""
    keypad: str = "text"
    required: bool = False
    offers_null: bool = False
    blank: Json = ABSENT  # what it means when nothing is in it
    many: bool = False  # a list of this kind
    ticked: bool = False  # a list that has each option at most once
    options: Sequence[Option] = ()
    members: Mapping[str, "Field"] = field(default_factory=dict)

    @property
    def is_foldable(self) -> bool:
        """Whether a person says first if the object is there at all."""
        return self.kind == "object" and (not self.required or self.blank is None)

    def at(self, path: Sequence[str | int]) -> tuple["Field", Sequence[str | int]]:
        """The innermost field that holds this part of a value, and the rest of the way."""
        if path and isinstance(path[0], str) and path[0] in self.members:
            return self.members[path[0]].at(path[1:])
        return self, path


@dataclass(frozen=True)
class Form:
    root: Field
    shown: Texts
    digest: str  # differs wherever the controls' names might mean something else

    @property
    def is_empty(self) -> bool:
        return self.root.kind == "object" and not self.root.members
