"""Answers one question about a folder, and changes nothing in it.

    echo '{"folder": "/some/folder"}' | python3 survey.py largest

It runs under whichever `python3` a worker has, so it keeps to the standard library of Python 3.9.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import sys
from collections import defaultdict, deque
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

MAX_ENTRIES = 50_000
MAX_HASHED_BYTES = 256_000_000
SKIPPED_FOLDERS = ("node_modules", "__pycache__")
TOP = 5


@dataclass(frozen=True)
class File:
    path: Path
    size: int
    identity: tuple[int, int]  # Hard links share it.


@dataclass
class Walk:
    folder: Path
    files: list[File] = field(default_factory=list)
    unreadable: int = 0
    stopped_after: int | None = None

    def name_of(self, file: File) -> str:
        return as_text(str(file.path.relative_to(self.folder)))


def as_text(name: str) -> str:
    """A file's name may be any bytes, and JSON holds only Unicode."""
    return os.fsencode(name).decode(errors="replace")


def walk(folder: Path, max_entries: int) -> Walk:
    """The regular files, nearest first, so that a walk cut short has seen the top of the tree."""
    found = Walk(folder)
    waiting = deque([folder])
    left = max_entries
    while waiting and found.stopped_after is None:
        current = waiting.popleft()
        try:
            with os.scandir(current) as listing:
                entries = list(islice(listing, left + 1))
        except OSError:
            if current == folder:
                raise
            found.unreadable += 1
            continue
        if len(entries) > left:
            entries.pop()
            found.stopped_after = max_entries
        left -= len(entries)
        for entry in sorted(entries, key=lambda entry: entry.name):
            try:
                if entry.is_file(follow_symlinks=False):
                    stat = entry.stat(follow_symlinks=False)
                    identity = (stat.st_dev, stat.st_ino)
                    found.files.append(File(current / entry.name, stat.st_size, identity))
                elif entry.is_dir(follow_symlinks=False) and not is_skipped(entry.name):
                    waiting.append(current / entry.name)
            except OSError:
                found.unreadable += 1
    return found


def is_skipped(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in SKIPPED_FOLDERS


def kinds(found: Walk) -> object:
    sizes: dict[str, list[int]] = defaultdict(list)
    for file in found.files:
        sizes[as_text(file.path.suffix.lower())].append(file.size)
    ranked = sorted(sizes, key=lambda kind: (-sum(sizes[kind]), kind))
    return {
        "files": len(found.files),
        "bytes": sum(file.size for file in found.files),
        "kinds": [
            {"kind": kind, "files": len(sizes[kind]), "bytes": sum(sizes[kind])}
            for kind in ranked[:TOP]
        ],
        "unreadable": found.unreadable,
        "stopped_after": found.stopped_after,
    }


def largest(found: Walk) -> object:
    ranked = sorted(found.files, key=lambda file: -file.size)
    return [{"path": found.name_of(file), "bytes": file.size} for file in ranked[:TOP]]


def duplicates(found: Walk, max_hashed_bytes: int) -> object:
    by_content: dict[bytes, list[File]] = defaultdict(list)
    left, not_compared = max_hashed_bytes, 0
    for files in same_sized(found.files):
        size = files[0].size
        affordable = files[: left // size] if left >= 2 * size else []
        left -= size * len(affordable)
        not_compared += len(files) - len(affordable)
        for file in affordable:
            try:
                by_content[content_hash(file)].append(file)
            except OSError:
                not_compared += 1

    sets = [files for files in by_content.values() if len(files) > 1]
    sets.sort(key=spare_bytes, reverse=True)
    return {
        "sets": len(sets),
        "spare_bytes": sum(map(spare_bytes, sets)),
        "top": [
            {
                "paths": [found.name_of(file) for file in files[:2]],
                "copies": len(files),
                "bytes": files[0].size,
            }
            for files in sets[:TOP]
        ],
        "not_compared": not_compared,
        "max_hashed_bytes": max_hashed_bytes,
    }


def same_sized(files: list[File]) -> list[list[File]]:
    """The groups worth comparing, largest first. Empty files and hard links waste no room."""
    by_size: dict[int, dict[tuple[int, int], File]] = defaultdict(dict)
    for file in files:
        by_size[file.size].setdefault(file.identity, file)
    groups = (list(by_size[size].values()) for size in sorted(by_size, reverse=True) if size)
    return [group for group in groups if len(group) > 1]


def spare_bytes(copies: list[File]) -> int:
    return copies[0].size * (len(copies) - 1)


def content_hash(file: File) -> bytes:
    digest = hashlib.sha256()
    with file.path.open("rb") as content:
        # Counting the reads keeps a file that is still growing from holding the step up.
        for _ in range(0, file.size, 2**20):
            digest.update(content.read(2**20))
    return digest.digest()


def main() -> None:
    parser = argparse.ArgumentParser(description="Answer one question about a folder.")
    parser.add_argument("question", choices=["kinds", "largest", "duplicates"])
    parser.add_argument("--max-entries", type=int, default=MAX_ENTRIES)
    parser.add_argument("--max-hashed-bytes", type=int, default=MAX_HASHED_BYTES)
    options = parser.parse_args()
    folder = Path(json.load(sys.stdin.buffer)["folder"])
    try:
        found = walk(folder, options.max_entries)
    except OSError as error:
        sys.exit(f"Cannot read the folder {folder}: {error.strerror}.")

    if options.question == "kinds":
        answer = kinds(found)
    elif options.question == "largest":
        answer = largest(found)
    else:
        answer = duplicates(found, options.max_hashed_bytes)
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
