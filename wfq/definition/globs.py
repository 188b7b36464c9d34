"""Globs that stay inside the home.

The standard library's follow symbolic links out of it and round in circles.
"""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from wfq.definition.home import real
from wfq.definition.source import is_file

STATE_FOLDER = ".wfq"


def is_private(path: Path, root: Path) -> bool:
    """Whether the path, with its links followed, is outside the home or in wfq's own state."""
    target, root = real(path), real(root)
    if not target.is_relative_to(root):
        return True
    return STATE_FOLDER in (part.lower() for part in target.relative_to(root).parts)


def expand(pattern: str, folder: Path, root: Path) -> Iterator[Path]:
    """The files that match, in a fixed order, and any private folder that the pattern leads into.

    Wildcards pass over dot-files and `__pycache__`. A folder named outright stands for all in it.
    Raises OSError for a folder that cannot be listed.
    """
    segments = [segment for segment in pattern.split("/") if segment not in ("", ".")]
    if not segments or not _is_wild(segments[-1]):
        yield from _matches(folder, segments, root, ())
        segments.append("**")
    if segments[-1] == "**":
        segments.append("*")
    yield from _matches(folder, segments, root, ())


def _matches(
    path: Path, segments: Sequence[str], root: Path, above: tuple[Path, ...]
) -> Iterator[Path]:
    if not segments:
        if is_file(path):
            yield path
        return
    if not path.is_dir():
        return
    segment, rest = segments[0], segments[1:]
    if is_private(path, root):
        yield path
    elif not _is_wild(segment):
        yield from _matches(path.parent if segment == ".." else path / segment, rest, root, above)
    elif segment != "**":
        for entry in _entries(path, hidden=segment.startswith(".")):
            if fnmatchcase(entry.name, segment):
                yield from _matches(entry, rest, root, above)
    elif (here := real(path)) not in above:
        yield from _matches(path, rest, root, above)
        for entry in _entries(path, hidden=False):
            yield from _matches(entry, segments, root, (*above, here))


def _entries(folder: Path, hidden: bool) -> list[Path]:
    return sorted(
        entry
        for entry in folder.iterdir()
        if entry.name not in ("__pycache__", STATE_FOLDER) and (hidden or entry.name[0] != ".")
    )


def _is_wild(segment: str) -> bool:
    return any(mark in segment for mark in "*?[")
