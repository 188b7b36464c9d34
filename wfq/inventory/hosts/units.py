"""systemd's unit files: which one counts, its drop-ins, and their syntax."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from wfq.inventory.hosts.survey import Survey, read_text


class Setting(NamedTuple):
    section: str
    key: str
    value: str
    path: Path
    line: int


@dataclass(frozen=True)
class Unit:
    name: str
    path: Path
    settings: list[Setting]
    masked: bool

    def every(self, section: str, *keys: str) -> list[Setting]:
        """Those since the last empty one, which clears the list."""
        kept: list[Setting] = []
        for setting in self.settings:
            if setting.section == section and setting.key in keys:
                kept = [*kept, setting] if setting.value else []
        return kept

    def last(self, section: str, key: str) -> str:
        return "".join(setting.value for setting in self.every(section, key)[-1:])

    def is_on(self, section: str, key: str) -> bool:
        return self.last(section, key).lower() in ("1", "yes", "y", "true", "t", "on")


def load(survey: Survey, folders: Sequence[Path], name: str) -> Unit | None:
    """The folders are in order of precedence. A masked unit has the settings that it hides."""
    template = re.sub(r"@.*\.", "@.", name)
    paths = [folder / each for each in (name, template) for folder in folders]
    if not (paths := [path for path in paths if os.path.exists(path)]):  # noqa: PTH110
        return None
    path = next((path for path in paths if path.stat().st_size), paths[0])
    stem, _, kind = template.rpartition(".")
    prefixes = [f"{stem[: dash.end()]}.{kind}" for dash in re.finditer("-", stem)]
    drop_ins: dict[str, Path] = {}
    for folder in folders:
        for owner in dict.fromkeys((name, template, *reversed(prefixes), kind)):
            for each in survey.entries(folder / f"{owner}.d"):
                if each.suffix == ".conf":
                    drop_ins.setdefault(each.name, each)
    settings = list(_settings(survey, path))
    for _, each in sorted(drop_ins.items()):
        with survey.reading(each):
            settings += _settings(survey, each)
    return Unit(name, path, settings, masked=not paths[0].stat().st_size)


def _settings(survey: Survey, path: Path) -> Iterator[Setting]:
    section = ""
    for number, line in _lines(read_text(path) if path.stat().st_size else ""):
        if heading := re.fullmatch(r"\[(.*)\]", line):
            section = heading[1]
        elif setting := re.fullmatch(r"([A-Za-z][\w-]{0,60})\s*=\s*(.*)", line):
            yield Setting(section, setting[1], setting[2], path, number)
        elif line:
            survey.note(path, number, "is not a [Section] or a Key=value, so it was passed over.")


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """A comment may stand in the middle of a continued line."""
    parts: list[str] = []
    first = 0
    for number, line in enumerate([*re.split(r"\r\n|[\r\n]", text), ""], 1):
        if line.lstrip().startswith(("#", ";")):
            continue
        first = first if parts else number
        if (len(line) - len(line.rstrip("\\"))) % 2:
            parts.append(line[:-1])
        else:
            yield first, " ".join([*parts, line]).strip()
            parts = []
