import random

import pytest

from wfq.definition.connections.classifying import Target
from wfq.model.schemas import Schema

STRING, INTEGER, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
BOOLEAN, NULL = {"type": "boolean"}, {"type": "null"}
CLOSED = {"additionalProperties": False}


def record(optional=(), **fields):
    required = [name for name in fields if name not in optional]
    return {"type": "object", "properties": fields, "required": required}


def list_of(items, **more):
    return {"type": "array", "items": items, **more}


def map_of(values):
    return {"type": "object", "additionalProperties": values}


def either(*choices):
    return {"anyOf": list(choices)}


def tree(leaf):
    return record(value=leaf, children=list_of({"$ref": "#"}))


def named(schema):
    return {"$ref": "#/definitions/it", "definitions": {"it": schema}}


def tagged(tag, **fields):
    return record(tag={"const": tag}, **fields)


INTRICATE = {"type": "string", "pattern": "^a", "not": {"pattern": "b$"}}
CHECKED = [
    (STRING, STRING),
    (INTEGER, NUMBER),
    (STRING, {"type": ["string", "null"]}),
    ({"const": "a"}, STRING),
    ({"enum": ["a", "b"]}, {"enum": ["c", "b", "a"]}),
    ({"enum": ["a", "b"]}, either({"const": "a"}, {"const": "b"})),
    ({"enum": [1, 2.0]}, INTEGER | {"maximum": 2}),
    ({"enum": ["ab", "ac"]}, STRING | {"pattern": "^a"}),
    (BOOLEAN, {"enum": [True, False]}),
    (INTEGER | {"minimum": 1, "maximum": 2}, {"enum": [1, 2]}),
    (INTEGER | {"exclusiveMinimum": 0}, NUMBER | {"minimum": 1}),
    (NUMBER | {"exclusiveMaximum": 5}, NUMBER | {"maximum": 5}),
    (NUMBER | {"multipleOf": 4}, INTEGER | {"multipleOf": 2}),
    (STRING | {"minLength": 2, "format": "email"}, STRING | {"minLength": 1, "format": "email"}),
    (INTRICATE, INTRICATE),
    (list_of(INTEGER, minItems=2), list_of(NUMBER, minItems=1)),
    (list_of([INTEGER, NUMBER], additionalItems=False), list_of(NUMBER, maxItems=2)),
    (list_of(STRING, uniqueItems=True, maxItems=3), list_of(STRING, uniqueItems=True)),
    (record(a=STRING, b=INTEGER), record(a=STRING)),
    (record(a=STRING), record(["b"], a=STRING, b=INTEGER)),
    (record(a=INTEGER) | CLOSED, record(["b"], a=NUMBER, b=STRING) | CLOSED),
    (record(a=record(b=list_of(INTEGER))), record(a=record(b=list_of(NUMBER)))),
    (record(a=STRING), record(a={})),
    (record(a=INTEGER) | CLOSED, map_of(NUMBER)),
    (map_of(INTEGER), map_of(NUMBER)),
    ({"const": {"a": [1]}}, record(a=list_of(INTEGER))),
    (either(STRING, INTEGER), either(NUMBER, STRING, NULL)),
    (tagged("a", n=INTEGER), {"oneOf": [tagged("a", n=NUMBER), tagged("b")]}),
    ({"allOf": [record(a=STRING), record(b=STRING)]}, record(a=STRING, b=STRING)),
    (STRING, {"not": NULL}),
    (named(INTEGER), NUMBER),
    (tree(INTEGER), tree(NUMBER)),
    (tree(INTEGER), record(children=list_of(record(value=NUMBER)))),
]
RUNTIME = [
    (True, STRING),
    (STRING, True),
    ({}, {}),
    (named({"description": "anything"}), STRING),
    (NUMBER, INTEGER),
    ({"type": ["string", "null"]}, STRING),
    ({"enum": ["a", "b"]}, {"enum": ["a"]}),
    (STRING, {"enum": ["a"]}),
    (BOOLEAN, {"const": True}),
    (INTEGER, INTEGER | {"minimum": 0}),
    (NUMBER | {"minimum": 0}, NUMBER | {"exclusiveMinimum": 0}),
    (STRING, STRING | {"maxLength": 5}),
    (STRING, STRING | {"format": "uri"}),
    (STRING | {"pattern": "^a"}, STRING | {"pattern": "^b"}),
    ({"type": "array"}, list_of(STRING)),
    (list_of(NUMBER), list_of(INTEGER)),
    (list_of(STRING), list_of(STRING, minItems=1)),
    (list_of(STRING), list_of(STRING, uniqueItems=True)),
    (record(["a"], a=STRING), record(a=STRING)),
    (record(a=STRING), record(b=STRING)),
    (record(a={}), record(a=STRING)),
    (record(a=STRING), record(a=STRING) | CLOSED),
    (record(["b"], a=STRING, b=STRING) | CLOSED, record(a=STRING) | CLOSED),
    (record(a=STRING), map_of(STRING)),
    (record(a=STRING), record(a=STRING) | {"dependencies": {"a": ["b"]}}),
    (either(record(a=STRING), record(a=INTEGER)), record(a=STRING)),
    (either(record(a=STRING), record(b=STRING)), record(["a"], a=STRING)),
    (INTEGER, {"oneOf": [NUMBER, INTEGER | {"minimum": 0}]}),
    (STRING, {"not": {"const": "a"}}),
    (tree(NUMBER), tree(INTEGER)),
]
MISMATCH = [
    (STRING, INTEGER),
    (BOOLEAN, INTEGER),
    (NULL, STRING),
    (list_of(STRING), STRING),
    ({"const": 1}, {"const": True}),
    ({"const": 1.5}, INTEGER),
    ({"enum": ["a", "b"]}, {"enum": ["c"]}),
    ({"const": "nobody"}, STRING | {"format": "email"}),
    (INTEGER | {"maximum": 0}, INTEGER | {"minimum": 1}),
    (NUMBER | {"maximum": 1}, NUMBER | {"exclusiveMinimum": 1}),
    (NUMBER | {"minimum": 0.2, "maximum": 0.8}, INTEGER),
    (STRING | {"maxLength": 2}, STRING | {"minLength": 3}),
    (list_of(STRING), list_of(INTEGER)),
    (either(list_of(STRING), NULL), list_of(INTEGER)),
    (list_of(STRING, maxItems=1), list_of(STRING, minItems=2)),
    (list_of([STRING, STRING]), list_of([STRING, INTEGER])),
    (record(a=STRING), record(a=INTEGER)),
    (record(["a"], a=STRING), record(["a"], a=INTEGER)),
    ({"properties": {"a": STRING}}, {"properties": {"a": INTEGER}}),
    (record(a=list_of(record(b=STRING))), record(a=list_of(record(b=BOOLEAN)))),
    (record(a=STRING) | CLOSED, record(b=STRING)),
    (record(a=STRING, b=STRING), record(a=STRING) | CLOSED),
    (map_of(STRING), map_of(INTEGER)),
    ({"const": {"a": 1}}, {"const": {"a": 2}}),
    (either(STRING, NULL), either(INTEGER, BOOLEAN)),
    (tagged("c"), {"oneOf": [tagged("a"), tagged("b")]}),
    (either(record(a=STRING, b=NULL), record(a=NULL, b=STRING)), record(a=NULL, b=NULL)),
    (named(STRING), named(INTEGER)),
    (tree(STRING), tree(INTEGER)),
    (STRING, False),
]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (*pair, name)
        for name, pairs in {"checked": CHECKED, "runtime": RUNTIME, "mismatch": MISMATCH}.items()
        for pair in pairs
    ],
)
def test_a_pair_of_schemas_has_its_class(source, target, expected):
    assert Target(target).fit(source).verdict == expected


