"""The home: the folder that holds definitions, actions and `wfq.toml`."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from wfq.definition.phrases import absolute, as_typed, listed, nearest
from wfq.definition.source import Unreadable, is_file, read_source, text_of
from wfq.model.config import Config
from wfq.model.errors import WfqError
from wfq.model.values import Json

SUFFIX = ".workflow.yaml"
PIPELINES = "pipelines"

_PIPELINE_NAME = re.compile(r"P_[A-Za-z0-9_-]+")
_PIPELINE = re.compile(rf"{PIPELINES}/({_PIPELINE_NAME.pattern})\.yaml")
_PIPELINE_LOOKALIKE = re.compile(rf"{PIPELINES}/({_PIPELINE_NAME.pattern})\.(?:yml|yaml\.txt)")
_LOOKALIKE = re.compile(r"(?i)(.+)[._-]workflows?(?:\.ya?ml|\.json)(?:\.txt|\.ya?ml)?")


class Home:
    """The overlay stands in for files on the disk, and None in it for a deleted one.

    Host actions are manifests by name, for functions that a program supplies itself.
    """

    def __init__(
        self,
        root: Path,
        overlay: Mapping[Path, bytes | None] = {},
        host_actions: Mapping[str, Mapping[str, Json]] = {},
    ) -> None:
        self.root = absolute(root)
        self.host_actions = host_actions
        self.overlay: dict[Path, bytes | None] = {}
        for path, content in overlay.items():
            self.overlay[self._spelled(path)] = content

    def is_file(self, path: Path) -> bool:
        if self.overlay and (key := self._spelled(path)) in self.overlay:
            return self.overlay[key] is not None
        return is_file(path)

    def read(self, path: Path) -> tuple[bytes, str]:
        """The file's bytes and its text. Raises Unreadable."""
        if not self.overlay or (key := self._spelled(path)) not in self.overlay:
            return read_source(path)
        if (content := self.overlay[key]) is None:
            raise Unreadable("There is no such file.", "Check its path.")
        return content, text_of(content)

    def names(self) -> list[str]:
        return sorted({name for file in self._files() if (name := name_of(file))})

    def path_of(self, name: str) -> Path:
        if not _is_plain(name):
            raise WfqError(
                f"{name!r} is not a workflow's name. Write one like daily-digest or billing/send."
            )
        path = self.root / (name + SUFFIX)
        if _PIPELINE_NAME.fullmatch(name) and not self.is_file(path):
            return self.root / PIPELINES / f"{name}.yaml"
        return path

    def has(self, name: str) -> bool:
        return _is_plain(name) and self.is_file(self.path_of(name))

    def find(self, name_or_path: str) -> Path:
        """The definition with this name or, failing that, at this path."""
        if self.has(name_or_path):
            return self.path_of(name_or_path)
        path = Path(name_or_path)
        if self.is_file(path) and _is_stray(path.name):
            raise WfqError(_ignored(path))
        if self.is_file(path) and path.suffix.lower() in (".yaml", ".yml", ".json"):
            return absolute(path)
        name = name_of(name_or_path) or name_or_path
        if self.has(name):
            return self.path_of(name)
        raise WfqError(self._not_found(name_or_path, name))

    def strays(self) -> list[str]:
        """A sentence for each file that looks like a definition and is not read as one."""
        return [_ignored(self.root / file) for file in sorted(self._files()) if _is_stray(file)]

    def holds(self, path: Path) -> bool:
        return self.place_of(path) is not None

    def lists(self, path: Path) -> bool:
        """Whether the file is one of `names`, unlike an older one that is only run by its path."""
        return name_of(self.place_of(path) or "") is not None

    def place_of(self, path: Path) -> str | None:
        """The path from the root, however either is reached, or None for one outside the home."""
        path = absolute(path)
        if path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        path, root = real(path.parent) / path.name, real(self.root)
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else None

    def shortened(self, text: str) -> str:
        """A message with its files named from the home, for someone on another machine."""
        for root in dict.fromkeys((str(self.root), as_typed(self.root))):
            if root != ".":
                text = text.replace(f"{root}/", "")
                text = re.sub(rf" (in|from) {re.escape(root)}\.", r" \1 the home.", text)
        return text

    def config(self) -> Config:
        from wfq.definition.config_file import read_config

        return read_config(self.root / "wfq.toml")

    def misplaced_config(self) -> str | None:
        """A sentence for a `wfq.toml` that lies beside the home, if there is none in it."""
        proper, beside = self.root / "wfq.toml", self.root.parent / "wfq.toml"
        if self.is_file(proper) or not is_file(beside):
            return None
        return f"{as_typed(beside)} is ignored until it is moved to {as_typed(proper)}."

    def _spelled(self, path: Path) -> Path:
        """One spelling for a file of the home, however it is reached."""
        place = self.place_of(path)
        return absolute(path) if place is None else self.root / place

    def _files(self) -> set[str]:
        files = set(self._files_on_disk())
        for path, content in self.overlay.items():
            if (file := self.place_of(path)) and _is_plain(file):
                (files.discard if content is None else files.add)(file)
        return files

    def _files_on_disk(self) -> Iterator[str]:
        for folder, subfolders, files in os.walk(self.root):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            place = Path(folder).relative_to(self.root)
            yield from ((place / name).as_posix() for name in files if not name.startswith("."))

    def _not_found(self, asked: str, name: str) -> str:
        root = as_typed(self.root)
        if asked.endswith((".yaml", ".yml")):
            missing = f"There is no file {asked}."
        elif _is_plain(name) and is_file(Path(name + SUFFIX)):
            return f"There is no workflow {name} in {root}. For the one in this folder, add --dir ."
        elif not self.root.is_dir() and not self.overlay:
            return (
                f"There is no workflow {name}, because there is no folder {root} to look in. "
                f"Create {root}/{name}{SUFFIX}, or name your folder with --dir or WFQ_DIR."
            )
        else:
            missing = f"There is no workflow {name} in {root}."
        for file in sorted(self._files()):
            if _meant_as(file) == name:
                return f"{missing} {_ignored(self.root / file)}"
            if file in (f"{name}.yaml", f"{name}.yml"):
                return f"{missing} If {file} is meant to be it, rename that to {name}{SUFFIX}."
        names = self.names()
        stem = name.rpartition("/")[2]
        namesakes = [each for each in names if each.rpartition("/")[2] == stem]
        if near := listed(namesakes, "or") if namesakes else nearest(name, names):
            return f"{missing} Did you mean {near}?"
        if names:
            return f"{missing} It has {listed(names)}."
        return f"{missing} A workflow is a file in {root} whose name ends in {SUFFIX}."


def name_of(file: str) -> str | None:
    """The workflow that a home has at this path from its root, if any file there is one."""
    if file.endswith(SUFFIX):
        return file.removesuffix(SUFFIX)
    return found[1] if (found := _PIPELINE.fullmatch(file)) else None


def fixtures_path(definition: Path) -> Path:
    return definition.with_name(definition.stem.removesuffix(".workflow") + ".fixtures.yaml")


def real(path: Path) -> Path:
    """The path with its symbolic links followed. `Path.resolve` would raise on a loop."""
    return Path(os.path.realpath(path))


def _is_plain(name: str) -> bool:
    return all(segment and not segment.startswith(".") for segment in name.split("/"))


def _is_stray(file: str) -> bool:
    return _meant_as(file) is not None


def _meant_as(file: str) -> str | None:
    found = _LOOKALIKE.fullmatch(file) or _PIPELINE_LOOKALIKE.fullmatch(file)
    return found[1] if found and not name_of(file) else None


def _ignored(path: Path) -> str:
    found = _LOOKALIKE.fullmatch(path.name)
    proper = found[1] + SUFFIX if found else f"{path.name.partition('.')[0]}.yaml"
    return f"{as_typed(path)} is ignored until it is renamed to {proper}."
