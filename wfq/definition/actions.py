"""Action packages, as far as their manifests describe them. No implementation is opened.

A name leads to the host's function, else to the home's folder, else to a built-in package.
"""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from wfq.definition.home import Home
from wfq.definition.issues import Issue
from wfq.definition.manifests import ActionManifest, read_json, read_manifest
from wfq.definition.older.moves import MovedFindings
from wfq.definition.phrases import as_typed
from wfq.definition.reader import Document
from wfq.definition.source import Unreadable, is_file, read_source
from wfq.model.kinds.action import Action, NamedError, Runtime
from wfq.model.values import Json

MANIFEST = "action.json"

_BUILT_IN = Path(__file__).parents[1] / "builtin" / "actions"
_MEMORY = ("store.", "sync.")  # No folder in a home takes the place of one of these.


@dataclass(frozen=True)
class ActionPackage:
    name: str
    folder: str  # in a bundle; empty for a host's function
    path: Path | None  # of the folder on the disk
    manifest: ActionManifest
    source: bytes  # the manifest as it was checked
    implementation: str | None  # action.py, or else action.ts; wfq for those of memory
    errors: list[Issue]
    warnings: list[Issue]

    @property
    def work(self) -> Action:
        manifest = self.manifest
        return Action(
            name=self.name,
            folder=self.folder,
            requires=tuple(manifest.requires),
            errors=tuple(
                NamedError(name, bool(error.retryable), error.description, error.outcome_unknown)
                for name, error in manifest.errors.items()
            ),
            lane=manifest.lane,
            runtime=self.runtime,
            built_in=self.built_in,
        )

    @property
    def runtime(self) -> Runtime:
        if self.implementation == "wfq":
            return "memory"
        return "bun" if self.implementation == "action.ts" else "python"

    @property
    def built_in(self) -> bool:
        return self.path is not None and self.path.parent == _BUILT_IN

    @property
    def built_in_files(self) -> dict[str, Path]:
        """What a bundle takes from wfq itself, by its place in the bundle."""
        if self.path is None or not self.built_in:
            return {}
        files = (MANIFEST,) if self.runtime == "memory" else (MANIFEST, "action.py")
        return {f"{self.folder}/{file}": self.path / file for file in files}


def action_names(home: Home) -> list[str]:
    shelves = (home.root / "actions", _BUILT_IN)
    packaged = (path.parent.name for shelf in shelves for path in shelf.glob(f"*/{MANIFEST}"))
    return sorted({*packaged, *home.host_actions})


def is_built_in(name: str) -> bool:
    return is_file(_BUILT_IN / name / MANIFEST)


def action_folder(home: Home, name: str) -> Path:
    """Where the package's code lies on the disk, or else where the home would have it."""
    package = find_action(home, name)
    return package.path if package and package.path else home.root / "actions" / name


def find_action(home: Home, name: str) -> ActionPackage | None:
    if name in home.host_actions:
        return _host_action(name, dict(home.host_actions[name]))
    own = home.root / "actions" / name
    if not is_built_in(name):
        return _package(own) if is_file(own / MANIFEST) else None
    if name.startswith(_MEMORY):
        return replace(_package(_BUILT_IN / name), implementation="wfq")
    if not os.path.lexists(own):
        return _package(_BUILT_IN / name)
    package = _package(own)
    if package.errors or package.implementation:
        return package
    return _with_built_in_code(package, own)


def _with_built_in_code(package: ActionPackage, own: Path) -> ActionPackage:
    """A lone copy of a built-in contract, as other tools leave one, overrides no code."""
    built_in = _package(_BUILT_IN / package.name)
    contract = {"input", "output", "requires"}
    copied = package.manifest.model_dump(include=contract)
    alone = [path.name for path in own.glob("[!.]*")] == [MANIFEST]
    if not alone or copied != built_in.manifest.model_dump(include=contract):
        return package
    mend = f"Write an action.py beside it, or delete {as_typed(own)}."
    message = f"This repeats a built-in contract and has no code, so the built-in code runs. {mend}"
    warning = Issue(as_typed(own / MANIFEST), 1, 1, "", "action-unavailable", message, mend)
    return replace(built_in, manifest=package.manifest, source=package.source, warnings=[warning])


def _package(path: Path) -> ActionPackage:
    name, file = path.name, as_typed(path / MANIFEST)
    folder = f"actions/{name}"
    try:
        source, text = read_source(path / MANIFEST)
        document = read_json(text)
    except Unreadable as error:
        errors = [error.issue(file)]
        return ActionPackage(name, folder, path, ActionManifest(), b"", None, errors, [])
    findings = MovedFindings(file, document.spots)
    manifest = read_manifest(name, document, findings)
    code = next((each for each in ("action.py", "action.ts") if is_file(path / each)), None)
    errors, warnings = findings.errors, findings.warnings
    return ActionPackage(name, folder, path, manifest, source, code, errors, warnings)


def _host_action(name: str, fields: Json) -> ActionPackage:
    findings = MovedFindings(f"<host action {name}>", {})
    manifest = read_manifest(name, Document(fields), findings)
    errors, warnings = findings.errors, findings.warnings
    return ActionPackage(name, "", None, manifest, b"", "action.py", errors, warnings)