def test_schemas_that_multiply_out_too_far_are_left_to_run_time():
    wide = {"allOf": [either(record(**{f"a{n}": NULL}), record(b=NULL)) for n in range(40)]}
    fit = Target(record(b=NULL)).fit(wide)
    assert (fit.verdict, fit.expects) == ("runtime", "has a schema too intricate to compare")


def test_a_failed_assumption_about_recursion_proves_nothing_else():
    def knot(leaf):
        link = {"$ref": "#/definitions/link"}
        node = record(link=link, value=leaf)
        return {"definitions": {"node": node, "link": record(["to"], to=NODE)}}, link

    (given, link), (wanted, other_link) = knot(NUMBER), knot(INTEGER)
    source = given | record(a=NODE, b=link)
    target = wanted | either(record(a=NODE), record(b=other_link))
    assert Target(target).fit(source).verdict == "runtime"


NODE = {"$ref": "#/definitions/node"}
SCALARS = [None, True, False, -1, 0, 0.5, 1, 2, 2.5, 3, 100, "", "a", "b", "ab", "abc"]
FIELDS = ["a", "b"]


def some_schema(dice, depth=0):
    def some(**keywords):
        return {word: dice.choice(each) for word, each in keywords.items() if dice.random() < 0.25}

    def inner():
        return {"$ref": "#"} if dice.random() < 0.1 else some_schema(dice, depth + 1)

    match dice.randrange(9 if depth < 2 else 4):
        case 0:
            return STRING | some(minLength=[1, 2], maxLength=[0, 2], pattern=["^a", "b"])
        case 1:
            bounds = some(minimum=[0, 0.5, 2], exclusiveMaximum=[1, 3], multipleOf=[0.5, 2])
            return dice.choice([INTEGER, NUMBER]) | bounds
        case 2:
            return {"enum": dice.sample([*SCALARS, [], [1], {"a": 1}], dice.randint(1, 3))}
        case 3:
            return dice.choice([BOOLEAN, NULL, {"type": ["string", "null"]}, {}, False])
        case 4:
            items = inner() if dice.random() < 0.7 else [inner(), inner()]
            more = some(minItems=[1, 2], maxItems=[1], uniqueItems=[True], additionalItems=[False])
            return list_of(items, **more)
        case 5 | 6:
            fields = {name: inner() for name in FIELDS if dice.random() < 0.8}
            more = some(additionalProperties=[False, False, NUMBER], minProperties=[1, 2])
            return record(dice.sample(FIELDS, dice.randint(0, 2)), **fields) | more
    branches = [some_schema(dice, depth + 1) for _ in range(3)]
    word = dice.choice(["anyOf", "anyOf", "oneOf", "allOf", "not", "if"])
    if word == "if":
        return dict(zip(("if", "then", "else"), branches, strict=True))
    return {word: branches[0] if word == "not" else branches[:2]}


