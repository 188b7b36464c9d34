"""Shapes in words."""

import math

from wfq.definition.connections.scalars import Scalars
from wfq.definition.connections.shapes import CONTAINERS, Shape
from wfq.definition.phrases import listed, quoted
from wfq.model.schema_types import TYPES

_UNITS = {"string": "character", "array": "item", "object": "field"}
_ASSERTIONS = {"pattern": "matching", "format": "in the format", "multipleOf": "divisible by"}


def in_words(shapes: list[Shape]) -> str:
    if len({shape.kind for shape in shapes}) == len(TYPES) - 1:
        return "of any type"
    return listed(dict.fromkeys(word for shape in shapes for word in _words(shape)), "or")


def sized(shape: Shape) -> str:
    fewest, most = shape.size
    noun, unit = TYPES[shape.kind], _UNITS[shape.kind]
    if most == math.inf:
        return f"{noun} of {int(fewest)} or more {unit}s" if fewest else noun
    span = f"{int(most)}" if fewest == most else f"{int(fewest)} to {int(most)}"
    return f"{noun} of {span} {unit}{'' if span == '1' else 's'}"


def _words(shape: Shape) -> list[str]:
    if shape.kind in CONTAINERS:
        return [TYPES[shape.kind]]
    scalars = Scalars(shape)
    if shape.said("enum") or shape.said("const"):
        return [quoted(value) for value in scalars.values or ()]
    if shape.kind == "string":
        words = [sized(shape)]
    else:
        words = [TYPES["integer" if scalars.whole else shape.kind]]
    if shape.kind == "number":
        (low, above), (high, below) = scalars.low, scalars.high
        if low != -math.inf:
            words.append(f"{'above' if above else 'from'} {quoted(low)}")
        if high != -math.inf:
            words.append(f"{'below' if below else 'up to'} {quoted(-high)}")
    words += [f"{_ASSERTIONS[word]} {quoted(demand)}" for word, demand in scalars.assertions]
    return [" ".join(words)]
