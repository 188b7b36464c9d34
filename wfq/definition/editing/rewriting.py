"""Making a text hold other data, by changing only what differs.

Each round compares what the reader finds with what is wanted, and makes cuts that cannot overlap.
The last round finds no difference, so what is returned has been read back as the wanted data.
"""

import json
from collections.abc import Iterator

from wfq.definition.editing.fragments import Manner
from wfq.definition.editing.layout import Entry, Layout, Node
from wfq.definition.editing.splices import Splice, Splicer
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable
from wfq.model.errors import WfqError
from wfq.model.values import Json

# A round adds or drops one entry of a collection, so one that gains or loses more is written anew.
_MOST_ENTRIES = 60
_MOST_ROUNDS = 4 * _MOST_ENTRIES


class Unspliceable(WfqError):
    """The text cannot be made to hold the data."""


def rewrite(text: str, wanted: dict[str, Json]) -> str:
    """The text must read as a mapping."""
    reason = "it is laid out in a way that wfq cannot keep."
    # A | block can swallow the white space below it, which quotes never do.
    for literals in (True, False):
        try:
            if (result := _in_rounds(text, wanted, literals)) is not None:
                return result
        except Unreadable as error:
            reason = f"the result would not be readable. {error}"
    raise Unspliceable(reason)


def _in_rounds(text: str, wanted: dict[str, Json], literals: bool) -> str | None:
    repeats = len(read_yaml(text).repeats)
    for _ in range(_MOST_ROUNDS):
        document = read_yaml(text)
        if _same(document.value, wanted):
            return text if len(document.repeats) <= repeats else None
        layout, before = Layout(text), text
        splicer = Splicer(layout, Manner.of(layout, literals))
        pieces, done = [], 0
        for cut in sorted(_within(splicer, layout.root, document.value, wanted) or ()):
            pieces += [text[done : cut.start], cut.text]
            done = cut.end
        if (text := "".join([*pieces, text[done:]])) == before:
            break
    return None


def _within(splicer: Splicer, node: Node, old: Json, new: Json) -> list[Splice] | None:
    """The cuts inside a collection, or None where the whole value has to be replaced."""
    if type(old) is not type(new) or not node.entries or not new or node.style == "pair":
        return None
    if isinstance(new, dict):
        return _in_mapping(splicer, node, old, new)
    return _in_list(splicer, node, old, new)


def _in_mapping(
    splicer: Splicer, node: Node, old: dict[str, Json], new: dict[str, Json]
) -> list[Splice] | None:
    if len(old.keys() ^ new.keys()) > _MOST_ENTRIES:
        return None
    places = {entry.key: index for index, entry in reversed(list(enumerate(node.entries)))}
    index = 0
    for key in new:
        if key not in old:
            return splicer.insert(node, index, key, new[key])
        index = places[key] + 1
    for key in old:
        if key not in new:
            return splicer.delete(node, places[key])
    pairs = ((node.entries[places[key]], old[key], new[key]) for key in new)
    return [cut for pair in pairs for cut in _in_entry(splicer, node, *pair)]


def _in_list(splicer: Splicer, node: Node, old: list[Json], new: list[Json]) -> list[Splice] | None:
    if abs(len(old) - len(new)) > _MOST_ENTRIES:
        return None
    if len(old) < len(new):
        index = _odd_one(new, old)
        return splicer.insert(node, index, None, new[index])
    if len(old) > len(new):
        return splicer.delete(node, _odd_one(old, new))
    changed = [each for each in zip(node.entries, old, new, strict=True) if not _same(*each[1:])]
    displaced = {_exactly(was): entry for entry, was, _ in changed}
    cuts = []
    for entry, was, now in changed:
        moved = displaced.get(_exactly(now))
        inside = _within(splicer, entry.node, was, now)
        cuts += inside or splicer.replace_item(node, entry, now, moved)
    return cuts


def _in_entry(splicer: Splicer, node: Node, entry: Entry, old: Json, new: Json) -> Iterator[Splice]:
    if not _same(old, new):
        yield from _within(splicer, entry.node, old, new) or splicer.replace(node, entry, new)


def _odd_one(longer: list[Json], shorter: list[Json]) -> int:
    """The first item that the shorter list lacks."""
    pairs = enumerate(zip(longer, shorter, strict=False))
    first = next((index for index, pair in pairs if not _same(*pair)), len(shorter))
    # One that has only moved is spared, so that it keeps its comments.
    kept = set(map(_exactly, shorter[first:]))
    return next((i for i in range(first, len(longer)) if _exactly(longer[i]) not in kept), first)


def _same(one: Json, other: Json) -> bool:
    return _exactly(one) == _exactly(other)


def _exactly(value: Json) -> str:
    """Python's == takes 1 for true."""
    return json.dumps(value, sort_keys=True)
