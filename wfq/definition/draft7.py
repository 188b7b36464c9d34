"""Whether a schema is one that wfq can enforce: draft-07, self-contained, with no unknown word.

The metaschema would let unknown keywords and dangling references pass, and give no positions, so
the keywords are checked from a table here.
"""

import re
import warnings
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from urllib.parse import unquote

from wfq.definition.issues import Findings, Place, dotted
from wfq.definition.phrases import choose, listed, nearest, quoted
from wfq.model.schema_types import ANNOTATIONS, TYPES
from wfq.model.values import Json

FORMATS = (
    *("date-time", "date", "time", "email", "idn-email", "hostname", "idn-hostname", "ipv4"),
    *("ipv6", "uri", "uri-reference", "iri", "iri-reference", "uri-template", "json-pointer"),
    *("relative-json-pointer", "regex", "uuid", "artifact-ref"),
)


def _is_number(value: Json) -> bool:
    return type(value) in (int, float)


def _is_names(value: Json) -> bool:
    texts = isinstance(value, list) and all(isinstance(name, str) for name in value)
    return texts and len(set(value)) == len(value)


_ONE_SCHEMA = ("additionalItems", "additionalProperties", "contains", "propertyNames", "items")
_ON_THE_SAME_VALUE = ("not", "if", "then", "else")
_LISTS = ("allOf", "anyOf", "oneOf")
BY_NAME = ("properties", "patternProperties", "definitions", "dependencies")
_SHAPES: list[tuple[tuple[str, ...], str, Callable[[Json], bool]]] = [
    ((*_ONE_SCHEMA, *_ON_THE_SAME_VALUE, "const", "default"), "", lambda value: True),
    (_LISTS, "a list of one or more schemas", lambda value: type(value) is list and value != []),
    (BY_NAME, "a mapping", lambda value: isinstance(value, dict)),
    (("enum", "examples"), "a list", lambda value: isinstance(value, list)),
    (("required",), "a list of distinct field names, set beside properties", _is_names),
    (("uniqueItems", "readOnly", "writeOnly"), "true or false", lambda value: type(value) is bool),
    (("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), "a number", _is_number),
    (("multipleOf",), "a number above 0", lambda value: _is_number(value) and value > 0),
    (
        ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
        "a whole number, 0 or more",
        lambda value: _is_number(value) and value >= 0 and value % 1 == 0,
    ),
    (
        ("type",),
        'a type\'s name or a list of distinct ones, with "null" in quotes',
        lambda value: isinstance(value, str) or (_is_names(value) and value != []),
    ),
    (
        (
            *("$ref", "$schema", "$comment", "title", "description", "pattern", "format"),
            *("contentMediaType", "contentEncoding"),
        ),
        "a string",
        lambda value: isinstance(value, str),
    ),
]
_KEYWORDS = {word: (shape, test) for words, shape, test in _SHAPES for word in words}
_ELSEWHERE = {
    "$id": "Remove it: a schema refers to its own parts by #/definitions/name.",
    "$defs": "Draft-07 calls it definitions.",
    "prefixItems": "Draft-07 writes it as items, with a list.",
    "nullable": 'Write type: [string, "null"] or the like.',
}


def check_schema(schema: Json, at: Place, findings: Findings) -> bool:
    """Report what is wrong with the schema. True if values can be checked against it."""
    if isinstance(schema, bool):
        return True
    before = len(findings.errors)
    check = _Check(at, findings)
    check.visit(schema, at)
    check.references()
    return len(findings.errors) == before and findings.readable(at)


def pointer(reference: str) -> list[str] | None:
    """The keys that a local `$ref` leads through, or None if it is not local."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    return [key.replace("~1", "/").replace("~0", "~") for key in unquote(reference).split("/")[1:]]


def metaschema(itself: Json) -> dict[str, Json]:
    """The schema of schemas, for an editor. `itself` is a reference to where it will be put."""
    names, several = {"type": "array", "items": {"type": "string"}}, {"type": "array"}
    keywords: dict[str, Json] = {word: {} for word in _KEYWORDS}
    keywords |= dict.fromkeys((*_ONE_SCHEMA, *_ON_THE_SAME_VALUE), itself)
    keywords |= dict.fromkeys(_LISTS, several | {"items": itself, "minItems": 1})
    keywords |= {word: {"type": "object", "additionalProperties": itself} for word in BY_NAME}
    keywords["dependencies"]["additionalProperties"] = {"anyOf": [itself, names]}
    keywords |= {
        "type": {"anyOf": [{"enum": list(TYPES)}, several | {"items": {"enum": list(TYPES)}}]},
        "items": {"anyOf": [itself, several | {"items": itself}]},
        "required": names,
        "enum": several,
        "format": {"type": "string", "examples": list(FORMATS)},
    }
    return {"type": ["object", "boolean"], "properties": keywords, "additionalProperties": False}


class _Check:
    def __init__(self, root: Place, findings: Findings) -> None:
        self._root = root
        self._findings = findings
        self._references: dict[Place, str] = {}
        # For each schema, those that apply to the very same value. A cycle here never ends.
        self._same_value: dict[Place, list[Place]] = {}

    def visit(self, schema: Json, at: Place) -> None:
        self._same_value[at] = []
        if isinstance(schema, bool):
            return
        if not isinstance(schema, dict):
            example = schema if isinstance(schema, str) and schema in TYPES else "object"
            self._refuse(at, "is not a schema.", f"Write a mapping such as {{ type: {example} }}.")
            return
        sound = {word: value for word, value in schema.items() if self._keyword(word, value, at)}
        self._meanings(sound, at)
        for place, member in _members(sound, at):
            word = place[len(at)]
            if word in (*_ON_THE_SAME_VALUE, *_LISTS, "dependencies") and "$ref" not in sound:
                self._same_value[at].append(place)
            if word != "dependencies" or not _is_names(member):
                self.visit(member, place)

    def references(self) -> None:
        if not self._references:
            return
        depth = len(self._root)
        places = {tuple(map(str, place[depth:])): place for place in self._same_value}
        for at, reference in self._references.items():
            keys = pointer(reference)
            if keys is None:
                cause = f"is {quoted(reference)}, and external references are not supported."
                self._refuse((*at, "$ref"), cause, "Refer to #/definitions/name in this schema.")
            elif tuple(keys) in places:
                self._same_value[at].append(places[tuple(keys)])
            else:
                known = ("/".join(("#", *keys)) for keys in places)
                mend = self._findings.suggest(reference, known, "Add it under definitions.")
                self._refuse((*at, "$ref"), f"is {quoted(reference)}, which names no schema.", mend)
        try:
            TopologicalSorter(self._same_value).prepare()
        except CycleError as error:
            at = next(place for place in error.args[1] if place in self._references)
            mend = "A schema may refer to itself only for a field or an item."
            self._refuse((*at, "$ref"), "leads back to itself for ever.", mend)

    def _keyword(self, word: str, value: Json, at: Place) -> bool:
        if word not in _KEYWORDS:
            near = nearest(word, _KEYWORDS, 0.75)
            mend = f"Did you mean {near}?" if near else "If it is a field, put it under properties."
            cause = f"{dotted(at)} has {quoted(word)}, which is not a supported draft-07 keyword."
            mend = _ELSEWHERE.get(word, mend)
            self._findings.error((*at, word), "invalid-schema", cause, mend, on_key=True)
            return False
        shape, fits = _KEYWORDS[word]
        if not fits(value) or (word == "items" and value == []):
            shape = shape or "a schema or a list of one or more"
            self._refuse((*at, word), f"cannot be {quoted(value)}.", f"Write {shape}.")
            return False
        return True

    def _meanings(self, schema: dict[str, Json], at: Place) -> None:
        types = schema.get("type", [])
        types = [types] if isinstance(types, str) else types
        for name in types:
            if name not in TYPES:
                mend = choose({"list": "array", "int": "integer"}.get(name, name), TYPES)
                self._refuse((*at, "type"), f"names {quoted(name)}, which is no type.", mend)
        if "pattern" in schema:
            self._pattern(schema["pattern"], (*at, "pattern"))
        for pattern in schema.get("patternProperties", ()):
            self._pattern(pattern, (*at, "patternProperties", pattern))
        if "format" in schema:
            self._format(schema["format"], types, (*at, "format"))
        if "$schema" in schema and (at != self._root or "draft-07/" not in schema["$schema"]):
            cause = "may only name draft-07, at the top of a schema."
            self._refuse((*at, "$schema"), cause, "Remove it.")
        if "$ref" in schema:
            self._references[at] = schema["$ref"]
            if ignored := [word for word in schema if word not in ANNOTATIONS and word != "$ref"]:
                cause = f"{dotted(at)} has {listed(ignored)} beside $ref, which draft-07 ignores."
                self._findings.warn(at, "invalid-schema", cause, "Combine them with allOf.")

    def _pattern(self, pattern: str, at: Place) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                re.compile(pattern)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            cause = f"is not a regular expression: {error}."
            self._refuse(at, cause, "Write it in the syntax of Python's re module.")

    def _format(self, name: str, types: list[str], at: Place) -> None:
        if name == "artifact-ref" and types != ["string"]:
            cause = f"{dotted(at[:-1])} is an artifact-ref, which is always a string."
            self._findings.error(at, "invalid-artifact-ref", cause, "Give it type: string.")
        elif name not in FORMATS:
            cause = f"{dotted(at)} is {quoted(name)}, an unknown format that checks nothing."
            mend = choose({"url": "uri"}.get(name, name), FORMATS)
            self._findings.warn(at, "invalid-schema", cause, mend)

    def _refuse(self, at: Place, cause: str, mend: str) -> None:
        self._findings.error(at, "invalid-schema", f"{dotted(at)} {cause}", mend)


def _members(schema: dict[str, Json], at: Place) -> Iterator[tuple[Place, Json]]:
    for word, value in schema.items():
        if word in BY_NAME:
            yield from (((*at, word, name), member) for name, member in value.items())
        elif word in _LISTS or (word == "items" and isinstance(value, list)):
            yield from (((*at, word, index), member) for index, member in enumerate(value))
        elif word in _ONE_SCHEMA or word in _ON_THE_SAME_VALUE:
            yield (*at, word), value
