"""From a version 1 definition or a pipeline to the data of version 2."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from wfq.definition.format.flow import When
from wfq.definition.format.steps import ActionStep
from wfq.definition.format.triggers import TRIGGER_TYPES
from wfq.definition.format.workflow import MAX_STEPS, Defaults, Workflow
from wfq.definition.issues import Findings, Place, dotted
from wfq.definition.older.moves import MovedFindings
from wfq.definition.older.newer import (
    ONLY_VERSION_TWO,
    refuse_path,
    refuse_references,
    refuse_tolerance,
)
from wfq.definition.parts import kind_of
from wfq.definition.phrases import choose, listed, nearest, quoted
from wfq.model.values import Json

_POLICY = ("timeout_ms", "retries", "retry_delay_ms", "on_error")
_STEP = ("uses", "needs", "with", "when", *_POLICY)
_TRIGGERS = {"manual": (), "event": ("name",), "schedule": ("cron", "timezone")}
_PIPELINE = ("version", "name", "description", "actions")
_TOP = (
    *("version", "name", "description", "trigger", "input", "defaults", "concurrency"),
    *("steps", "output"),
)
_RENAMED = {"triggers": "trigger", "result": "output"}


def lift_version_one(written: dict[str, Json], findings: MovedFindings) -> dict[str, Json]:
    findings.moves["triggers", 0] = ("trigger",)
    if written["version"] != 1:
        findings.error(("version",), "invalid-value", "version is text.", "Write 1, unquoted.")
    data = _known(written, _TOP, Workflow.written_keys(), (), findings)
    if "output" in data:
        findings.moves[("result",)] = ("output",)
        data["result"] = data.pop("output")
        refuse_references(data["result"], ("result",), findings)
    if "trigger" in data:
        data["triggers"] = [_trigger(data.pop("trigger"), findings)]
    if "defaults" in data:
        newer = Defaults.written_keys()
        data["defaults"] = _known(data["defaults"], _POLICY, newer, ("defaults",), findings)
        refuse_tolerance(data["defaults"], ("defaults",), findings)
    if isinstance(steps := data.get("steps"), dict):
        data["steps"] = {name: _step(name, step, findings) for name, step in steps.items()}
    return {**data, "version": 2, "runs_on": "local"}


def lift_pipeline(written: dict[str, Json], findings: MovedFindings) -> dict[str, Json]:
    data = _known(written, _PIPELINE, (*_TOP, *Workflow.written_keys()), (), findings)
    if (version := data.get("version", 1)) != 1:
        cause = f"A pipeline cannot have version {quoted(version)}."
        findings.error(("version",), "invalid-value", cause, "Remove it.")
    actions = data.pop("actions", None)
    data |= {"version": 2, "runs_on": "local"}
    if not isinstance(actions, list) or not 0 < len(actions) <= MAX_STEPS:
        code = "invalid-value" if isinstance(actions, list) else "invalid-type"
        cause = f"actions must be a list of 1 to {MAX_STEPS:,} actions' names."
        mend = "Write actions: [A_FIRST, A_SECOND]."
        findings.error(("actions",), code if "actions" in written else "missing-field", cause, mend)
        findings.set_aside(("steps",))
        return dict(data)
    steps: dict[str, Json] = {}
    for index, (name, action) in enumerate(zip(_step_ids(actions), actions, strict=True)):
        for part in ((), ("uses",), ("with",), ("with", "$ref")):
            findings.moves["steps", name, *part] = ("actions", index)
        before = next(reversed(steps), None)
        piped = {"needs": [before], "with": {"$ref": f"steps.{before}.output"}} if before else {}
        steps[name] = {"uses": action, **piped}
    return {**data, "steps": steps, "result": {"$ref": f"steps.{name}.output"}}


def _step_ids(actions: Sequence[Json]) -> list[str]:
    """A_RATE_TEXT is rate-text, and rate-text_2 the second time."""
    seen: Counter[str] = Counter()
    ids = []
    for action in actions:
        words = re.findall(r"[a-z0-9]+", str(action).removeprefix("A_").lower())
        stem = "-".join(words)[:56] or "step"
        seen[stem] += 1
        ids.append(stem if seen[stem] == 1 else f"{stem}_{seen[stem]}")
    return ids


def _step(name: str, written: Json, findings: Findings) -> Json:
    place = ("steps", name)
    step = _known(written, _STEP, ("argv", *ActionStep.written_keys()), place, findings)
    if not isinstance(step, dict):
        cause = f"{dotted(place)} must be a mapping, and is {kind_of(step)}."
        findings.error(place, "invalid-type", cause, "Give it fields, such as uses: A_NAME.")
        findings.set_aside(place)
        return step
    refuse_tolerance(step, place, findings)
    refuse_references(step.get("with"), (*place, "with"), findings)
    if isinstance(step.get("when"), dict):
        at = (*place, "when")
        step["when"] = _known(step["when"], ("ref", "equals"), When.written_keys(), at, findings)
        refuse_path(step["when"].get("ref"), (*at, "ref"), findings)
    return step if "uses" in step else {**step, "kind": "action"}


def _trigger(written: Json, findings: Findings) -> Json:
    if not isinstance(written, dict):
        return written
    variety = written.get("type")
    if isinstance(variety, str) and variety in _TRIGGERS:
        keys, newer = ("type", *_TRIGGERS[variety]), TRIGGER_TYPES[variety].written_keys()
        return _known(written, keys, newer, ("triggers", 0), findings)
    place = ("triggers", 0, "type")
    if "type" in written:
        cause = f"trigger.type cannot be {quoted(variety)} in version 1."
        findings.error(place, "invalid-value", cause, choose(str(variety), _TRIGGERS))
    else:
        mend = f"Add type: {listed(_TRIGGERS, 'or')}."
        findings.error(place, "missing-field", "trigger lacks type.", mend)
    return {"type": "manual"}


def _known(
    written: Json, keys: Collection[str], newer: Collection[str], at: Place, findings: Findings
) -> Json:
    """The mapping without the keys that its format lacks, each of which is reported."""
    if not isinstance(written, dict):
        return written
    for key in written:
        if key in keys:
            continue
        absent = [each for each in keys if each not in written]
        near = _RENAMED.get(key) if key in newer else nearest(key, absent)
        if near in absent:
            mend = f"Did you mean {near}?"
            findings.set_aside((*at, near))
        elif key in newer:
            mend = ONLY_VERSION_TWO
        else:
            mend = f"Remove it, or check its indentation. The keys here are {listed(keys)}."
        cause = f"{dotted(at) or 'The definition'} has the unknown key {quoted(key)}."
        findings.error((*at, key), "unknown-key", cause, mend, on_key=True)
    return {key: value for key, value in written.items() if key in keys}
