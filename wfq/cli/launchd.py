"""`wfq worker install` and `wfq worker uninstall`."""

import contextlib
import os
import sys
import time
from argparse import Namespace
from pathlib import Path

from wfq.cli import launchctl, services
from wfq.cli.arguments import UsageError
from wfq.cli.connection import open_store
from wfq.cli.launch_agent import Agent, describe, installed, log_path, plist_path
from wfq.cli.output import Reply, table
from wfq.ledger import members
from wfq.ledger.store import Store
from wfq.local.address import find_fleet, require_fleet, write_private
from wfq.model.settings import Settings

JOIN_SECONDS = 45

_GUARDED_FOLDERS = ("Desktop", "Documents", "Downloads")


def worker(args: Namespace) -> Reply:
    if (args.env and args.agent != "install") or (args.dry_run and not args.agent):
        raise UsageError(f"{'--env' if args.env else '--dry-run'} goes with `wfq worker install`.")
    if not args.agent:
        return services.worker(args)
    if not args.dry_run:
        launchctl.require_launchd()
    return _install(args) if args.agent == "install" else _uninstall(args.dry_run)


def _install(args: Namespace) -> Reply:
    from wfq.model.key_files import trusted_keys

    trusted_keys(args.trust or ())
    settings, before = Settings.read(args.dir), installed()
    fleet = find_fleet(settings) if args.dry_run else require_fleet(settings)
    agent = describe(args, fleet, before)
    warnings = _warnings(agent, before)
    facts = {
        "name": agent.name,
        "path": str(plist_path()),
        "log": str(log_path()),
        "folder": agent.folder,
        "python": os.path.realpath(sys.executable),
    }
    data = {**facts, "variables": list(agent.variables), "warnings": warnings}
    aside = "\n".join(f"warning: {warning}" for warning in warnings)
    if args.dry_run or not fleet:
        shown = agent.without_secrets().plist()
        return Reply({**data, "dry_run": True, "plist": shown}, shown.rstrip(), aside=aside)

    store = open_store(fleet)
    _rehearse(store, args)
    for folder in (plist_path().parent, log_path().parent):
        folder.mkdir(parents=True, exist_ok=True)
    log_path().touch(0o600)
    if launchctl.is_loaded():
        launchctl.unload()
    earlier, logged = _incarnations(store, agent), log_path().stat().st_size
    write_private(plist_path(), agent.plist())
    launchctl.load(plist_path())
    if not _joins(store, agent, earlier):
        return Reply.failure(_why_not_joined(logged), **data)
    rows = [(what.capitalize(), fact) for what, fact in facts.items() if what != "name"]
    text = (
        f"Worker {agent.name} has joined the fleet at {store.address}, and starts at each login.\n"
        + table([*rows, ("Variables", ", ".join(agent.variables))], indent="  ")
    )
    return Reply({**data, "dry_run": False}, text, aside=aside)


def _uninstall(dry_run: bool) -> Reply:
    path = plist_path()
    found = path.exists()
    if not dry_run:
        if launchctl.is_loaded():
            found = True
            launchctl.unload()
        path.unlink(missing_ok=True)
    done = "Would stop the worker and remove" if dry_run else "Stopped the worker and removed"
    text = f"{done} {path}." if found else "No worker is installed."
    return Reply({"path": str(path), "removed": found, "dry_run": dry_run}, text)


def _rehearse(store: Store, args: Namespace) -> None:
    """Meet here, with the old worker still running, what would keep the new one from starting."""
    from wfq.steps.executors import Executors

    store.check_server()
    if args.imports:
        with contextlib.closing(Executors(args.imports)) as executors:
            executors.start()


def _warnings(agent: Agent, before: Agent | None) -> list[str]:
    warnings = []
    if "WFQ_REDIS_URL" not in agent.variables:
        warnings.append("There is no fleet to join. Set WFQ_REDIS_URL before you install.")
    if lost := sorted(before.settings - agent.settings if before else ()):
        warnings.append(f"This worker lacks what the one before it had: {', '.join(lost)}.")
    for folder in (Path.home() / name for name in _GUARDED_FOLDERS):
        if any(Path(place).is_relative_to(folder) for place in (agent.folder, sys.executable)):
            warnings.append(
                f"The worker starts from inside {folder}, which macOS may keep it out of. "
                "Install from elsewhere, or give its Python Full Disk Access."
            )
    return warnings


def _incarnations(store: Store, agent: Agent) -> set[str]:
    return {each.incarnation for each in members.living(store, "worker") if each.name == agent.name}


def _joins(store: Store, agent: Agent, earlier: set[str]) -> bool:
    give_up = time.monotonic() + JOIN_SECONDS
    while _incarnations(store, agent) <= earlier:
        if time.monotonic() > give_up:
            return False
        time.sleep(0.1)
    return True


def _why_not_joined(logged: int) -> str:
    with log_path().open("rb") as log:
        log.seek(logged)
        last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    return (
        f"The agent is installed, but its worker has not joined the fleet in {JOIN_SECONDS} s. "
        f"launchd keeps trying.\n  {log_path()} says: {last or 'nothing'}\n"
        "  macOS may be asking, on its screen, to let Python use the local network or a folder."
    )
