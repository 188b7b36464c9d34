"""A definition as it is on the disk: what every edit starts from."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from wfq.definition.editing.commit import content_at
from wfq.definition.editing.edit import Change, InvalidEdit, StaleEdit
from wfq.definition.editing.rewriting import Unspliceable, rewrite
from wfq.definition.home import SUFFIX, Home
from wfq.definition.phrases import as_typed
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable, text_of
from wfq.model.bundle import content_hash
from wfq.model.errors import WfqError
from wfq.model.values import Json

Data = dict[str, Json]

_FIELD_ORDER = (
    *("version", "name", "description", "runs_on", "data_class", "enabled"),
    *("triggers", "max_concurrent_runs", "queue_size", "input", "output"),
)


@dataclass(frozen=True)
class Original:
    name: str
    path: Path
    content: bytes

    @staticmethod
    def find(home: Home, asked: str, base_hash: str | None = None) -> "Original":
        path = home.find(asked)
        if (file := home.place_of(path)) is None:
            raise WfqError(
                f"{as_typed(path)} is outside {as_typed(home.root)}, where wfq writes nothing. "
                "Name its folder as the home."
            )
        original = Original(file.removesuffix(SUFFIX), home.root / file, content_at(path) or b"")
        if base_hash is not None and base_hash.lower() != content_hash(original.content):
            raise StaleEdit(
                f"The base hash is stale: {as_typed(path)} has changed since, and now has the hash "
                f"{content_hash(original.content)}. Nothing was written. "
                f"Read it again with `wfq show {original.name}`, and make the edit on that."
            )
        return original

    def data(self, oldest_version: int = 2) -> Data:
        """A copy to change. A pipeline counts as version 0."""
        try:
            data = read_yaml(text_of(self.content)).value
            if not isinstance(data, dict):
                raise Unreadable("This is not a mapping.", "Write version, name and steps.")
        except Unreadable as error:
            issue = error.issue(as_typed(self.path))
            message = f"{issue}\n{self.name} cannot be edited until that is mended."
            raise InvalidEdit(message, [issue]) from None
        if (version := version_of(data)) < oldest_version:
            raise WfqError(
                f"{self.name} is {'in format v1' if version else 'a legacy pipeline'}, where this "
                f"edit cannot apply. Rewrite it as v2 with `wfq migrate {self.name}` first."
            )
        return data

    def changed_to(self, data: Data, text: str | None = None) -> Change:
        """`text` is a retouched copy of the file's own, to start from in its place."""
        try:
            text = rewrite(text_of(self.content) if text is None else text, data)
        except Unspliceable as error:
            raise WfqError(
                f"{as_typed(self.path)} was not changed: {error} Edit it by hand."
            ) from None
        mark = codecs.BOM_UTF8 if self.content.startswith(codecs.BOM_UTF8) else b""
        return Change(self.path, self.content, mark + text.encode())


def version_of(data: Data) -> int:
    if "version" not in data and "actions" in data:
        return 0
    return 1 if data.get("version") == 1 else 2


def with_field(data: Data, key: str, value: Json) -> Data:
    """A top-level field that is new goes where a reader would look for it."""
    if key in data:
        return {**data, key: value}
    earlier = _FIELD_ORDER[: _FIELD_ORDER.index(key)]
    fields = list(data.items())
    after = next((list(data).index(k) for k in reversed(earlier) if k in data), len(fields))
    fields.insert(after + 1, (key, value))
    return dict(fields)
