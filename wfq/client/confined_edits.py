"""What a token that is confined to a namespace may see of a home, and write in it.

The rules of a deploy hold, since under `wfq up` an edit is one. Besides, a deploy brings its own
files, while an edit has the server read them: so it may name no new file outside its namespace.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wfq.client.confinement import OutOfReach, require, require_queue
from wfq.definition.editing.commit import target_of
from wfq.definition.editing.edit import Change, Edit, InvalidEdit
from wfq.definition.editing.mentions import mappings_in
from wfq.definition.editing.original import Data, version_of
from wfq.definition.editing.review import reviewed
from wfq.definition.family import descendants
from wfq.definition.home import Home, real
from wfq.definition.phrases import quoted
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable, text_of
from wfq.ledger.store import Store
from wfq.model.tokens import Token
from wfq.model.values import Json

_CLIMBS = re.compile(r"(?:^|[\s/='\"])\.\.(?:/|$)|\.\./")


def home_for(token: Token, root: Path) -> Home:
    """Other namespaces' workflows are not in it, so no list or suggestion can name one."""
    whole = Home(root)
    others = (name for name in whole.names() if not token.covers(name)) if token.namespace else ()
    return Home(root, dict.fromkeys(map(whole.path_of, others)))


def within_reach(store: Store, token: Token, name: str, operation: Callable[[], Edit]) -> Edit:
    """The edit that an operation makes in the token's home. Raises OutOfReach."""
    if token.namespace is None:
        return operation()
    try:
        edit = operation()
    except InvalidEdit as error:  # Its issues would tell which files there are elsewhere.
        for change in error.changes[:1]:
            _require_text(store, token, name, change)
        raise
    _require_text(store, token, name, edit.changes[0])
    _require_whole_home(token, replace(edit, home=Home(edit.home.root)))
    return edit


def _require_text(store: Store, token: Token, name: str, change: Change) -> None:
    """It goes by the text alone, so its answer is the same whatever else the home holds."""
    data = _data(change.after)
    if data and version_of(data) != 2:
        raise OutOfReach(f"The token {token.name} edits only format v2. Write version: 2.")
    for verb, parts in (("follows", mappings_in(data.get("triggers"))), ("calls", _steps(data))):
        for part in parts:
            if isinstance(other := part.get("workflow"), str):
                require(token, other, f"{name} {verb} {other}")
            if verb == "follows" and isinstance(queue := part.get("queue"), str):
                require_queue(store, token, name, queue)
    known = set(_paths_out(token, _data(change.before)))
    for path in _paths_out(token, data):
        if path not in known:
            raise OutOfReach(
                f"{quoted(path)} may lead out of {token.namespace}/, the only folder that "
                f"{token.name} reaches. Keep the file in there, and write its path without `..`."
            )


def _require_whole_home(token: Token, edit: Edit) -> None:
    """The edit has passed among its own namespace, and here it is judged with the others."""
    outside = f"outside {token.namespace}/, where the token {token.name} does not reach"
    mend = "Nothing was written. Use a token for the whole fleet."
    folder = real(edit.home.root) / str(token.namespace)
    if not target_of(edit.home, edit.changes[0]).is_relative_to(folder):
        raise OutOfReach(f"The file of {edit.name} is a link to one {outside}. {mend}")
    try:
        draft = reviewed(edit.home, edit.name, edit.changes).draft
    except InvalidEdit:
        raise OutOfReach(f"That conflicts with a workflow {outside}. {mend}") from None
    if draft and not all(map(token.covers, descendants(draft))):
        raise OutOfReach(f"A child of {edit.name} calls a workflow {outside}. {mend}")


def _paths_out(token: Token, data: Data) -> Iterator[str]:
    steps = _steps(data)
    from_home = [data.get("sop"), *(step.get("prompt_file") for step in steps)]
    from_home += [part.get("criteria") for part in mappings_in([data.get("evaluate")])]
    from_folder = [data.get("files"), *(step.get(key) for step in steps for key in ("argv", "cwd"))]
    yield from (path for path in _texts(from_home) if not token.covers(path))
    yield from filter(_CLIMBS.search, _texts([from_home, from_folder]))


def _data(content: bytes | None) -> Data:
    with suppress(Unreadable):
        if isinstance(data := read_yaml(text_of(content or b"")).value, dict):
            return data
    return {}


def _steps(data: Data) -> list[Data]:
    steps = mappings_in(data.get("steps"))
    return steps + mappings_in([step.get("undo") for step in steps])


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for member in value if isinstance(value, list) else ():
        yield from _texts(member)
