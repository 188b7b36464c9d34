"""The top-level switches: where a workflow runs, and whether it is paused."""

from wfq.definition.editing.edit import Edit
from wfq.definition.editing.original import Original, with_field
from wfq.definition.editing.review import home_after, revised
from wfq.definition.home import Home


def set_runs_on(home: Home, name: str, runs_on: str, base_hash: str | None = None) -> Edit:
    original = Original.find(home, name, base_hash)
    return revised(home, original, with_field(original.data(), "runs_on", runs_on))


def pause(home: Home, name: str, base_hash: str | None = None) -> Edit:
    """Not validated: a fleet may be running the last good version of a file that is broken now."""
    original = Original.find(home, name, base_hash)
    change = original.changed_to(with_field(original.data(), "enabled", False))
    home_after(home, [change])
    return Edit(home, original.name, (change,))


def resume(home: Home, name: str, base_hash: str | None = None) -> Edit:
    original = Original.find(home, name, base_hash)
    data = original.data(oldest_version=0)
    return revised(home, original, {**data, "enabled": True} if "enabled" in data else data)
