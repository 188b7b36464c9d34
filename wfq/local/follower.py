"""Keeps a private fleet's deployments the same as the home's files.

A workflow whose file is broken keeps its last good version, and so does `wfq.toml`.
"""

import logging
import threading
import time
from pathlib import Path

import watchfiles

from wfq.definition.bundling import build_bundle
from wfq.definition.editing.commit import holds, locked
from wfq.definition.home import Home
from wfq.definition.validate import validate, validate_each
from wfq.ledger import artifacts, deployments, renames, restoring, taking_in
from wfq.ledger.claims import claims_beside, read_claims
from wfq.ledger.outages import persist
from wfq.ledger.store import Store
from wfq.ledger.versions import FOLLOWER
from wfq.model.bundle import Bundle
from wfq.model.config import Config
from wfq.model.errors import FleetUnavailable, Refused, WfqError
from wfq.model.settings import Settings

log = logging.getLogger(__name__)

_LOOK_SECONDS = 2  # between looks for a wipe, though each of Redis's writes ends a wait for edits


def publish(store: Store, home: Home, name: str) -> str | None:
    """Deploy one file now, without waiting for the follower. Gives the reason if it cannot be."""
    config = home.config()
    with locked(home):
        try:
            bundle = build_bundle(validate(home, home.path_of(name), config), config)
        except Refused as refusal:
            return f"The running `wfq up` cannot take {name}:\n{refusal}"
        deployments.deploy(store, [bundle], by=FOLLOWER)
    return None


class Follower:
    def __init__(self, store: Store, settings: Settings, config: Config) -> None:
        self._store = store
        self._home = Home(settings.home)
        self._own = [path.resolve() for path in (settings.state_dir, settings.cache_dir)]
        self._own.append(settings.ledger.resolve())
        self._renames = renames.path_beside(settings.ledger)
        self._config = config
        self._reported: set[str] = set()
        self._ledger = settings.ledger
        self._artifacts = settings.state_dir / "artifacts"
        self._paused: list[str | None] = []  # None stands for the whole fleet

    def sync(self) -> None:
        artifacts.offer_folder(self._store, self._artifacts)
        problems = self._home.strays()
        try:
            self._config = self._home.config()
        except WfqError as error:
            problems.append(f"The last good configuration stays in force.\n{error}")
        names = self._home.names()
        # After the listing: a rename is recorded before its file moves, so none is missed.
        try:
            recorded = renames.read_renames(self._renames)
            renames.apply(self._store, renames.outstanding(self._store, recorded, names, names))
        except FleetUnavailable:
            raise
        except WfqError as error:
            problems.append(str(error))
        deployed = deployments.deployed(self._store)
        changed: list[Bundle] = []
        verdicts = validate_each(self._home, map(self._home.path_of, names), self._config)
        for name, verdict in zip(names, verdicts, strict=True):
            try:
                bundle = build_bundle(verdict, self._config)
            except Refused as refusal:
                fate = "keeps its last good version" if name in deployed else "is not deployed"
                problems.append(f"{name} {fate}:\n{refusal}")
                continue
            problems += [f"{name} has a warning:\n{warning}" for warning in verdict.warnings]
            if deployed.get(name) != bundle.hash:
                changed.append(bundle)
        gone = sorted(deployed.keys() - names)
        with locked(
            self._home
        ):  # An edit to a schedule writes its file and deploys it in one turn.
            changed = [bundle for bundle in changed if holds(self._home, bundle.plan)]
            deployments.deploy(self._store, changed, remove=gone, config=self._config, by=FOLLOWER)

        for bundle in changed:
            log.info("Deployed %s.", bundle.plan.name)
        for name in gone:
            log.info("Removed %s, whose file is gone.", name)
        for problem in problems:
            if problem not in self._reported:
                log.warning("%s", problem)
        self._reported = set(problems)

    def follow(self, stop: threading.Event) -> None:
        """Sync after each edit until `stop` is set."""
        edits = watchfiles.watch(
            self._home.root.resolve(),
            # With a filter, Redis's steady writes would keep it from ever yielding on a timeout.
            watch_filter=None,
            stop_event=stop,
            step=200,
            rust_timeout=1000,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        next_look = 0.0
        try:
            for number, changes in enumerate(edits):
                # The first pass covers an edit made before the watch began.
                edited = number == 0 or any(self._is_edit(Path(path)) for _, path in changes)
                if not edited and time.monotonic() < next_look:
                    continue
                next_look = time.monotonic() + _LOOK_SECONDS
                if persist(self._was_wiped, stop, quiet=True):
                    persist(self._refill, stop, quiet=True)
                elif edited:
                    persist(self.sync, stop, quiet=True)
        except FleetUnavailable:
            return
        except (OSError, WfqError) as error:
            log.error("Edits are no longer followed (%s). `wfq run` still reads its file.", error)

    def _is_edit(self, path: Path) -> bool:
        return not any(map(path.is_relative_to, self._own))

    def _was_wiped(self) -> bool:
        """Meanwhile this notes what is paused, which only Redis knows."""
        everything, names = deployments.pauses(self._store)
        if not restoring.is_configured(self._store):
            return True
        self._paused = [*names, None] if everything else [*names]
        return False

    def _refill(self) -> None:
        """Workflows go in last, so that none starts with a used key or despite a pause."""
        store, ledger, retention = self._store, self._ledger, self._config.retention
        recorded = renames.read_renames(self._renames)
        followed = restoring.follow_renames(store, recorded, self._home.names(), dry_run=False)
        restoring.restore(store, [ledger], followed, retention, dry_run=False)
        taking_in.take_in_claims(store, read_claims(claims_beside(ledger)), followed)
        for name in self._paused:
            deployments.set_paused(store, name, True)
        log.warning("Redis was wiped. The used keys are back from %s.", ledger)
        self.sync()
