"""What tells that a file has changed, without reading it."""

import os
from collections.abc import Iterator
from pathlib import Path

Stamp = tuple[int, int, int, int]


def stamp_of(path: Path | str) -> Stamp | None:
    try:
        stat = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino


def stamps_under(folder: Path | str, place: str = "") -> Iterator[tuple[str, Stamp | None]]:
    """By path from the folder, and less what is hidden."""
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        name = entry.name.encode(errors="backslashreplace").decode()  # fit for JSON and pages
        if entry.is_dir(follow_symlinks=False):
            yield from stamps_under(entry.path, f"{place}{name}/")
        else:
            yield place + name, stamp_of(entry.path)
