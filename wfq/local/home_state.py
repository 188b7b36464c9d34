"""What a home remembers while no fleet runs, for the next `wfq up` and for in-process runs."""

import json
from dataclasses import replace
from pathlib import Path

from wfq.ledger import deployments
from wfq.ledger.store import Store
from wfq.local.address import find_fleet, write_private
from wfq.model.errors import WfqError
from wfq.model.settings import Settings

_ALL = "*"


def note_pause(settings: Settings, workflow: str | None, paused: bool, *, applied: bool) -> None:
    """Remember a pause or a resumption for a fleet that is not there to hear of it.

    The pause of everything is kept even once applied, since it also stops in-process runs.
    """
    wishes = _read(settings) | {workflow or _ALL: paused}
    if applied and not (workflow is None and paused):
        del wishes[workflow or _ALL]
    settings.make_state_dir()
    write_private(_path(settings), json.dumps({"format": 1, "paused": wishes}))


def forget_pause(settings: Settings, store: Store, workflow: str | None) -> None:
    """After a resumption by other means, lest the home's next `wfq up` pause it again."""
    if _read(settings).get(workflow or _ALL):
        own = find_fleet(replace(settings, redis_url=None))
        if own and (own.redis_url, own.prefix) == (store.url, store.prefix):
            note_pause(settings, workflow, False, applied=True)


def note_rename(settings: Settings, old: str, new: str) -> None:
    if (paused := _read(settings).get(old)) is not None:
        note_pause(settings, new, paused, applied=False)
        note_pause(settings, old, paused, applied=True)


def is_all_paused(settings: Settings) -> bool:
    return _read(settings).get(_ALL, False)


def apply_pauses(settings: Settings, store: Store) -> None:
    for name, paused in _read(settings).items():
        workflow = None if name == _ALL else name
        deployments.set_paused(store, workflow, paused)
        note_pause(settings, workflow, paused, applied=True)


def _read(settings: Settings) -> dict[str, bool]:
    path = _path(settings)
    try:
        return dict(json.loads(path.read_bytes())["paused"]) if path.exists() else {}
    except (ValueError, KeyError, TypeError):
        raise WfqError(f"{path} is damaged. Delete it, and pause again what was paused.") from None


def _path(settings: Settings) -> Path:
    return settings.state_dir / "pauses.json"
