"""Where the workflows that run in this process keep what they remember."""

from collections.abc import Iterable
from pathlib import Path
from weakref import WeakKeyDictionary

from wfq.ledger.file_store import FileStore
from wfq.ledger.local_stores import MemoryStore, Store
from wfq.local.file_key_values import FileKeyValues
from wfq.model.bundle import Manifest
from wfq.model.errors import Refused
from wfq.model.kinds.action import is_of_memory
from wfq.steps.key_values import KeyValues


class Memories:
    """In a folder, or else for as long as this object lasts."""

    def __init__(self, folder: Path | None = None, *, too_brief: bool = False) -> None:
        self._folder = folder
        self._too_brief = too_brief
        self._held: dict[str, KeyValues] = {}

    def of(self, workflow: str) -> KeyValues:
        if self._folder:
            return FileKeyValues(self._folder, workflow)
        return self._held.setdefault(workflow, KeyValues())

    def admit(self, manifests: Iterable[Manifest]) -> None:
        """Raises Refused, rather than let a host's restart make every record new again."""
        for plan in (each.plan for each in manifests if self._too_brief):
            for step in plan.steps.values():
                if is_of_memory(step.work):
                    raise Refused(
                        "not-runnable",
                        f"Step {step.id} of {plan.name} uses memory, and this Runner has nowhere "
                        "to keep that. Give it a state_dir.",
                    )


_OF_MEMORY_STORES: WeakKeyDictionary[MemoryStore, Memories] = WeakKeyDictionary()


def memories_for(store: Store, state_dir: str | Path | None) -> Memories:
    """A Runner's, which last as long as its store does."""
    if state_dir:
        return Memories(Path(state_dir).expanduser().absolute())
    if isinstance(store, FileStore):
        return Memories(store.ledger.parent.absolute())
    if isinstance(store, MemoryStore):
        return _OF_MEMORY_STORES.setdefault(store, Memories())
    return Memories(too_brief=True)
