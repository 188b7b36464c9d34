"""A step as the texts of a form, and back. What has no field of its own is the YAML of `rest`.

Only a text that differs from the one shown is read back. So a field that was not touched stays
as it is written, and a stale form can be applied to the newer file without undoing that.
"""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import get_args

from wfq.definition.editing.fragments import Manner
from wfq.definition.editing.original import Data
from wfq.definition.format.fields import Effect
from wfq.definition.phrases import quoted
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable
from wfq.model.errors import WfqError
from wfq.model.lanes import DEFAULT_LANE
from wfq.model.values import Json
from wfq.web.pages.editing.typed_text import levelled

REST = "rest"
EFFECTS: tuple[str, ...] = get_args(Effect)


@dataclass(frozen=True)
class Field:
    label: str
    show: Callable[[Json], str | None]  # None for a value that only YAML can say
    read: Callable[[str], Json]


@dataclass(frozen=True)
class Kind:
    about: str
    keys: tuple[str, ...]  # those that have a field
    skeleton: Data


def as_yaml(value: Json) -> str:
    manner = Manner()
    if not isinstance(value, dict) or list(value) in ([], ["$ref"]):
        return manner.inline(value)
    return "\n".join(line for member in value.items() for line in manner.in_block(*member))


def _from_yaml(text: str) -> Json:
    try:
        # A | block on the last line would lose its line end.
        document = read_yaml(text.removesuffix("\n") + "\n")
    except Unreadable as error:
        raise ValueError(f"line {error.line}: {error}") from None
    for place, line, _ in document.repeats:
        raise ValueError(f"line {line}: {quoted(place[-1])} is written twice. Remove one.")
    return document.value


def _line(value: Json) -> str | None:
    return value if isinstance(value, str) and value.isprintable() else None


def _text(value: Json) -> str | None:
    return levelled(value) if isinstance(value, str) and "\0" not in value else None


def _are_lines(value: Json) -> bool:
    return isinstance(value, list) and all(_line(each) is not None for each in value)


def _command(value: Json) -> str | None:
    return shlex.join(value) if _are_lines(value) else None


def _from_command(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ValueError(f"{error}. Quote its words as you would in a shell.") from None


def _words(value: Json) -> str | None:
    plain = _are_lines(value) and _from_words(", ".join(value)) == value
    return ", ".join(value) if plain else None


def _from_words(text: str) -> list[str]:
    return re.findall(r"[^\s,]+", text)


def _effects(value: Json) -> str | None:
    """In the order of the form's boxes."""
    known = isinstance(value, list) and all(each in EFFECTS for each in value)
    return ", ".join(each for each in EFFECTS if each in value) if known else None


FIELDS = {
    "description": Field("Description", _line, str.strip),
    "needs": Field("Needs", _words, _from_words),
    "side_effects": Field("Side effects", _effects, _from_words),
    "argv": Field("Command line", _command, _from_command),
    "stdout": Field("It prints", _line, str),
    "uses": Field("Action", _line, str),
    "workflow": Field("Workflow", _line, str),
    "lane": Field("Lane", _line, str),
    "prompt": Field("Prompt", _text, str),
    "question": Field("Question", _text, str),
    "duration": Field("Duration", _line, str.strip),
    "event": Field("Or until the event", _line, str.strip),
    "with": Field("Input values", as_yaml, _from_yaml),
    "input": Field("Input schema", as_yaml, _from_yaml),
    "output": Field("Output schema", as_yaml, _from_yaml),
}


def _giving(field: str, kind: str) -> Data:
    return {
        "output": {"type": "object", "required": [field], "properties": {field: {"type": kind}}}
    }


_USUAL = ("needs", "description")
_TYPED = (*_USUAL, "with", "input", "output")
_ASKING = {"lane": DEFAULT_LANE, "prompt": "Summarize the input.", **_giving("summary", "string")}

KINDS = {
    "command": Kind(
        "Runs a program, with its input as JSON on stdin.",
        ("argv", "stdout", "side_effects", *_TYPED),
        {"side_effects": ["none"], "argv": ["cat"]},
    ),
    "action": Kind(
        "Calls a packaged function, built in or your own.",
        ("uses", "with", "side_effects", *_USUAL),
        {},
    ),
    "human": Kind(
        "Waits for a person's approval or answer.",
        ("prompt", *_TYPED),
        {"prompt": "May this go ahead?"},
    ),
    "model": Kind(
        "Asks a model, and holds its answer to a schema.",
        ("prompt", "lane", *_TYPED),
        _ASKING,
    ),
    "agent": Kind(
        "Lets a model work with tools, over several turns.",
        ("prompt", "lane", "side_effects", *_TYPED),
        {"side_effects": ["none"], **_ASKING},
    ),
    "judgment": Kind(
        "Asks a model one question, to decide on.",
        ("question", *_TYPED),
        {"question": "Does this need attention?", **_giving("act", "boolean")},
    ),
    "workflow": Kind("Runs another workflow as a child.", ("workflow", "with", *_USUAL), {}),
    "wait": Kind(
        "Pauses for a time, or until an event.",
        ("duration", "event", *_USUAL),
        {"duration": "10m"},
    ),
}


def kind_of(step: Data) -> str:
    return str(step.get("kind", "action" if "uses" in step else ""))


def texts_of(step: Data) -> dict[str, str]:
    """In the order of the form."""
    kind = KINDS.get(kind_of(step))
    keys = kind.keys if kind else _USUAL
    shown = {key: FIELDS[key].show(step[key]) if key in step else "" for key in keys}
    texts = {key: text for key, text in shown.items() if text is not None}
    rest = {key: step[key] for key in step if key not in texts and (key != "kind" or not kind)}
    return texts | {REST: as_yaml(rest) if rest else ""}


def texts_for_a_reader(step: Data) -> dict[str, str]:
    """Any other text may be a secret, and the API too gives a definition only to `deploy`."""
    told = ("kind", "prompt", "input", "output")
    return texts_of({k: v for k, v in step.items() if k in told or isinstance(v, int | float)})


def changes(shown: Mapping[str, str], typed: Mapping[str, str]) -> Data:
    """The fields to set, with None for each to clear."""
    changed: Data = {}
    for key, field in FIELDS.items():
        if (text := levelled(typed.get(key, ""))) != shown.get(key, ""):
            changed[key] = _read(field.label, field.read, text)
    before, after = _rest(shown), _rest(typed)
    cleared = dict.fromkeys(key for key in before if key not in after)
    differing = {k: after[k] for k in after if json.dumps(after[k]) != json.dumps(before.get(k))}
    return cleared | changed | differing


def _rest(texts: Mapping[str, str]) -> Data:
    rest = _read("Other fields", _from_yaml, texts.get(REST, ""))
    if not isinstance(rest, dict | None):
        raise WfqError("Other fields: this is not a mapping. Write lines such as `retries: 2`.")
    return rest or {}


def _read(label: str, read: Callable[[str], Json], text: str) -> Json:
    try:
        return read(text) if text.strip() else None
    except ValueError as error:
        raise WfqError(f"{label}: {error}") from None
