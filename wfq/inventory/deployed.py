"""What the fleet's bundles say. None ever changes, so each is read once."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from wfq.inventory.outlines import Outline, outline_of_text
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store


@dataclass(frozen=True)
class Deployed:
    file: str
    outline: Outline
    source: bytes


class Deployments:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._bundles: dict[str, Deployed] = {}

    def read(self, bundles: Collection[str]) -> dict[str, Deployed]:
        """By hash, leaving out any that is damaged."""
        shelf = Bundles(self._store)
        known = {each: self._bundles[each] for each in bundles if each in self._bundles}
        plans = {}
        for bundle, manifest in shelf.intact([b for b in bundles if b not in known]).items():
            plan = json.loads(manifest)["plan"]  # Decoding all of it would take much longer.
            plans[bundle] = plan["definition_path"], plan["definition_hash"]
        texts = shelf.intact({digest for _, digest in plans.values()})
        for bundle, (file, digest) in plans.items():
            if digest in texts:
                known[bundle] = Deployed(file, outline_of_text(texts[digest]), texts[digest])
        self._bundles = known
        return known
