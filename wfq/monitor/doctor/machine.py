"""Checks of the home and of this machine, which need no fleet."""

import os
import shutil
from pathlib import Path

from wfq.definition.phrases import as_typed, listed, plural
from wfq.local.private_redis import find_server
from wfq.model.errors import WfqError
from wfq.monitor.doctor.findings import Finding, not_checked, ok, problem, size, warning
from wfq.monitor.doctor.setup import Setup

_NO_ROOM, _LITTLE_ROOM = 100 * 2**20, 2**30


def home(setup: Setup) -> Finding:
    root, names = setup.home.root, setup.home.names()
    where = as_typed(root)
    if root.exists() and not root.is_dir():
        return problem(f"{where} is not a folder.", "Name the home with --dir or WFQ_DIR.")
    if root.exists() and not os.access(root, os.R_OK | os.X_OK):
        return problem(f"This user cannot read {where}.", "Change its owner or its mode.")
    if strays := setup.home.strays():
        return warning(" ".join(strays[:3]), "Rename it, or move it out of the home.")
    if names:
        return ok(f"The home, {where}, has {plural(len(names), 'workflow')}.")
    if setup.settings.redis_url:
        return ok(f"The home, {where}, has no workflows. Only a machine that deploys needs any.")
    return warning(
        f"The home, {where}, has no workflows.",
        "`wfq new NAME` writes one, and --dir or WFQ_DIR names another home.",
    )


def configuration(setup: Setup) -> Finding | None:
    if not os.path.lexists(setup.home.root / "wfq.toml"):
        return None
    try:
        setup.home.config()
    except WfqError as error:
        return problem(str(error), "Until it is mended, nothing in the home validates or deploys.")
    return ok("wfq.toml is valid.")


def definitions(setup: Setup) -> Finding | None:
    if setup.home_config is None:
        return not_checked("They are validated against wfq.toml, which is broken.")
    if not setup.verdicts:
        return None
    why = "`wfq validate` says why."
    if names := [verdict.name for verdict in setup.verdicts if not verdict.valid]:
        return problem(f"Invalid: {listed(names)}.", why)
    if names := [verdict.name for verdict in setup.verdicts if verdict.unrunnable]:
        return warning(f"This wfq cannot deploy {listed(names)}.", why)
    if names := [verdict.name for verdict in setup.verdicts if verdict.warnings]:
        return warning(f"Valid, with warnings: {listed(names)}.", why)
    return ok("Every definition is valid.")


def folders(setup: Setup) -> Finding:
    settings = setup.settings
    for variable, path in (
        ("WFQ_STATE_DIR", settings.state_dir),
        ("WFQ_LEDGER", settings.ledger),
        ("WFQ_CACHE_DIR", settings.cache_dir),
    ):
        there = _nearest(path)
        wants_folder = (variable, there) != ("WFQ_LEDGER", path)
        if there.is_dir() != wants_folder:
            cause = f"{there} is {'not ' * wants_folder}a folder"
        elif not os.access(there, os.W_OK):
            cause = f"this user may not write to {there}"
        else:
            continue
        # With a fleet elsewhere, this may be a read-only checkout that only deploys.
        return (warning if settings.redis_url else problem)(
            f"wfq cannot write {path}: {cause}.", f"Mend that, or set {variable} to another place."
        )
    return ok("The state folder, the ledger file and the cache can be written.")


def disk(setup: Setup) -> Finding:
    settings = setup.settings
    places = map(_nearest, (settings.ledger, settings.state_dir, settings.cache_dir))
    usage, place = min(((shutil.disk_usage(p), p) for p in places), key=lambda u: u[0].free)
    message = f"The disk of {place} has {size(usage.free)} free."
    mend = "Free some room: runs.jsonl, bundles and the Redis of `wfq up` all need it."
    if usage.free < min(_NO_ROOM, usage.total / 20):
        return problem(message, mend)
    return (
        warning(message, mend) if usage.free < min(_LITTLE_ROOM, usage.total / 5) else ok(message)
    )


def redis_server(setup: Setup) -> Finding | None:
    if setup.settings.redis_url:
        return None
    try:
        return ok(f"The Redis for `wfq up` is {find_server()}.")
    except WfqError as error:
        return warning("`wfq up` has no Redis to start.", str(error))


def fleet(setup: Setup) -> Finding | None:
    if setup.address:
        return None
    drafts = (verdict for verdict in setup.verdicts if verdict.valid)
    if timed := [verdict.name for verdict in drafts if verdict.time_triggers]:
        return warning(
            f"No fleet serves this home, so nothing fires the time triggers of {listed(timed)}.",
            "Start one with `wfq up`, or set WFQ_REDIS_URL to the Redis of one that is running.",
        )
    return ok("No fleet serves this home, so `wfq run` runs in-process. `wfq up` starts one.")


def _nearest(path: Path) -> Path:
    """The path, or else the last folder on the way to it that this user can see."""
    return next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110
