"""From a schema to a form. What controls cannot express, or have no room for, is typed as JSON."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count

from wfq.model import values
from wfq.model.errors import one_line
from wfq.model.values import Json
from wfq.web.pages.forms.fields import ABSENT, Field, Form, Kind, Option
from wfq.web.pages.forms.reading import Reading
from wfq.web.pages.forms.shapes import Shape, shape_of

NOTHING = {"type": "object", "additionalProperties": False}  # for a form with no controls
MOST_FIELDS = 200
_MOST_OPTIONS = 2000  # in all
_MOST_PREFILLED = 500_000  # bytes, in all
_MOST_ROWS = 500  # of prefilled lists, in all. A row of many options counts for more.
_MOST_TICKS = 30
_DEEPEST = 5
_LONGEST_LINE = 200

# What a browser gives back as it was. Its date controls keep no fraction or leap second.
_DAY = r"(?!0000)[0-9]{4}-[0-9]{2}-[0-9]{2}"
_KEPT = {
    "text": re.compile(r"([^\0\r\n]*)"),
    "long": re.compile(r"([^\0\r]*)"),
    "date": re.compile(f"({_DAY})"),
    "date-time": re.compile(rf"({_DAY}T[0-9:]{{5}}:[0-5][0-9])(Z|[+-][0-9:]{{5}})"),
}
_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "less than {}",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} items",
}
_KEYPADS = {"email": "email", "uri": "url", "integer": "numeric", "number": "decimal"}

Omit = Callable[[str, Shape], bool]


def form_for(schema: Json, label: str, value: Json = ABSENT, omit: Omit | None = None) -> Form:
    """It shows `value`, or else the schema's defaults. `omit` is asked of the root's members."""
    maker = _Maker(schema, omit)
    root = maker.field(shape_of(schema, schema, frozenset("#")), label, True, value, True, 0)
    return Form(root, maker.shown, hashlib.sha256(values.dump(schema)).hexdigest()[:16])


def json_text(value: Json) -> str:
    return "" if value is ABSENT else json.dumps(value, indent=2, ensure_ascii=False)


class _Maker:
    def __init__(self, document: Json, omit: Omit | None) -> None:
        self.shown: dict[str, list[str]] = {}
        self._document, self._omit = document, omit
        self._numbers, self._rows = count(), _MOST_ROWS
        self._fields, self._options, self._bytes = MOST_FIELDS, _MOST_OPTIONS, _MOST_PREFILLED

    def field(
        self, shape: Shape, key: str, required: bool, value: Json, defaults: bool, depth: int
    ) -> Field:
        if value is ABSENT and defaults:
            value = self._default(shape, required)
        raw = Field(
            f"f{next(self._numbers)}",
            _label(shape.keywords.get("title") or key),
            description=one_line(shape.keywords.get("description", ""), 1000),
            required=required,
        )
        plain = replace(
            raw,
            hint=_hint(shape),
            offers_null=shape.nullable and not required,
            blank=None if shape.nullable and required else ABSENT,
        )
        if group := self._object(plain, shape, value, defaults, depth):
            return group
        for field in self._controls(plain, shape):
            field = replace(field, blank=value) if value in ("", []) else field
            rows = len(value) * (1 + len(field.options) // 20) if isinstance(value, list) else 0
            if rows > self._rows:
                break
            texts = _texts(field, value)
            if value is ABSENT or _same(Reading(texts).value(field), value):
                self._rows -= rows
                self.shown |= texts
                return field
        self.shown[raw.name] = [json_text(value)]
        return raw

    def _default(self, shape: Shape, required: bool) -> Json:
        value = shape.keywords.get("default", ABSENT)
        if value is ABSENT and required:
            value = shape.keywords.get("const", ABSENT)
        if value is ABSENT or self._bytes < 0:
            return ABSENT
        self._bytes -= len(values.dump(value))
        return value if self._bytes >= 0 else ABSENT

    def _object(
        self, field: Field, shape: Shape, value: Json, defaults: bool, depth: int
    ) -> Field | None:
        keywords = shape.keywords
        if shape.type != "object" or depth >= _DEEPEST or keywords.keys() & {"enum", "const"}:
            return None
        declared, needed = keywords.get("properties", {}), keywords.get("required", ())
        other = keywords.get("additionalProperties", True)
        schemas = {key: declared.get(key, other) for key in (*declared, *needed)}
        schemas = {key: schema for key, schema in schemas.items() if schema is not False}
        if len(schemas) > self._fields or not (schemas or other is False):
            return None
        given = isinstance(value, dict) and value.keys() <= schemas.keys()
        if not (given or value is ABSENT or (value is None and shape.nullable)):
            return None
        self._fields -= len(schemas)
        members = {}
        for key, schema in schemas.items():
            inner = shape_of(schema, self._document, shape.references)
            if not (depth == 0 and self._omit and self._omit(key, inner)):
                part = value.get(key, ABSENT) if given else ABSENT
                use_defaults = defaults and not given
                members[key] = self.field(inner, key, key in needed, part, use_defaults, depth + 1)
        self.shown[f"{field.name}.given"] = ["on"] * given
        self.shown[f"{field.name}.null"] = ["on"] * (value is None)
        return replace(field, kind="object", members=members)

    def _controls(self, field: Field, shape: Shape) -> Iterator[Field]:
        """The best first. A later one may be able to show a value that it cannot."""
        if shape.type == "array" and "enum" not in shape.keywords:
            items = shape_of(shape.keywords.get("items"), self._document, shape.references)
            blank = [] if field.required else field.blank
            for each in self._scalars(replace(field, many=True, blank=blank), items):
                if shape.keywords.get("uniqueItems") and 0 < len(each.options) <= _MOST_TICKS:
                    yield replace(each, ticked=True)
                yield each
        else:
            yield from self._scalars(field, shape)

    def _scalars(self, field: Field, shape: Shape) -> Iterator[Field]:
        keywords = shape.keywords
        if 0 < len(options := _options(shape, self._options)) <= self._options:
            self._options -= len(options)
            blank = field.blank if field.many else ABSENT
            null = field.offers_null and field.many
            yield replace(field, kind="choice", options=options, blank=blank, offers_null=null)
        elif shape.type in ("integer", "number"):
            # A phone's keypad for numbers has no minus.
            signed = keywords.get("minimum", keywords.get("exclusiveMinimum", -1)) < 0
            yield replace(field, kind="number", keypad="text" if signed else _KEYPADS[shape.type])
        elif shape.type == "string":
            form = keywords.get("format")
            long = keywords.get("maxLength", 0) > _LONGEST_LINE or "contentMediaType" in keywords
            kinds: list[Kind] = [form] if form in ("date", "date-time") else []
            kinds += ["long"] if long and not form else ["text", "long"]
            keypad = _KEYPADS.get(form or "", "text")
            yield from (replace(field, kind=kind, keypad=keypad) for kind in kinds)


def _options(shape: Shape, most: int) -> list[Option]:
    keywords = shape.keywords
    if shape.constants:
        named = [(each.get("title"), each["const"]) for each in shape.constants[: most + 1]]
    elif "const" in keywords or "enum" in keywords:
        allowed = [keywords["const"]] if "const" in keywords else keywords["enum"][: most + 1]
        named = [(None, each) for each in allowed]
    elif shape.type == "boolean":
        named = [("Yes", True), ("No", False)]
    else:
        return []
    if shape.nullable and all(value is not None for _, value in named):
        named.append((None, None))
    # Among other types, text keeps its quotes, or "1" and 1 would look alike.
    texts = [value for _, value in named if value is not None]
    bare = all(isinstance(text, str) and text != "null" for text in texts)
    return [
        Option(_label(title or (value if bare and value is not None else _compact(value))), value)
        for title, value in named
    ]


def _texts(field: Field, value: Json) -> dict[str, list[str]]:
    """What its controls would hold. They lack whatever they cannot."""
    if value is None and field.offers_null:
        return {f"{field.name}.null": ["on"]}
    items = value if field.many and isinstance(value, list) else [value]
    rows = [row for item in items if item is not ABSENT and (row := _row(field, item))]
    if field.ticked:
        rows.sort(key=lambda row: int(row[0]))
    return {field.name: [row[0] for row in rows], f"{field.name}.zone": [row[-1] for row in rows]}


def _row(field: Field, item: Json) -> Sequence[str]:
    if field.kind == "choice":
        return [str(at) for at, each in enumerate(field.options) if _same(each.value, item)][:1]
    if field.kind == "number":
        return [repr(item)] if type(item) in (int, float) else []
    with suppress(TypeError):
        if kept := _KEPT[field.kind].fullmatch(item):
            return kept.groups()
    return []


def _same(read: Json, value: Json) -> bool:
    return read is not ABSENT and values.equal(read, value) and type(read) is type(value)


def _compact(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def _label(text: str) -> str:
    """In quotes if any of it would not be seen."""
    plain = text and text.isprintable() and text == " ".join(text.split())
    return one_line(text if plain else json.dumps(text).replace("  ", r" \u0020"), _LONGEST_LINE)


def _hint(shape: Shape) -> str:
    said = [words.format(shape.keywords[k]) for k, words in _BOUNDS.items() if k in shape.keywords]
    kind = {"integer": ["a whole number"], "number": ["a number"]}.get(shape.type or "", [])
    return ", ".join([*kind, *said]).capitalize()
