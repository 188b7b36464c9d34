"""Random schemas, each with a value that fits it."""

from tests.pages.visiting import MARKUP

NAMES = ["a", "a.b", "a[]", "[0]", "action", "__proto__", "", " ", "f1", "json", "é\n", MARKUP]
TEXTS = ["", " x ", "a\nb", "\nfirst", "a\r\nb", "nul\0", "\x85\u2028😀", "null", "1", MARKUP]
NUMBERS = [0, -7, 2**64 + 1, 10**40, 0.1, 1.0, -2.5e-9, 1e22, 1234567.891]
ANY = [*TEXTS, *NUMBERS, True, False, None, [], {}, {"x": [1, None]}]
SCALARS = [
    ({"type": "string"}, TEXTS),
    ({"type": "string", "maxLength": 900}, TEXTS),
    ({"type": "number"}, NUMBERS),
    ({"type": "integer"}, [n for n in NUMBERS if isinstance(n, int)]),
    ({"type": "boolean"}, [True, False]),
    ({"type": "string", "format": "date"}, ["2026-02-28", "0001-01-01"]),
    (
        {"type": "string", "format": "date-time"},
        ["2026-03-29T02:30:00Z", "2026-01-01T00:00:07-03:30", "2026-01-01T00:00:00.120Z"],
    ),
    ({"type": ["string", "number"]}, [*TEXTS, *NUMBERS]),
    ({}, ANY),
]


def sample(random):
    definitions = {}
    schema, value = _part(random, definitions, 0)
    return schema | {"definitions": definitions}, value


def _part(random, definitions, depth):
    kind = random.random()
    if depth < 3 and kind < (0.3 if depth else 0.8):
        parts = {name: _part(random, definitions, depth + 1) for name in random.sample(NAMES, 4)}
        value = {name: each for name, (_, each) in parts.items() if random.random() < 0.7}
        schema = {"type": "object", "properties": {name: s for name, (s, _) in parts.items()}}
        schema["required"] = [name for name in value if random.random() < 0.5]
        value |= {"undeclared": 1} if random.random() < 0.05 else {}
    else:
        options = [each for at, each in enumerate(ANY) if each != 1 and random.random() < 0.15]
        schema, pool = random.choice([*SCALARS, *[({"enum": options}, options)] * 3 * any(options)])
        value = random.choice(pool)
        if kind > 0.75:
            value = random.sample(pool, random.randint(0, min(3, len(pool))))
            schema = {"type": "array", "items": schema, "uniqueItems": pool is options}
    if random.random() < 0.2:
        schema, value = {"anyOf": [schema, {"type": "null"}]}, random.choice([value, None])
    if random.random() < 0.2:
        definitions[f"{len(definitions)}/ ~"] = schema
        schema = {"$ref": f"#/definitions/{len(definitions) - 1}~1%20~0"}
    return schema, value
