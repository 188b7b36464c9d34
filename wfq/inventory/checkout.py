"""The home's workflows. Each is validated again only when a file that bears on it has changed.

What was found in a large home is kept in the cache folder too, for the next process.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from wfq.definition.bundling import build_bundle
from wfq.definition.connections.neighbours import one_pass
from wfq.definition.home import Home, name_of
from wfq.definition.issues import Issue
from wfq.definition.prompts import markdown_files
from wfq.definition.structure import Definition
from wfq.definition.validate import validate
from wfq.inventory.outlines import Outline, outline_of
from wfq.inventory.stamps import Stamp, stamp_of, stamps_under
from wfq.ledger.versions import CONFIG
from wfq.model.bundle import Bundle, content_hash
from wfq.model.config import Config
from wfq.model.errors import Refused, WfqError

_WORTH_KEEPING = 50  # workflows that were validated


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


class _Kept(msgspec.Struct):
    release: str
    stamps: dict[str, Stamp | None]
    workflows: dict[str, Declared]


class Checkout:
    def __init__(self, root: Path, cache: Path, *, hashed: bool) -> None:
        self.home = Home(root)
        self.config = Config()
        self.config_error: str | None = None
        self.workflows: dict[str, Declared] = {}
        self._hashed = hashed
        self._stamps: dict[str, Stamp | None] = {}
        self._kept = cache / "inventory" / content_hash(os.fsencode(f"{root} {hashed}"))[:16]

    def refresh(self) -> None:
        if not self._stamps:
            self._recall()
        stamps: dict[str, Stamp | None] = dict(stamps_under(self.home.root))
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
        if len(stale) >= _WORTH_KEEPING:
            self._keep()

    def bundle(self, name: str) -> Bundle | None:
        """Built anew, since few are wanted and each holds the contents of its files."""
        try:
            verdict = validate(self.home, self.home.path_of(name), self.config)
            return build_bundle(verdict, self.config)
        except Refused:
            return None

    def _recall(self) -> None:
        with suppress(OSError, msgspec.DecodeError):
            kept = msgspec.msgpack.decode(self._kept.read_bytes(), type=_Kept)
            if kept.release == _release():
                self._stamps, self.workflows = kept.stamps, kept.workflows
                self._read_config()

    def _keep(self) -> None:
        """Not those with issues, whose messages depend on the current folder."""
        sound = {name: each for name, each in self.workflows.items() if not each.issues}
        unsound = {each.file for each in self.workflows.values() if each.issues}
        stamps = {file: stamp for file, stamp in self._stamps.items() if file not in unsound}
        draft = self._kept.with_suffix(f".{os.getpid()}")
        with suppress(OSError, ValueError, OverflowError):
            content = msgspec.msgpack.encode(_Kept(_release(), stamps, sound))
            draft.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_bytes(content)
            draft.replace(self._kept)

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


def _release() -> str:
    """Any change to wfq's own files may change a verdict."""
    return content_hash(repr(sorted(stamps_under(Path(__file__).parents[1]))).encode())
