"""Replacing or deleting a whole definition."""

from contextlib import suppress

from wfq.definition.editing.edit import Change, Edit
from wfq.definition.editing.mentions import mentions_in, others_naming
from wfq.definition.editing.original import Original
from wfq.definition.editing.review import reviewed
from wfq.definition.home import SUFFIX, Home
from wfq.definition.phrases import as_typed, listed, quoted
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable, is_file, text_of
from wfq.model.errors import WfqError

FIXTURES_SUFFIX = ".fixtures.yaml"

_VERBS = {"triggers": "runs after it", "steps": "calls it"}


def put(home: Home, name: str, content: bytes, base_hash: str | None = None) -> Edit:
    original = Original.find(home, name, base_hash)
    with suppress(Unreadable):  # The review reports that, with its place.
        data = read_yaml(text_of(content)).value
        given = data.get("name") if isinstance(data, dict) else None
        if isinstance(given, str) and original.path.name.endswith(SUFFIX):
            _require_same_name(original.name, given)
    return reviewed(home, original.name, [Change(original.path, original.content, content)])


def remove(home: Home, name: str, base_hash: str | None = None) -> Edit:
    """The file need not be valid. Its fixtures stay, so that putting it back undoes this."""
    original = Original.find(home, name, base_hash)
    name = original.name
    if not original.path.name.endswith(SUFFIX):
        original.data()  # says to migrate a file of an older format
        raise WfqError(f"{as_typed(original.path)} is not a definition: those end in {SUFFIX}.")
    require_unused(home, name)
    remarks = [
        f"{other.name} still lists it under feeds." for other, _ in others_naming(home, name)
    ]
    if is_file(fixtures := home.root / (name + FIXTURES_SUFFIX)):
        remarks.append(f"{as_typed(fixtures)} was kept.")
    return Edit(home, name, (Change(original.path, original.content, None),), (), tuple(remarks))


def require_unused(home: Home, name: str) -> None:
    users = dict.fromkeys(
        f"{other.name} {_VERBS[section]}"
        for other, data in others_naming(home, name)
        for section, _ in mentions_in(data, name)
        if section in _VERBS
    )
    if users:
        raise WfqError(f"{name} was not removed: {listed(users)}. Take those links out first.")


def _require_same_name(name: str, given: str) -> None:
    if given != name:
        raise WfqError(
            f"The new text has the name {quoted(given)}, and replacing a text cannot change its "
            f"name. Write name: {name}, or use `wfq rename`."
        )