def altered(dice, schema):
    """A near relative, since two strangers nearly always differ at the top."""
    if not isinstance(schema, dict) or "$ref" in schema:
        return schema
    if dice.random() < 0.2:
        return some_schema(dice, 2)
    copy = {word: value for word, value in schema.items() if dice.random() < 0.9}
    for word, value in copy.items():
        if word == "properties":
            copy[word] = {name: altered(dice, member) for name, member in value.items()}
        elif word in ("items", "anyOf", "oneOf", "allOf", "not", "then"):
            many = isinstance(value, list)
            copy[word] = [altered(dice, each) for each in value] if many else altered(dice, value)
    return copy


def some_value(dice, schema, root, depth=0):
    """A value that may well fit, with no field that its schema does not describe."""
    if not isinstance(schema, dict) or depth > 5:
        return dice.choice(SCALARS)
    if "$ref" in schema:
        return some_value(dice, root, root, depth + 1)
    if "enum" in schema:
        return dice.choice(schema["enum"])
    if branches := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return some_value(dice, dice.choice(branches), root, depth)
    if "items" in schema:
        items = schema["items"] if isinstance(schema["items"], list) else [schema["items"]] * 2
        return [some_value(dice, each, root, depth + 1) for each in items[: dice.randint(0, 2)]]
    if "properties" in schema:
        fields = schema["properties"].items()
        return {k: some_value(dice, v, root, depth + 1) for k, v in fields if dice.random() < 0.8}
    return dice.choice(SCALARS)


def reaches(value, path):
    for key in path:
        if (isinstance(value, dict) and key in value) or (
            isinstance(value, list) and isinstance(key, int) and key < len(value)
        ):
            value = value[key]
        else:
            return False
    return True


@pytest.mark.parametrize("seed", range(3))
def test_no_value_breaks_a_checked_connection_or_fits_the_place_of_a_mismatch(seed):
    dice = random.Random(seed)
    tried = {"checked": 0, "mismatch": 0}
    for _ in range(700):
        source = some_schema(dice)
        target = altered(dice, source) if dice.random() < 0.7 else some_schema(dice)
        fit = Target(target).fit(source)
        if fit.verdict == "runtime" or source == target:
            continue
        given, wanted = Schema(source), Schema(target)
        for value in (some_value(dice, source, source) for _ in range(15)):
            if given.misfit(value, "") is None:
                fits = wanted.misfit(value, "") is None
                if fit.verdict == "checked" or fit.total or reaches(value, fit.path):
                    tried[fit.verdict] += 1
                    assert fits == (fit.verdict == "checked"), (source, target, value, fit)
    assert min(tried.values()) > 150
