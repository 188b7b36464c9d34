"""The forms that an argv takes by what the file itself says: defaults, and written items."""

from collections.abc import Iterator, Sequence
from itertools import islice

from wfq.definition.format.arguments import Reference
from wfq.definition.readings import last_resort
from wfq.model.references import MissingPath, follow
from wfq.model.values import Json

Argv = Sequence[str | Reference]

_MOST = 1000  # forms of one argv
_MOST_TEXT = 1_000_000  # characters in all of them, since each is read whole


def spellings_of(argv: Argv, for_each: Json) -> Iterator[Argv]:
    """The argv as written comes first."""
    yield argv
    if not all(isinstance(word, str) for word in argv):
        size = sum(len(word) + 1 if isinstance(word, str) else 1 for word in argv)
        yield from islice(_filled(argv, last_resort(for_each)), min(_MOST, _MOST_TEXT // size))


def _filled(argv: Argv, items: Json) -> Iterator[Argv]:
    yield from _with_defaults(argv)
    if not any(isinstance(word, Reference) and word.path.startswith("item") for word in argv):
        return
    for item in items if isinstance(items, list) else ():
        filled = [_from_item(word, item) for word in argv]
        yield filled
        yield from _with_defaults(filled)


def _with_defaults(argv: Argv) -> Iterator[Argv]:
    """All at once, then each alone, so that one's --dry-run does not hide another's push."""
    words = ((at, word) for at, word in enumerate(argv) if isinstance(word, Reference))
    texts = {at: text for at, word in words if isinstance(text := last_resort(word.default), str)}
    if len(texts) > 1:
        yield [texts.get(at, word) for at, word in enumerate(argv)]
    for at, text in texts.items():
        yield [*argv[:at], text, *argv[at + 1 :]]


def _from_item(word: str | Reference, item: Json) -> str | Reference:
    if isinstance(word, str) or (segments := word.path.split("."))[0] != "item":
        return word
    try:
        value = follow(item, segments, 1)
    except MissingPath:
        return word
    text = last_resort(value)
    return text if isinstance(text, str) else word
