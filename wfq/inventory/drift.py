"""How a deployed bundle differs from the one that the home's files would make."""

import re
from dataclasses import replace

from wfq.definition.phrases import listed
from wfq.definition.reader import read_yaml
from wfq.definition.source import text_of
from wfq.ledger.bundles import Bundles
from wfq.model.bundle import Bundle, Manifest
from wfq.model.plan import SCORER

_SWITCH = re.compile(rb"enabled.*")


def difference(ours: Bundle, deployed: str, shelf: Bundles) -> str | None:
    """What has changed, as the subject of a sentence.

    Hashes may differ with no drift: `wfq pause` edits a file and tells the fleet apart, and
    another release may spell the same plan anew.
    """
    if ours.hash == deployed:
        return None
    mine, theirs = Manifest.decode(ours.encoded), shelf.manifest(deployed)
    own = mine.plan.definition_path
    files = sorted(
        file
        for file in mine.files.keys() | theirs.files.keys()
        if mine.files.get(file) != theirs.files.get(file)
    )
    if own in files:
        if not _only_switched(ours, theirs, shelf):
            return "its definition"
        files.remove(own)
    if files:
        return listed(files if len(files) <= 3 else [*files[:2], f"{len(files) - 2} more files"])
    pinned = {each.hash: each for each in ours.pinned}
    for name, digest in mine.pinned.items():
        if name not in theirs.pinned or difference(pinned[digest], theirs.pinned[name], shelf):
            return "its criteria" if name == SCORER else "a workflow that it calls"
    alike = replace(mine.plan, enabled=theirs.plan.enabled, definition_hash="")
    if alike != replace(theirs.plan, definition_hash=""):
        return "a prompt, a linked workflow or a setting that it uses"
    return None


def is_plainly_edited(ours: bytes, deployed: bytes) -> bool:
    """The usual case, which is told with no bundle."""
    return ours != deployed and _SWITCH.findall(ours) == _SWITCH.findall(deployed)


def _only_switched(ours: Bundle, theirs: Manifest, shelf: Bundles) -> bool:
    digest = theirs.plan.definition_hash
    texts = ours.contents[ours.plan.definition_hash], shelf.contents([digest])[digest]
    mine, deployed = (read_yaml(text_of(text)).value for text in texts)
    switched = mine.pop("enabled", None) != deployed.pop("enabled", None)
    return bool(switched and mine == deployed)
