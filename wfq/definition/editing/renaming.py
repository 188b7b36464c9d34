"""Renaming a workflow, with its fixtures and whatever names it."""

import os
from dataclasses import replace
from pathlib import Path

from wfq.definition.editing.commit import content_at
from wfq.definition.editing.creating import require_free_name, schema_line
from wfq.definition.editing.edit import Change, Edit, InvalidEdit
from wfq.definition.editing.mentions import mentions_in, others_naming
from wfq.definition.editing.original import Data, Original, with_field
from wfq.definition.editing.review import home_after, reviewed
from wfq.definition.editing.whole import FIXTURES_SUFFIX
from wfq.definition.home import SUFFIX, Home
from wfq.definition.phrases import absolute, as_typed, listed
from wfq.definition.source import text_of
from wfq.definition.validate import validate
from wfq.model.errors import WfqError


def rename(home: Home, name: str, new: str, base_hash: str | None = None) -> Edit:
    original = Original.find(home, name, base_hash)
    old = original.name
    data = original.data(oldest_version=1 if original.path.name.endswith(SUFFIX) else 2)
    require_free_name(home, new)
    text = text_of(original.content).replace(schema_line(old), schema_line(new), 1)
    renamed = original.changed_to(with_field(_repointed(data, old, new), "name", new), text)
    changes = _move(original.path, home.path_of(new), renamed.after)
    _require_its_files(home, original, changes)

    fixtures, moved = (home.root / (each + FIXTURES_SUFFIX) for each in (old, new))
    if (content := content_at(fixtures)) is not None:
        if os.path.lexists(moved):
            raise WfqError(f"{as_typed(moved)} is in the way of {old}'s fixtures. Move it first.")
        changes += _move(fixtures, moved, content)
    others = list(others_naming(home, old))
    changes += [other.changed_to(_repointed(theirs, old, new)) for other, theirs in others]
    repointed = tuple(other.name for other, _ in others)

    remarks = [f"Repointed {listed(repointed)}."] if repointed else []
    granted = {key: each.workflows for key, each in home.config().authorities.items()}
    tables = listed(f"[authorities.{key}]" for key in granted if old in granted[key])
    named = any(old in workflows for workflows in granted.values())
    if named:
        remarks.append(f"wfq.toml still names {old} in {tables}: only {new} exists now.")
    try:
        edit = reviewed(home, new, changes, remarks)
    except InvalidEdit as error:
        if not named:
            raise
        mend = f"wfq.toml names {old} in {tables}: add {new} there, and then rename."
        raise InvalidEdit(f"{error}\n{mend}", error.issues) from None
    return replace(edit, former_name=old, repointed=repointed)


def _repointed(data: Data, old: str, new: str) -> Data:
    for _, part in mentions_in(data, old):
        part["workflow"] = new
    return data


def _move(source: Path, target: Path, content: bytes | None) -> list[Change]:
    return [Change(target, None, content, source), Change(source, content_at(source), None)]


def _require_its_files(home: Home, original: Original, move: list[Change]) -> None:
    """Scripts and globs count from the definition's folder, and a missing script only warns."""
    here, there = original.path.parent, move[0].path.parent
    if here == there:
        return
    config = home.config()
    before = validate(home, original.path, config).files
    after = validate(home_after(home, move), move[0].path, config).files
    lost = []
    for path in (home.root / file for file in before if file not in after):
        twin = absolute(there / os.path.relpath(path, here))
        copied = home.place_of(twin) in after and content_at(twin) == content_at(path)
        if path != original.path and not copied:
            lost.append(as_typed(path))
    if lost:
        raise WfqError(
            f"{original.name} was not renamed: it finds {listed(lost)} by a path from its own "
            f"folder, and from {as_typed(there)} would not. Copy what it needs there first, "
            "or keep the new name in the same folder."
        )
