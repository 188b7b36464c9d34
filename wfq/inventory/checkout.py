"""The home's workflows. Each is validated again only when a file that bears on it has changed."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from wfq.definition.bundling import build_bundle
from wfq.definition.connections.neighbours import one_pass
from wfq.definition.home import Home, name_of
from wfq.definition.issues import Issue
from wfq.definition.prompts import markdown_files
from wfq.definition.structure import Definition
from wfq.definition.validate import validate
from wfq.inventory.outlines import Outline, outline_of
from wfq.ledger.versions import CONFIG
from wfq.model.bundle import Bundle
from wfq.model.config import Config
from wfq.model.errors import Refused, WfqError

Stamp = tuple[int, int, int, int]


@dataclass(frozen=True)
class Declared:
    file: str
    outline: Outline | None  # None for a file that is no definition at all
    issues: tuple[Issue, ...]
    bundle: str | None = None  # its hash, if it was asked for and can be built
    source: bytes = b""
    uses: frozenset[str] = frozenset()  # files, and the folders of actions
    has_globs: bool = False

    def heeds(self, file: str) -> bool:
        """Whether it may depend on this file, which may be new."""
        folder, _, name = file.rpartition("/")
        return (
            self.has_globs
            or file in self.uses
            or "/".join(folder.split("/")[:2]) in self.uses
            or name.encode(errors="replace") in self.source
        )


class Checkout:
    def __init__(self, root: Path, *, hashed: bool) -> None:
        self.home = Home(root)
        self.config = Config()
        self.config_error: str | None = None
        self.workflows: dict[str, Declared] = {}
        self._hashed = hashed
        self._stamps: dict[str, Stamp | None] = {}

    def refresh(self) -> None:
        stamps: dict[str, Stamp | None] = dict(_walk(str(self.home.root), ""))
        names = {name for file in stamps if (name := name_of(file))}
        stamps |= self._beyond(stamps)
        if stamps == self._stamps:
            return
        before = self._stamps
        changed = {f for f in stamps.keys() | before.keys() if stamps.get(f) != before.get(f)}
        if CONFIG in changed:
            self._read_config()
        stale = names if CONFIG in changed else self._stale(changed) | names - self.workflows.keys()
        with one_pass():
            self.workflows = {
                name: self._read(name) if name in stale else self.workflows[name]
                for name in sorted(names)
            }
        self._stamps = stamps | self._beyond(stamps)

    def bundle(self, name: str) -> Bundle | None:
        """Built anew, since few are wanted and each holds the contents of its files."""
        try:
            verdict = validate(self.home, self.home.path_of(name), self.config)
            return build_bundle(verdict, self.config)
        except Refused:
            return None

    def _beyond(self, walked: dict[str, Stamp | None]) -> dict[str, Stamp | None]:
        """Of the files in use that a walk passes over: hidden ones, and those behind a link."""
        used = set[str]().union(*(each.uses for each in self.workflows.values()))
        return {file: stamp_of(self.home.root / file) for file in used - walked.keys()}

    def _read_config(self) -> None:
        try:
            self.config, self.config_error = self.home.config(), None
        except WfqError as error:
            self.config_error = str(error)

    def _stale(self, changed: Iterable[str]) -> set[str]:
        stale = {name for file in changed if (name := name_of(file))}
        others = [file for file in changed if not name_of(file)]
        dependants: dict[str, list[str]] = {}
        for name, each in self.workflows.items():
            if each.issues or any(map(each.heeds, others)):
                stale.add(name)
            for link in each.outline.links if each.outline else ():
                dependants.setdefault(link.id, []).append(name)
        pending = list(stale)
        while pending:
            new = set(dependants.get(pending.pop(), ())) - stale
            stale |= new
            pending += new
        return stale

    def _read(self, name: str) -> Declared:
        path = self.home.path_of(name)
        file = path.relative_to(self.home.root).as_posix()
        verdict = validate(self.home, path, self.config)
        if (draft := verdict.draft) is None:
            return Declared(file, None, tuple(verdict.issues))
        try:
            bundle = build_bundle(verdict, self.config).hash if self._hashed else None
        except Refused:
            bundle = None
        actions = (each.folder for each in draft.actions.values())
        return Declared(
            file,
            outline_of(Definition(draft.top, draft.steps, draft.triggers), valid=verdict.valid),
            tuple(verdict.issues or verdict.unrunnable),
            bundle,
            draft.source,
            frozenset([*verdict.files, *markdown_files(draft), *actions]),
            bool(draft.top.files),
        )


def stamp_of(path: Path | str) -> Stamp | None:
    try:
        stat = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino


def _walk(folder: str, place: str) -> Iterator[tuple[str, Stamp | None]]:
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, f"{place}{entry.name}/")
        else:
            yield place + entry.name, stamp_of(entry.path)
