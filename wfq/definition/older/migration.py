"""The edit that turns an older definition into one of version 2."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wfq.definition.editing.commit import content_at
from wfq.definition.editing.edit import Change, Edit, InvalidEdit
from wfq.definition.format.fields import NAME_PATTERN
from wfq.definition.home import SUFFIX, Home, fixtures_path, name_of
from wfq.definition.issues import Issue
from wfq.definition.older.moves import OlderFindings
from wfq.definition.older.reading import Format, lift
from wfq.definition.older.rewriting import as_version_two
from wfq.definition.phrases import as_typed, quoted
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable, text_of
from wfq.definition.validate import validate
from wfq.model import values
from wfq.model.errors import WfqError


@dataclass(frozen=True)
class Migration:
    format: Format
    listed_as: str | None  # the name under which the home had it
    edit: Edit  # changes nothing if the format is already v2

    @property
    def text(self) -> str:
        return text_of(self.edit.changes[0].after or b"")


def plan_migration(home: Home, path: Path, name: str | None = None) -> Migration:
    """A file from elsewhere stays as it is, and its new version goes into the home."""
    config, file = home.config(), home.place_of(path)
    old = validate(home, path, config)
    # The actions of a file from elsewhere are looked up when it has its place in the home.
    issues = [issue for issue in old.issues if file or issue.code != "action-unavailable"]
    if issues or old.draft is None:
        raise _invalid(issues, f"Mend {as_typed(path)} first. Nothing was changed.")
    source, listed_as = old.draft.source, name_of(file or "")
    if old.format == "v2":
        return Migration("v2", old.name, Edit(home, old.name, (Change(path, source, source),)))

    name = _new_name(old.name, name)
    if listed_as not in (None, name) and re.fullmatch(NAME_PATTERN, old.name):
        raise WfqError(
            f"Other workflows may link to {old.name}, so it keeps that name here. "
            "Leave out --name, and use `wfq rename` afterwards."
        )
    target, content = home.root / (name + SUFFIX), _rewritten(source, name, path)
    changes = [Change(target, None, content, path if file else None)]
    if file == name + SUFFIX:
        changes = [Change(target, source, content)]
    elif content_at(target) is not None:
        raise WfqError(f"{as_typed(target)} already exists. Give another name with --name.")
    elif file:
        changes += [Change(path, source, None), *_moved_fixtures(path, target)]
    after = Home(home.root, {change.path: change.after for change in changes})
    new = validate(after, target, config)
    if new.issues:
        raise _invalid(new.issues, "That is how version 2 would stand. Nothing was changed.")
    return Migration(old.format, listed_as, Edit(home, name, tuple(changes), tuple(new.warnings)))


def _new_name(old: str, chosen: str | None) -> str:
    name = old.lower().replace("_", "-") if chosen is None else chosen
    if not re.fullmatch(NAME_PATTERN, name):
        raise WfqError(
            f"{quoted(name)} is not a name that version 2 allows. Give one with --name: "
            "up to 64 lowercase letters, digits and hyphens, with a / after each folder."
        )
    return name


def _rewritten(source: bytes, name: str, path: Path) -> bytes:
    text = text_of(source)
    wanted = {**lift(read_yaml(text).value, OlderFindings("", {})), "name": name}
    text = as_version_two(text, wanted)
    with suppress(Unreadable):
        if values.equal(read_yaml(text).value, wanted):
            return codecs.BOM_UTF8 * source.startswith(codecs.BOM_UTF8) + text.encode()
    raise WfqError(
        f"{as_typed(path)} is laid out in a way that cannot be rewritten safely. "
        "Write its top-level keys as plain key: value lines, and try again."
    )


def _moved_fixtures(path: Path, target: Path) -> list[Change]:
    old, new = fixtures_path(path), fixtures_path(target)
    if old == new or (content := content_at(old)) is None:
        return []
    if content_at(new) is not None:
        raise WfqError(f"{as_typed(new)} already exists. Give another name with --name.")
    return [Change(new, None, content, old), Change(old, content, None)]


def _invalid(issues: list[Issue], mend: str) -> InvalidEdit:
    return InvalidEdit("\n".join([*map(str, issues), mend]), issues)
