"""From a YAML document to the models of its top level, its steps and its triggers."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from wfq.definition.format.steps import ID_PATTERN, STEP_KINDS, Step
from wfq.definition.format.triggers import TRIGGER_TYPES, Trigger
from wfq.definition.format.undo import NOT_IN_AN_UNDO, UNDO_KINDS
from wfq.definition.format.workflow import Workflow
from wfq.definition.issues import CURLY_QUOTES, STRAIGHTEN, Findings, Issue, Place, dotted
from wfq.definition.parts import kind_of, read_part
from wfq.definition.phrases import choose, listed, nearest, quoted
from wfq.definition.reader import Document
from wfq.model.instances import UNDO
from wfq.model.values import Json

_OTHER_TYPES = {
    "cron": "Did you mean schedule?",
    "webhook": "A webhook emits an event. Use type: event, and add [webhooks.<name>] to wfq.toml.",
}


@dataclass(frozen=True)
class Definition:
    """What could be read. Where the findings have a part set aside, this holds a stand-in."""

    top: Workflow
    steps: dict[str, Step]
    triggers: dict[int, Trigger]  # by position in the list


def read_definition(document: Document, findings: Findings) -> Definition | None:
    """None if the document is no definition of this version at all."""
    if not _is_version_two(document.value, findings):
        return None
    report_repeats(document, findings)
    top = read_part(Workflow, document.value, (), findings)
    steps: dict[str, Step] = {}
    triggers: dict[int, Trigger] = {}
    for name, data in top.steps.items() if findings.readable(("steps",)) else ():
        _check_id(name, findings)
        step = _read_step(name, data, STEP_KINDS, findings)
        if not name.endswith(UNDO):
            steps[name] = step
        if step.undo is not None and "." not in name:
            steps |= _read_undo(name, step, step.undo, findings)
    for index, data in enumerate(top.triggers) if findings.readable(("triggers",)) else ():
        if trigger := _read_trigger(data, ("triggers", index), findings):
            triggers[index] = trigger
    _warn_of_curly_quotes(document, findings)
    return Definition(top, steps, triggers)


def report_repeats(document: Document, findings: Findings) -> None:
    for place, line, column in document.repeats:
        mend = f"Remove or rename one; the first is on line {findings.spot(place).key_line}."
        message = f"{dotted(place)} is written twice. {mend}"
        issue = Issue(findings.file, line, column, dotted(place), "duplicate", message, mend)
        findings.errors.append(issue)


def _is_version_two(data: Json, findings: Findings) -> bool:
    if not isinstance(data, dict):
        cause = f"A definition is a mapping, and this file is {kind_of(data)}."
        findings.error((), "invalid", cause, "Write version: 2, name, runs_on and steps.")
        return False
    if type(data.get("version")) in (int, float) and data["version"] != 2:
        cause = f"This definition has version {quoted(data['version'])}; only 1 and 2 are read."
        findings.error(("version",), "invalid-value", cause, "Write version: 2.")
        return False
    return True


def _check_id(name: str, findings: Findings) -> None:
    place = ("steps", name)
    if not re.fullmatch(ID_PATTERN, name):
        mend = "Use up to 64 letters, digits, _ and -."
        findings.error(place, "invalid-value", f"{quoted(name)} is not a step id.", mend, True)


def _read_step(name: str, data: Json, kinds: Collection[str], findings: Findings) -> Step:
    place = ("steps", name)
    if not _is_mapping(data, place, "kind: command", findings):
        return Step()
    implied = "uses" in data and "kind" not in data
    if kind := "action" if implied else _variety(data, "kind", kinds, place, findings):
        return read_part(STEP_KINDS[kind], data, place, findings)
    shared = {key: data[key] for key in Step.written_keys() if key in data and key != "kind"}
    return read_part(Step, shared, place, findings)


def _read_undo(
    name: str, step: Step, written: dict[str, Json], findings: Findings
) -> dict[str, Step]:
    at = ("steps", name, "undo")
    if step.kind in ("human", "wait"):
        cause = f"{name} is a {step.kind} step, which does nothing that could be undone."
        findings.error(at, "conflicting-fields", cause, "Put undo on the step that does the work.")
        return {}
    data = {key: value for key, value in written.items() if key not in NOT_IN_AN_UNDO}
    for key in written.keys() - data.keys():
        cause = f"The undo of {name} cannot have {key}."
        findings.error((*at, key), "unknown-key", cause, NOT_IN_AN_UNDO[key], on_key=True)
    if step.for_each is not None:
        data.setdefault("with", {"$ref": "item"})
    undo = _read_step(name + UNDO, data, UNDO_KINDS, findings)
    for need in undo.step_needs:
        cause = f"The undo of {name} needs {quoted(need)}, and an undo waits for no step."
        mend = f"Remove it. It can read the output of {name}, and whatever {name} can."
        findings.error((*at, "needs", undo.needs.index(need)), "invalid-value", cause, mend)
        findings.set_aside((*at, "needs", undo.needs.index(need)))
    # A refused need keeps its position, so that the others are reported where they stand.
    needs = [need if "." in need else name for need in undo.needs]
    return {name + UNDO: undo.model_copy(update={"needs": [*needs, name]})}


def _read_trigger(data: Json, place: Place, findings: Findings) -> Trigger | None:
    if not _is_mapping(data, place, "type: manual", findings):
        return None
    variety = _variety(data, "type", TRIGGER_TYPES, place, findings)
    return read_part(TRIGGER_TYPES[variety], data, place, findings) if variety else None


def _is_mapping(data: Json, place: Place, example: str, findings: Findings) -> bool:
    if not isinstance(data, dict):
        cause = f"{dotted(place)} must be a mapping, and is {kind_of(data)}."
        findings.error(place, "invalid-type", cause, f"Give it fields, such as {example}.")
        findings.set_aside(place)
    return isinstance(data, dict)


def _variety(
    data: dict[str, Json], key: str, choices: Collection[str], place: Place, findings: Findings
) -> str | None:
    """The step's kind or the trigger's type, if it is a known one."""
    written = data.get(key)
    if isinstance(written, str) and written in choices:
        return written
    if key in data:
        cause = f"{dotted(place)}.{key} cannot be {quoted(written)}."
        mend = _OTHER_TYPES.get(str(written)) if key == "type" else None
        findings.error((*place, key), "invalid-value", cause, mend or choose(str(written), choices))
        return None
    for meant in (key, "uses") if key == "kind" else (key,):
        if typo := nearest(meant, data):
            cause = f"{dotted(place)} has the unknown key {quoted(typo)}."
            findings.error((*place, typo), "unknown-key", cause, f"Did you mean {meant}?", True)
            return None
    mend = f"Add {key}: {'command' if 'argv' in data else listed(choices, 'or')}."
    findings.error((*place, key), "missing-field", f"{dotted(place)} lacks {key}.", mend)
    return None


def _warn_of_curly_quotes(document: Document, findings: Findings) -> None:
    for place, spot in document.spots.items():
        if spot.bare and spot.bare.startswith(CURLY_QUOTES) and place[-1] != "description":
            cause = f"{dotted(place)} starts with a curly quote, which is kept as part of it."
            findings.warn(place, "invalid-value", cause, STRAIGHTEN)
