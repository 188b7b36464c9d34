"""Records as a tree of namespaces and hosts, cut to what one page can hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from wfq.inventory.records import Record

MOST_ROWS = 100


@dataclass
class Folder:
    prefix: str  # of its records' ids: `billing/eu/`, or `web-1:` for a host
    name: str
    size: int = 0
    folders: dict[str, "Folder"] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)

    @property
    def is_host(self) -> bool:
        return self.prefix.endswith(":")


@dataclass(frozen=True)
class View:
    """A small folder is shown whole. A large one has links to its folders, and comes in pages."""

    trail: list[Folder]  # from the root to the one shown
    rows: Sequence[Folder | Record]
    whole: bool
    page: int
    pages: int


def prefix_of(record: Record) -> str:
    return f"{record.host}:" if record.host else record.id[: record.id.rfind("/") + 1]


def view(records: Sequence[Record], within: str, page: int, wanted: Record | None) -> View:
    """With a record that is `wanted`, the folder and the page are those that show it."""
    trail = [_grown(records)]
    for part in _parts(prefix_of(wanted) if wanted else within):
        if part not in trail[-1].folders or (wanted and trail[-1].size <= MOST_ROWS):
            break
        trail.append(trail[-1].folders[part])
    folder = trail[-1]
    rows = rows_of(folder)
    if wanted and wanted in rows:
        page = rows.index(wanted) // MOST_ROWS + 1
    pages = -(-len(rows) // MOST_ROWS) or 1
    page = min(page, pages)
    shown = rows[(page - 1) * MOST_ROWS : page * MOST_ROWS]
    return View(trail, shown, folder.size <= MOST_ROWS, page, pages)


def rows_of(folder: Folder) -> list[Folder | Record]:
    inner = sorted(folder.folders.values(), key=lambda each: each.name)
    hosts = [each for each in inner if each.is_host]
    return [*(each for each in inner if not each.is_host), *folder.records, *hosts]


def _grown(records: Sequence[Record]) -> Folder:
    root = Folder("", "", len(records))
    for record in records:
        folder = root
        for part in _parts(prefix_of(record)):
            if part not in folder.folders:
                folder.folders[part] = Folder(folder.prefix + part, part[:-1])
            folder = folder.folders[part]
            folder.size += 1
        folder.records.append(record)
    return root


def _parts(prefix: str) -> list[str]:
    return [prefix] if prefix.endswith(":") else re.findall("[^/]*/", prefix)
