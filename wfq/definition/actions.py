"""Action packages, as far as their manifests describe them. No implementation is opened."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from wfq.definition.draft7 import check_schema
from wfq.definition.format.fields import Distinct, Effects, Part, Text
from wfq.definition.home import Home
from wfq.definition.issues import CURLY_QUOTES, Findings, Issue
from wfq.definition.parts import kind_of, read_part
from wfq.definition.phrases import as_typed, nearest, quoted
from wfq.definition.reader import Document, read_yaml
from wfq.definition.source import Unreadable, is_file, read_source
from wfq.definition.structure import report_repeats
from wfq.model.values import Json, NotJson, parse

MANIFEST = "action.json"


class ActionManifest(Part):
    name: str | None = None
    input: Json = True
    output: Json = True
    requires: Distinct[Text] = Field(default=[])
    resources: Distinct[str] = Field(default=[])
    side_effects: Effects | None = None
    idempotent: bool = False


@dataclass(frozen=True)
class ActionPackage:
    name: str
    folder: str  # in a bundle; empty for a host's function
    path: Path | None  # of the folder on the disk
    manifest: ActionManifest
    source: bytes  # the manifest as it was checked
    implementation: str | None  # action.py, or else action.ts
    errors: list[Issue]
    warnings: list[Issue]


def action_names(home: Home) -> list[str]:
    packaged = (path.parent.name for path in home.root.glob(f"actions/*/{MANIFEST}"))
    return sorted({*packaged, *home.host_actions})


def action_folder(home: Home, name: str) -> Path:
    """Where the package lies on the disk."""
    return home.root / "actions" / name


def find_action(home: Home, name: str) -> ActionPackage | None:
    if name in home.host_actions:
        return _host_action(name, dict(home.host_actions[name]))
    folder, place = f"actions/{name}", action_folder(home, name)
    path = place / MANIFEST
    if not is_file(path):
        return None
    file = as_typed(path)
    try:
        source, text = read_source(path)
        document = _read_json(text)
    except Unreadable as error:
        errors = [error.issue(file)]
        return ActionPackage(name, folder, place, ActionManifest(), b"", None, errors, [])
    findings = Findings(file, document.spots)
    manifest = _read_manifest(name, document, findings)
    errors, warnings = findings.errors, findings.warnings
    return ActionPackage(name, folder, place, manifest, source, _code(place), errors, warnings)


def _host_action(name: str, fields: Json) -> ActionPackage:
    findings = Findings(f"<host action {name}>", {})
    manifest = _read_manifest(name, Document(fields), findings)
    errors, warnings = findings.errors, findings.warnings
    return ActionPackage(name, "", None, manifest, b"", "action.py", errors, warnings)


def _code(folder: Path) -> str | None:
    return next((name for name in ("action.py", "action.ts") if is_file(folder / name)), None)


def _read_json(text: str) -> Document:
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


def _read_manifest(name: str, document: Document, findings: Findings) -> ActionManifest:
    data = document.value
    if not isinstance(data, dict):
        cause = f"A manifest is an object, and this file is {kind_of(data)}."
        findings.error((), "invalid", cause, 'Write { "name": …, "input": …, "output": … }.')
        return ActionManifest()
    report_repeats(document, findings)
    known = ActionManifest.written_keys()
    absent = [key for key in known if key not in data]
    # Manifests carry other tools' keys too. But a misspelt side_effects would slip past the gate.
    for key in data:
        if key not in known and (near := nearest(key.removesuffix("Schema"), absent, 0.8)):
            cause = f"The manifest has the unknown key {quoted(key)}."
            findings.error((key,), "unknown-key", cause, f"Did you mean {near}?", on_key=True)
    manifest = read_part(ActionManifest, {k: data[k] for k in known if k in data}, (), findings)
    if manifest.name not in (None, name):
        cause = f"The manifest's name is {quoted(manifest.name)}, and its folder's is {name}."
        findings.error(("name",), "name-mismatch", cause, "Make them the same.")
    check_schema(manifest.input, ("input",), findings)
    check_schema(manifest.output, ("output",), findings)
    return manifest
