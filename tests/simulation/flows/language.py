"""The language as docs/flow.md has it, read from the written definition with none of wfq's code."""

import json
import operator

from tests.simulation.truth import ABSENT


class Shape:
    def __init__(self, steps):
        self.steps, self.above, self.loops = steps, {}, {}
        for name, step in steps.items():
            self.above[name] = {*step["needs"]}.union(*(self.above[n] for n in step["needs"]))
            if "exit" in step:
                first, path = step["exit"]["rework"], (name, *self.above[name])
                self.loops[name] = {each for each in path if first in (each, *self.above[each])}

    def around(self, name):
        """The last steps of the loops that hold it, innermost first."""
        return [last for last, body in self.loops.items() if name in body]

    def humans_above(self, name):
        return sorted(each for each in self.above[name] if self.steps[each]["kind"] == "human")


def needs_a_person(work):
    return "money" in work.get("side_effects", ()) and "authority" not in work


def is_binding(step):
    """Once it is done, only an undo or a person has it done again."""
    return "undo" in step or "money" in step.get("side_effects", ())


def is_timed(step):
    return "duration" in step or "until" in step


def picks_items(step):
    return '"item.' in json.dumps(step.get("when"))


def walk(value, fields):
    for field in fields:
        members = dict(enumerate(value)) if isinstance(value, list) else value
        key = int(field) if field.isdigit() else field
        value = members.get(key, ABSENT) if isinstance(members, dict) else ABSENT
    return value


def filled(mapping, read):
    """ABSENT if a reference with no default leads nowhere."""
    if isinstance(mapping, list):
        members = [filled(member, read) for member in mapping]
        return ABSENT if ABSENT in members else members
    if not (isinstance(mapping, dict) and "$ref" in mapping):
        return mapping
    value = read(mapping["$ref"])
    return filled(mapping["default"], read) if value is ABSENT and "default" in mapping else value


def holds(when, read):
    """True, False, or None if it fails its step."""
    if when is None:
        return True
    [(test, operand)] = (pair for pair in when.items() if pair[0] != "ref")
    if test in ("all", "any"):
        verdicts = (holds(part, read) for part in operand)
        return next((each for each in verdicts if each is not (test == "all")), test == "all")
    value = read(when["ref"])
    if test == "exists":
        return (value is not ABSENT) == operand
    if value is ABSENT:
        return None
    if test in ("equals", "not_equals", "in"):
        members = operand if test == "in" else [operand]
        return (json.dumps(value) in map(json.dumps, members)) != (test == "not_equals")
    order = getattr(operator, {"gte": "ge", "lte": "le"}.get(test, test))
    return order(value, operand) if type(value) is type(operand) else None
