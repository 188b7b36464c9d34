"""An action's manifest, `action.json`."""

import json
from typing import Annotated, Literal

from pydantic import Field

from wfq.definition.draft7 import check_schema
from wfq.definition.format.fields import (
    HARMLESS,
    Delay,
    Distinct,
    Effects,
    Part,
    Retries,
    Text,
    shaped,
)
from wfq.definition.format.steps import Step
from wfq.definition.issues import CURLY_QUOTES
from wfq.definition.older.moves import MovedFindings
from wfq.definition.older.shorthand import standard_schema
from wfq.definition.parts import kind_of, read_part
from wfq.definition.phrases import nearest, quoted
from wfq.definition.reader import Document, read_yaml
from wfq.definition.source import Unreadable
from wfq.definition.structure import report_repeats
from wfq.model.kinds.action import Capability
from wfq.model.values import Json, NotJson, parse

_ErrorName = Annotated[
    str,
    shaped(
        r"[A-Za-z][A-Za-z0-9_.-]{0,63}",
        "an error's name",
        "Use up to 64 letters, digits and hyphens, such as card-declined.",
    ),
]
_MEANT = {  # too far from the right key to look like a misspelling
    "effect": "side_effects",
    "effects": "side_effects",
    "capabilities": "requires",
    "max_retries": "retries",
    "input_schema": "input",
    "output_schema": "output",
}


class DeclaredError(Part):
    retryable: bool | None = None  # Its absence is reported with a mend of its own.
    description: str = ""
    outcome_unknown: bool = False


class ActionManifest(Part):
    name: str | None = None
    description: str = ""
    input: Json = True
    output: Json = True
    requires: Distinct[Capability] = Field(default=[])
    resources: Distinct[str] = Field(default=[])
    side_effects: Effects | None = None
    idempotent: bool = False
    errors: dict[_ErrorName, DeclaredError] = Field(default={})
    lane: Text | None = None
    retries: Retries | None = None
    retry_delay_ms: Delay | None = None
    retry_backoff: Literal["fixed", "exponential"] | None = None
    retry_delay_max_ms: Delay | None = None
    retry_on_timeout: bool | None = None

    @property
    def is_safe_to_repeat(self) -> bool:
        return self.idempotent or bool(self.side_effects and set(self.side_effects) <= HARMLESS)

    def vouches_for(self, step: Step) -> bool:
        """Whether the step may take its retries. An action answers only for its own effects."""
        if step.idempotent is not None:
            return step.idempotent
        declared = HARMLESS.union(self.side_effects or ())
        return self.is_safe_to_repeat and declared.issuperset(step.side_effects or ())


def read_json(text: str) -> Document:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        mend = "JSON takes double quotes, no comments and no comma after a last entry."
        if text[error.pos : error.pos + 1] in CURLY_QUOTES:
            mend = 'Replace the curly quotes with straight ones (").'
        cause = f"The JSON does not parse: {error.msg.removesuffix(' at').lower()}."
        raise Unreadable(cause, mend, error.lineno, error.colno) from None
    except (ValueError, RecursionError):
        pass  # These have no position, and `parse` has the words for them.
    try:
        value = parse(text)
    except NotJson as error:
        raise Unreadable(f"The manifest cannot be used: {error}.", "Remove that part.") from None
    try:
        document = read_yaml(text.replace("\t", " "))  # Only for positions, which json lacks.
    except Unreadable:
        document = Document()
    document.value = value
    return document


def read_manifest(name: str, document: Document, findings: MovedFindings) -> ActionManifest:
    data = document.value
    if not isinstance(data, dict):
        cause = f"A manifest is an object, and this file is {kind_of(data)}."
        findings.error((), "invalid", cause, 'Write { "name": …, "input": …, "output": … }.')
        return ActionManifest()
    report_repeats(document, findings)
    known = [key for key in ActionManifest.written_keys() if key != "description"]
    absent = [key for key in known if key not in data]
    # Manifests carry other tools' keys too. But a misspelt side_effects would slip past the gate.
    for key in data:
        if key in ("retry", "retry_policy"):
            mend = (
                'Write a step\'s fields beside "input", as in "retries": 3, "retry_delay_ms": 500.'
            )
            findings.error((key,), "unknown-key", f"The manifest has the key {key}.", mend, True)
        elif key in ("timeout", "timeout_ms"):
            cause = f"The manifest's {key} limits nothing."
            findings.warn((key,), "unknown-key", cause, "Write timeout_ms on the step.", True)
        elif key not in known and (near := _meant(key, absent)):
            cause = f"The manifest has the unknown key {quoted(key)}."
            findings.error((key,), "unknown-key", cause, f"Did you mean {near}?", on_key=True)
    fields = {key: data[key] for key in known if key in data}
    for side in ("input", "output"):
        fields[side] = standard_schema(fields.get(side, True), side, findings)
    if isinstance(description := data.get("description"), str):
        fields["description"] = description
    if isinstance(errors := fields.get("errors"), dict):
        fields["errors"] = {key: _read_error(key, each, findings) for key, each in errors.items()}
    manifest = read_part(ActionManifest, fields, (), findings)
    _check_agreement(manifest, findings)
    if manifest.name not in (None, name):
        cause = f"The manifest's name is {quoted(manifest.name)}, and its folder's is {name}."
        findings.error(("name",), "name-mismatch", cause, "Make them the same.")
    check_schema(manifest.input, ("input",), findings)
    check_schema(manifest.output, ("output",), findings)
    return manifest


def _meant(key: str, absent: list[str]) -> str | None:
    if _MEANT.get(key) in absent:
        return _MEANT[key]
    return nearest(key.removesuffix("Schema"), absent, 0.8)


def _read_error(name: str, written: Json, findings: MovedFindings) -> DeclaredError:
    at = ("errors", name)
    fields = written if isinstance(written, dict) else {}
    error = read_part(DeclaredError, fields, at, findings)
    if error.retryable is None and findings.readable((*at, "retryable")):
        cause = f"The error {quoted(name)} does not say whether it is worth a retry."
        mend = 'Write { "retryable": true }, or false if it is permanent.'
        findings.error(at, "missing-field", cause, mend)
    return error


def _check_agreement(manifest: ActionManifest, findings: MovedFindings) -> None:
    def sound(*keys: str) -> bool:
        return all(findings.readable((key,)) for key in keys)

    if manifest.retries and not manifest.is_safe_to_repeat and sound("idempotent", "side_effects"):
        cause = "The manifest asks for retries, and does not say that a repeat is harmless."
        mend = 'Add "idempotent": true, or "side_effects": ["read"] if it changes nothing.'
        findings.error(("retries",), "idempotent-required", cause, mend)
    grows = manifest.retry_backoff == "exponential"
    if manifest.retry_delay_max_ms is not None and not grows and sound("retry_backoff"):
        cause = "The manifest caps a retry delay that does not grow."
        mend = 'Add "retry_backoff": "exponential", or remove retry_delay_max_ms.'
        findings.error(("retry_delay_max_ms",), "conflicting-fields", cause, mend)
    if manifest.lane and "llm" not in manifest.requires and sound("requires"):
        cause = "The manifest names a lane, and does not require llm."
        findings.error(("lane",), "conflicting-fields", cause, 'Add "llm" to requires.')
