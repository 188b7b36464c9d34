"""Which workflows name another one, and where."""

from collections.abc import Iterator
from contextlib import suppress

from wfq.definition.editing.original import Data, Original
from wfq.definition.home import Home
from wfq.definition.source import Unreadable
from wfq.model.errors import WfqError
from wfq.model.values import Json


def mentions_in(data: Data, name: str) -> list[tuple[str, Data]]:
    """Each after trigger, workflow step and feed whose `workflow` is `name`, with its section."""
    return [
        (section, part)
        for section in ("triggers", "steps", "feeds")
        for part in mappings_in(data.get(section))
        if part.get("workflow") == name
    ]


def others_naming(home: Home, name: str) -> Iterator[tuple[Original, Data]]:
    """A file that does not parse names nothing."""
    stem = name.rpartition("/")[2]  # JSON may escape a slash
    for other in home.names():
        if other == name:
            continue
        with suppress(Unreadable, WfqError):
            content, text = home.read(path := home.path_of(other))
            if stem in text or "\\" in text:
                original = Original(other, path, content)
                if mentions_in(data := original.data(), name):
                    yield original, data


def mappings_in(section: Json) -> list[Data]:
    """Its steps or triggers, as far as it is well formed."""
    members = list(section.values()) if isinstance(section, dict) else section
    return [each for each in members if isinstance(each, dict)] if isinstance(members, list) else []
