"""Bundles in Redis: manifests and file contents, each stored once under its hash.

`pruning.py` deletes a bundle that nothing names, and a file goes with the last bundle that has it.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache
from weakref import WeakValueDictionary

from wfq.ledger import waits
from wfq.ledger.store import Store
from wfq.model.bundle import Bundle, Manifest, content_hash, with_pinned
from wfq.model.errors import WfqError


class DamagedBundle(WfqError):
    """Part of a bundle is missing from Redis, or is not what its hash says."""


class Bundles:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.manifest = lru_cache(maxsize=1024)(self._read_manifest)
        self._cached: WeakValueDictionary[str, Manifest] = WeakValueDictionary()
        self._ahead: dict[str, bytes | None] = {}

    def fetch_ahead(self, bundles: Iterable[str]) -> None:
        """Save `manifest` a round trip for each of these, until the next call."""
        self._ahead = self._blobs({name for name in bundles if name not in self._cached})

    def put(self, *bundles: Bundle, afresh: bool = False) -> None:
        """Store these and what they pin, and announce their queues so that workers consume them.

        Each is kept for an hour, and after that for as long as anything names it. `afresh` also
        writes the parts that Redis has, which mends a damaged one.
        """
        for bundle in with_pinned(bundles):
            self._put(bundle, afresh)

    def pinned_by(self, bundle: str) -> list[str]:
        """The stored bundles that are said to pin this one. Only their manifests prove it."""
        found = self._store.call("SMEMBERS", self._store.key("pinned-by", bundle))
        return [name.decode(errors="replace") for name in found]

    def family(self, *bundles: str) -> dict[str, Manifest]:
        """By hash, these and all that they pin at any depth, each after those that it pins."""
        found: dict[str, Manifest] = {}

        def visit(names: Iterable[str]) -> None:
            for name in names:
                if name not in found:
                    visit(self.manifest(name).pinned.values())
                    found[name] = self.manifest(name)

        visit(bundles)
        return found

    def _put(self, bundle: Bundle, afresh: bool) -> None:
        store = self._store
        blobs = {**bundle.contents, bundle.hash: bundle.encoded}
        queues = {step.queue for step in bundle.plan.steps.values()}
        parts = [*(f"blob:{name}" for name in blobs), *(f"queue:{name}" for name in queues)]
        parts += [f"pinned-by:{name}" for name in bundle.manifest.pinned.values()]
        parts += waits.parts_of(bundle.plan)
        missing = {name.decode() for name in store.run("store_bundle", bundle.hash, *parts)}
        # The manifest goes last, so a bundle that has one is whole.
        names = [*(name for name in bundle.contents if afresh or name in missing), bundle.hash]
        store.call_each(("SET", store.key("blob", name), blobs[name]) for name in names)

    def has(self, bundle: str) -> bool:
        return bool(self._store.call("EXISTS", self._store.key("blob", bundle)))

    def contents(self, hashes: Collection[str]) -> dict[str, bytes]:
        found = {}
        for name, content in self._blobs(hashes).items():
            if content is None or content_hash(content) != name:
                state = "missing from" if content is None else "damaged in"
                raise DamagedBundle(
                    f"part {name[:12]} of the bundle is {state} Redis; deploy the workflow again"
                )
            found[name] = content
        return found

    def intact(self, hashes: Collection[str]) -> dict[str, bytes]:
        """The contents, less any that is missing or damaged."""
        found = self._blobs(hashes).items()
        return {name: blob for name, blob in found if blob and content_hash(blob) == name}

    def _blobs(self, hashes: Collection[str]) -> dict[str, bytes | None]:
        keys = [self._store.key("blob", name) for name in hashes]
        return dict(zip(hashes, self._store.call("MGET", *keys), strict=True)) if keys else {}

    def _read_manifest(self, bundle: str) -> Manifest:
        content = self._ahead.pop(bundle, None)
        if content is None or content_hash(content) != bundle:
            content = self.contents([bundle])[bundle]
        manifest = self._cached[bundle] = Manifest.decode(content)
        return manifest
