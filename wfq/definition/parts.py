"""Reading one part of a file against its model, and saying what pydantic found.

A field with a fault is reported once and set aside, and the part is read again without it. The
rules then still see everything else that the part holds.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from pydantic import ValidationError

from wfq.definition.format.fields import Mistake, Part
from wfq.definition.format.flow import GROUPS, ONLY_LITERALS, TESTS, Exit, When
from wfq.definition.format.steps import STEP_KINDS, Step, WaitStep
from wfq.definition.format.triggers import TRIGGER_TYPES, Trigger
from wfq.definition.format.undo import NOT_IN_AN_UNDO
from wfq.definition.format.workflow import NESTED
from wfq.definition.issues import Findings, Place, dotted
from wfq.definition.phrases import choose, listed, nearest, quoted
from wfq.model.instances import UNDO
from wfq.model.schema_types import type_of
from wfq.model.values import Json

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_Model = TypeVar("_Model", bound=Part)

# For each required field: a mend for its absence, and a value that takes its place once it has
# been set aside.
_REQUIRED: dict[str, tuple[str, Json]] = {
    "version": ("Add version: 2.", 2),
    "name": ("Add name: and the file's name without .workflow.yaml.", "unnamed"),
    "runs_on": ("Add runs_on: local or runs_on: cloud.", "local"),
    "steps": ("Add steps: with at least one step beneath it.", {"none": None}),
    "uses": ("Add uses: and the name of a folder in actions/.", "A_NONE"),
    "argv": ("Add the program and its arguments, as in argv: [python3, report.py].", ["true"]),
    "lane": ("Add a lane, such as lane: openaiLow.", "sol"),
    "output": ("Add a JSON Schema for what the step must answer.", True),
    "question": ("Add the question to ask.", "none"),
    "workflow": ("Add the other workflow's name.", "unnamed"),
    "cron": ('Add five cron fields, as in cron: "0 8 * * *".', "0 8 * * *"),
    "timezone": ("Add an IANA zone, as in timezone: Europe/Paris or timezone: UTC.", "UTC"),
    "at": ("Add a time, as in at: 2026-10-01T09:00:00-07:00.", "2026-10-01T16:00:00Z"),
    "minutes": ("Add the period, as in minutes: 15.", 15),
    "queue": ("Add the queue's name.", "unnamed"),
    "ref": ("Add what to test, as in ref: steps.check.output.ok.", None),
    "equals": (f"Add one test: {listed(TESTS, 'or')}.", None),
    "when": ("Add the condition that ends the loop, as in when: { ref: …, equals: true }.", None),
    "rework": ("Add the step to go back to: this one, or one that it follows.", None),
    "max_iterations": ("Add the most times that the steps may run, as in max_iterations: 3.", None),
}
_EXPECTED = {
    "string_type": "a string",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
}
_NESTED: dict[str, type[Part]] = {**NESTED, "exit": Exit, "when": When, "all": When, "any": When}
# What other tools call a key.
_HABITS = {
    "depends_on": "needs",
    "if": "when",
    "on": "triggers",
    "jobs": "steps",
    "tz": "timezone",
    **dict.fromkeys(("command", "cmd", "run", "args"), "argv"),
    **dict.fromkeys(("for", "each", "loop", "map", "matrix", "with_items"), "for_each"),
    **dict.fromkeys(("compensate", "rollback"), "undo"),
    "eq": "equals",
    "ne": "not_equals",
    "ge": "gte",
    "le": "lte",
    "and": "all",
    "or": "any",
    "until": "when",
    "goto": "rework",
    "max": "max_iterations",
    "parallel": "max_parallel",
    "concurrency": "max_parallel",
    "greater_than": "gt",
    "less_than": "lt",
}
# Keys that no other can simply replace.
_STRANGERS: dict[type[Part], dict[str, str]] = {
    When: {
        "not": "There is no negation. Use not_equals, exists: false or the opposite order.",
        "not_in": "Write all, with a not_equals for each value.",
        "default": "A condition takes none. Under all, put a test of exists before this one.",
    },
    Exit: dict.fromkeys(("ref", *TESTS, *GROUPS), "Put the condition under when."),
    WaitStep: {
        "for": "Did you mean duration?",
        "timeout": "Did you mean max_wait?",
    },
    Step: dict.fromkeys(("rework", "max_iterations"), "Put it under exit, beside when."),
}
# Mends for a value of the wrong type, where the general one would mislead.
_FORMS = {
    "when": "Write { ref: <path>, equals: <value> }, or all or any with a list of those.",
    "exit": "Give it when, rework and max_iterations.",
    "undo": "Give it the fields of a step: uses, or kind: command with argv and side_effects.",
    "rework": "Name the loop's first step.",
    "same_worker_as": "Name one earlier step.",
    "limit": "Name a limit, and set it under [limits.<name>] in wfq.toml.",
}
_BRANCHES = ("[key]", "[list]", "[mapping]")  # what pydantic adds to a place


def read_part(model: type[_Model], data: dict[str, Json], at: Place, findings: Findings) -> _Model:
    try:
        return model.model_validate(data)
    except ValidationError as refusal:
        errors = refusal.errors(include_url=False)
    # A misspelt key is not also reported as missing, so unknown keys go first.
    for error in sorted(errors, key=lambda error: error["type"] != "extra_forbidden"):
        place = (*at, *(key for key in error["loc"] if key not in _BRANCHES))
        if error["type"] == "extra_forbidden":
            _unknown_key(model, data, error["loc"], place, findings)
        else:
            findings.error(place, *_explain(error, place, findings))
    faulty = {str(error["loc"][0]) for error in errors}
    sound = {key: value for key, value in data.items() if key not in faulty}
    for key in faulty:
        findings.set_aside((*at, key))
        if key in model.model_fields and model.model_fields[key].is_required():
            sound[key] = _REQUIRED[key][1]
    return model.model_validate(sound)


def _unknown_key(
    model: type[Part], data: Json, within: Place, place: Place, findings: Findings
) -> None:
    *parents, last = within
    key = str(last)
    owners: Iterable[tuple[str, type[Part]]] = ()
    if parents:
        model = _NESTED[next(each for each in reversed(parents) if isinstance(each, str))]
        for parent in parents:
            data = data[parent]
    elif issubclass(model, Step):
        owners = STEP_KINDS.items()
    elif issubclass(model, Trigger):
        owners = TRIGGER_TYPES.items()

    known = model.written_keys()
    if not parents and dotted(place[:-1]).endswith(UNDO):
        known = [each for each in known if each not in NOT_IN_AN_UNDO]
    near = advice = None
    mend = f"Remove it, or check its indentation. The keys here are {listed(known)}."
    if kinds := [kind for kind, owner in owners if key in owner.written_keys()]:
        noun = "steps" if issubclass(model, Step) else "triggers"
        mend = f"Only {listed(kinds)} {noun} have it: remove it."
    elif advice := _advice(model, key):
        mend = advice
    elif len(place) == 1 and isinstance(data[key], dict) and {"kind", "uses"} & data[key].keys():
        mend = "If it is a step, indent it beneath steps."
    elif near := _meant(key, [each for each in known if each not in data]):
        mend = f"Did you mean {near}?"
        findings.set_aside((*place[:-1], near))
    if model is When and near != "ref":  # It was meant as the test, or as a group.
        for absent in {"equals", "ref"} - data.keys():
            findings.set_aside((*place[:-1], absent))
    elif model is Exit and advice and "when" not in data:
        findings.set_aside((*place[:-1], "when"))
    cause = f"{dotted(place[:-1]) or 'The definition'} has the unknown key {quoted(key)}."
    findings.error(place, "unknown-key", cause, mend, on_key=True)


def _advice(model: type[Part], key: str) -> str | None:
    mends = (each.get(key) for owner, each in _STRANGERS.items() if issubclass(model, owner))
    return next(filter(None, mends), None)


def _meant(key: str, absent: list[str]) -> str | None:
    return _HABITS[key] if _HABITS.get(key) in absent else nearest(key, absent)


def _explain(error: "ErrorDetails", place: Place, findings: Findings) -> tuple[str, str, str]:
    """The code, the cause and the mend."""
    kind, value, limits = error["type"], error["input"], error.get("ctx", {})
    subject, key = dotted(place), str(place[-1])
    if isinstance(mistake := limits.get("error"), Mistake):
        return mistake.code, f"{subject} {mistake.cause}", mistake.mend
    if kind == "missing":
        known = key in _REQUIRED and (key != "name" or len(place) == 1)
        return (
            "missing-output" if key == "output" else "missing-field",
            f"{dotted(place[:-1]) or 'The definition'} lacks {key}.",
            _REQUIRED[key][0] if known else "Add it.",
        )
    if kind == "literal_error":
        words = re.findall(r"'([^']*)'", limits["expected"])
        mend = choose(str(value), words) if words else f"Write {limits['expected']}, unquoted."
        return "invalid-value", f"{subject} cannot be {quoted(value)}.", mend
    if kind == "greater_than_equal":
        return "out-of-range", f"{subject} is {quoted(value)}.", f"Use {limits['ge']:.0f} or more."
    if kind == "less_than_equal":
        return "out-of-range", f"{subject} is {quoted(value)}.", f"Use {limits['le']:.0f} or less."
    if kind == "too_short":
        mend = "Write [none] if there are none." if key == "side_effects" else "Add an entry."
        return "invalid-value", f"{subject} is empty.", mend
    if kind == "too_long":
        cause = f"{subject} has more than the limit of {limits['max_length']:,} entries."
        return "out-of-range", cause, "Split the workflow."
    if kind in _EXPECTED:
        cause = f"{subject} must be {_EXPECTED[kind]}, and is {kind_of(value)}."
        if isinstance(value, dict) and "$ref" in value:
            return "invalid-type", cause, _without_a_reference(place)
        bare, field = findings.spot(place).bare, place[-2] if key.isdecimal() else key
        is_quotable = kind == "string_type" and bare
        if place[0] == "steps" and field in _FORMS and "env" not in place[2:] and not is_quotable:
            return "invalid-type", cause, _FORMS[str(field)]
        return "invalid-type", cause, _retype(kind, value, key, bare)
    return "invalid-value", f"{subject} cannot be {quoted(value)}.", f"{error['msg']}."


def kind_of(value: Json) -> str:
    """The value's type in YAML's words."""
    if value is None:
        return "empty"
    return "a mapping" if isinstance(value, dict) else type_of(value)


def _without_a_reference(place: Place) -> str:
    in_a_step = place[0] == "steps" and len(place) > 2
    key = place[2] if in_a_step else dotted(place)
    if in_a_step and "when" in place[2:4]:
        is_the_subject = place[-1] in ("when", "ref")
        return "Write { ref: <path>, equals: <value> }." if is_the_subject else ONLY_LITERALS
    if in_a_step and key == "argv":
        return "Write a list. A reference may be one argument, as in [cat, { $ref: input.file }]."
    if in_a_step and key == "env":
        instead = "Put the value under `with`, which the command reads as JSON on stdin."
    elif in_a_step and key in ("prompt", "question"):
        instead = "Put the value under `with`, which is the step's input."
    else:
        instead = "Write the value out."
    return f"{key} takes no references. {instead}"


def _retype(kind: str, value: Json, key: str, bare: str | None) -> str:
    if kind == "string_type":
        return f'Quote it: "{bare}".' if bare else "Quote it if it is text."
    if kind == "list_type" and key == "argv":
        return "No shell splits it. Write [program, argument], or [sh, -c, '...'] for a shell."
    if kind == "list_type":
        return f"Write [{bare}]." if bare else "Start each entry with a dash and a space."
    if kind == "bool_type":
        return "Write true or false, with no quotes. Words such as yes and off are text."
    if kind in ("int_type", "float_type"):
        unit = " of milliseconds" if key.endswith("_ms") else ""
        return f"Write a plain number{unit}, with no quotes, unit or separators."
    if key == "steps" and isinstance(value, list):
        return "Write each step under its id, with no dash, and order them with needs."
    return "Write key: value lines beneath it, or { key: value }."
