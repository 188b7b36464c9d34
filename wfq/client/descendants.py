"""A preflight's view of the workflows that others call."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from wfq.client.preflight.workers import Candidate
from wfq.definition import family
from wfq.definition.validate import Verdict
from wfq.ledger import signatures
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.bundle import Bundle, Manifest, with_pinned


def verdicts_below(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Of the workflows that these call, and that are not among them."""
    found = family.descendants(*(verdict.draft for verdict in verdicts if verdict.draft))
    return [found[name] for name in sorted(found.keys() - {verdict.name for verdict in verdicts})]


def candidates(store: Store, bundles: Sequence[Bundle], own: Sequence[str]) -> list[Candidate]:
    """`own` are the keys that are about to sign these bundles."""
    members = {each.hash: each for each in with_pinned(bundles)}
    signers = _signers(store, {name: each.manifest for name, each in members.items()})
    return [
        Candidate(_on_workers(each.manifest), each.contents.__getitem__, [*own, *signers[name]])
        for name, each in members.items()
    ]


def stored_candidates(store: Store, bundles: Iterable[str]) -> list[Candidate]:
    shelf = Bundles(store)
    members = shelf.family(*bundles)
    signers = _signers(store, members)
    read = partial(_file, shelf)
    return [Candidate(_on_workers(each), read, signers[name]) for name, each in members.items()]


def _signers(store: Store, members: dict[str, Manifest]) -> dict[str, set[str]]:
    """Each comes after those that it pins, and hands its signers down to them."""
    found = {name: set(signatures.signers(store, "bundle", name)) for name in members}
    for name, manifest in reversed(members.items()):
        for pinned in manifest.pinned.values():
            found[pinned] |= found[name]
    return found


def _on_workers(manifest: Manifest) -> Manifest:
    steps = {
        n: step
        for n, step in manifest.plan.steps.items()
        if step.work.kind not in ("workflow", "human", "wait")
    }
    return replace(manifest, plan=replace(manifest.plan, steps=steps))


def _file(shelf: Bundles, name: str) -> bytes:
    return shelf.contents([name])[name]
