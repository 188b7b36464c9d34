"""Bringing what was done to a workflow's schedules on the fleet into its file."""

import base64
import json
from dataclasses import dataclass
from typing import Literal

from wfq.client.depot import Standing
from wfq.client.schedules.undoing import deeds, triggers_of
from wfq.definition.editing.commit import content_at
from wfq.definition.editing.edit import Change, Edit
from wfq.definition.editing.lineages import Lineage, merged
from wfq.definition.editing.original import Original
from wfq.definition.editing.review import revised
from wfq.definition.editing.triggers import triggers_in, with_triggers
from wfq.definition.home import Home
from wfq.ledger import deployments, schedules, versions
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.ledger.versions import Record
from wfq.local.pulled import Pulled
from wfq.model.bundle import content_hash
from wfq.model.errors import WfqError

Result = Literal["created", "updated", "merged", "unchanged"]


@dataclass(frozen=True)
class Pull:
    edit: Edit
    result: Result
    pulled: Pulled  # for the checkout to remember
    note: str = ""


def standing_of(store: Store, name: str) -> Standing:
    edits = json.loads(schedules.edits_of(store, name) or "[]")
    if (bundle := deployments.deployed_bundle(store, name)) is None:
        return Standing(edits, None, [])
    shelf = Bundles(store)
    digest = shelf.manifest(bundle).plan.definition_hash
    text = base64.b64encode(shelf.contents([digest])[digest]).decode()
    return Standing(edits, text, _forerunners(store, name))


def prepare(standing: Standing, home: Home, name: str, known: Pulled) -> Pull:
    """It writes nothing. Raises WfqError where the file's own edits would be lost."""
    edits: list[Lineage] = standing.edits
    path = home.path_of(name)
    local = content_at(path)
    # A workflow that was renamed has its edits before it has a deployment.
    if local is None or not edits or standing.definition:
        if standing.definition is None:
            raise WfqError(f"No workflow {name} is deployed, so there is nothing to pull.")
        text = base64.b64decode(standing.definition)
        whole = Edit(home, name, (Change(path, local, text),))
        if local is None:
            note = "Only its definition was written, and none of its scripts or actions."
            return Pull(whole, "created", known.after(edits, None), note)
        if local == text:
            return Pull(whole, "unchanged", known.after(edits, None))
        if content_hash(local) in standing.forerunners:
            triggers = triggers_of(name, local)
            note = _sentence(merged(triggers, edits).applied)
            return Pull(whole, "updated", known.after(edits, triggers), note)

    original = Original(name, path, local)
    data = original.data(oldest_version=0)
    triggers = triggers_in(original, data)
    merge = merged(triggers, known.unseen(edits, triggers))
    if merge.conflicts:
        raise WfqError(
            f"The file of {name} has changed a schedule that the fleet has changed too: there, "
            f"{deeds(merge.conflicts)}. Write the same in the file and pull again, or keep the "
            f"file's with `wfq deploy {name} --force`."
        )
    if not merge.applied:
        same = Edit(home, name, (Change(path, local, local),))
        note = "It differs from the deployed text, but lacks no edit to a schedule."
        return Pull(same, "unchanged", known.after(edits, None), note)
    edit = revised(home, original, with_triggers(data, merge.triggers))
    return Pull(edit, "merged", known.after(edits, triggers), _sentence(merge.applied))


def _forerunners(store: Store, name: str) -> list[str]:
    history = versions.histories(store, [name]).get(name, [])
    by_number, by_origin = {r.number: r for r in history}, {r.origin: r for r in history}

    def root(record: Record | None) -> int | None:
        """The deploy from a file that it was made from."""
        record = record and by_origin[record.origin]
        if record and record.action == "edit":
            return root(by_number.get(record.previous))
        return record.origin if record else None

    if not (history and (start := root(history[0]))):
        return []
    hashes = (each.provenance.definition_hash for each in history if root(each) == start)
    return list(filter(None, hashes))


def _sentence(edits: list[Lineage]) -> str:
    return f"On the fleet, {deeds(edits)}." if edits else ""
