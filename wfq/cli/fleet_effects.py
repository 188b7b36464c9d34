"""What an edit to a definition means for the fleet. Each effect gives a sentence for the user."""

from collections.abc import Sequence

from wfq.cli.connection import open_store
from wfq.cli.paused_fires import fate_of
from wfq.definition.editing.commit import commit
from wfq.definition.editing.edit import Edit
from wfq.definition.home import Home
from wfq.ledger import deployments, holds, renames
from wfq.ledger.renames import Rename
from wfq.local import home_state
from wfq.local.address import find_fleet
from wfq.local.file_key_values import FileKeyValues
from wfq.model.holds import Hold
from wfq.model.settings import Settings
from wfq.model.times import local_now


class FleetEffects:
    """Made before anything is written, so that a Redis that is down stops the edit."""

    def __init__(self, settings: Settings) -> None:
        address = find_fleet(settings)
        self.paused_fires = 0
        self._settings = settings
        self._store = open_store(address) if address else None
        self._follows_home = bool(address and address.follows_home)
        self._renames = renames.path_beside(settings.ledger)

    def knows(self, name: str) -> bool:
        return bool(self._store and deployments.deployed_bundle(self._store, name))

    def may_be_paused(self, name: str) -> bool:
        """A fleet that is not running cannot be asked."""
        return self._store is None or deployments.is_paused(self._store, name)

    def holds_on(self, name: str | None) -> list[Hold]:
        if self._store is None:
            return [Hold("pause")] if home_state.is_all_paused(self._settings) else []
        if name is None:
            return list(filter(None, [holds.on_fleet(self._store)]))
        return list(holds.standings(self._store, [name])[name].holds)

    def edited(self, name: str) -> str:
        return self._how_it_takes_effect(name)

    def set_paused(self, name: str | None, paused: bool) -> str:
        """None stands for every workflow."""
        if self._store:
            self.paused_fires = deployments.set_paused(self._store, name, paused)
            if name and not paused and self.knows(name):
                deployments.enable(self._store, name)
        if self._follows_home or not self._store:
            home_state.note_pause(self._settings, name, paused, applied=self._store is not None)
        if self._store:
            fate = "" if name or paused else fate_of(self._store, self.paused_fires)
            return f"The fleet has heard, with no deploy needed. {fate}".rstrip()
        if name is None:
            return "No fleet is running. This holds for `wfq run` here, and for a plain `wfq up`."
        return "No fleet is running. A plain `wfq up` will hear of it, and no other fleet."

    def commit_rename(self, edit: Edit, old: str) -> None:
        """It is recorded first, so that `wfq up` does not take the old name for a removal."""
        self._record_rename(old, edit.name)
        try:
            commit(edit)
        except BaseException:
            self._record_rename(edit.name, old)
            raise

    def _record_rename(self, old: str, new: str) -> None:
        if self._renames.is_relative_to(self._settings.state_dir):
            self._settings.make_state_dir()
        home_state.note_rename(self._settings, old, new)
        renames.record(self._renames, Rename(old, new, local_now()))

    def renamed(self, old: str, new: str, repointed: Sequence[str]) -> str:
        FileKeyValues(self._settings.state_dir, old).hand_over(new)
        if self._store is None:
            return f"A fleet retires {old} when {new} is deployed to it, as a plain `wfq up` does."
        recorded, existing = renames.read_renames(self._renames), Home(self._settings.home).names()
        renames.apply(self._store, renames.outstanding(self._store, recorded, existing, [new]))
        return f"Nothing starts under {old} now. {self._how_it_takes_effect(new, *repointed)}"

    def removed(self, name: str) -> str:
        if self._store:
            deployments.deploy(self._store, [], remove=[name])
        self.set_paused(name, False)  # or the next workflow of this name would start out paused
        if self._store is None:
            return "No fleet is running. A plain `wfq up` drops it, as does `deploy --all --prune`."
        return "It is gone from the fleet too. Runs that were accepted still finish."

    def _how_it_takes_effect(self, *names: str) -> str:
        if self._store is None:
            return "No fleet is running, so no trigger fires until `wfq up` or a deploy."
        if not self._follows_home:
            commands = " and ".join(f"`wfq deploy {name}`" for name in names)
            return f"The fleet does not have this change until {commands}."
        from wfq.local.follower import publish

        refusals = [publish(self._store, Home(self._settings.home), name) for name in names]
        return "\n".join(filter(None, refusals)) or "The running `wfq up` has it."
