"""A deploy, where Redis is: in `wfq deploy` itself, or in the web process that it calls."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from wfq.client import confinement, reverting, surveying
from wfq.client.confinement import WHOLE_FLEET
from wfq.client.depot import Offer, Recall, Recalled, Release, Shift, Standing, Survey
from wfq.client.history import listing
from wfq.client.preflight import grants
from wfq.client.preflight.findings import Finding
from wfq.client.reverting import Reversal
from wfq.client.schedules.pulling import standing_of
from wfq.ledger import deployments, renames, schedules, versions
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.ledger.switching import Change, Version, switch
from wfq.ledger.versions import Provenance
from wfq.model.bundle import Bundle, with_pinned
from wfq.model.errors import FleetUnavailable, WfqError
from wfq.model.signing import verifies
from wfq.model.tokens import Token


class RedisDepot:
    def __init__(self, store: Store, token: Token | None = None) -> None:
        self.address = store.address
        self._store = store
        self._token = token or WHOLE_FLEET
        self._author = Provenance(token.signature()) if token else versions.this_author()

    def survey(self, offer: Offer, bundles: Sequence[Bundle]) -> Survey:
        return surveying.survey(self._store, self._token, offer, bundles)

    def release(self, release: Release, bundles: Sequence[Bundle]) -> int | None:
        store, token = self._store, self._token
        provenance = replace(self._author, commit=release.commit, waivers=release.waivers)
        wanted = [Version(name, provenance=provenance) for name in release.pruned]
        wanted += [deployments.workflow_version(b.plan, b.hash, provenance) for b in bundles]
        if release.config is not None:
            wanted.insert(0, deployments.config_version(release.config.encode(), provenance))
        confinement.require_names(token, (version.name for version in wanted), release.moves)
        confinement.require_plans(store, token, (each.plan for each in with_pinned(bundles)))
        if release.config is None:
            for lack in grants.check_arriving(store, bundles, deployments.deployed_config(store)):
                raise WfqError(f"Nothing was deployed. {lack.message}")
        signed = [_signed(version, release) for version in wanted]
        complete = release.complete and token.namespace is None
        change = Change("deploy", signed, release.since, complete, release.judged, release.id)
        Bundles(store).put(*bundles, afresh=True)
        if release.moves:  # They undeploy their old names, which a refused deploy must leave alone.
            switch(store, change, check_only=True)
            renames.apply(store, release.moves)
        return switch(store, change)

    def recall(self, recall: Recall) -> Recalled:
        store = self._store
        reversal = reverting.plan(store, recall, self._author, self._token)
        pairs = list(zip(reversal.current, reversal.change.versions, strict=True))
        number = None
        if pairs and not recall.dry_run:
            number = switch(store, replace(reversal.change, token=recall.id))
        try:  # Only now, so that a worker which does not answer delays no rollback.
            findings = reverting.concerns(store, reversal)
            notes = list(self._notes(reversal, recall.dry_run))
        except WfqError as error:
            # An outage's words say where Redis is, which is no business of a token's holder.
            hidden = isinstance(error, FleetUnavailable) and self._token is not WHOLE_FLEET
            cause = "The fleet's Redis could not serve." if hidden else error
            findings = [Finding("workers", "warning", f"Workers were not checked. {cause}")]
            notes = []
        shifts = [Shift(old.name, old.digest, new.digest) for old, new in pairs]
        return Recalled(number, pairs[0][0].origin if pairs else 0, shifts, findings, notes)

    def last_change(self) -> int:
        return versions.last_change(self._store)

    def history(self, name: str | None, since: int, limit: int) -> list[dict[str, Any]]:
        return listing(self._store, name, since, limit, self._token.covers)

    def edited(self) -> list[str]:
        return sorted(filter(self._token.covers, schedules.edits(self._store)))

    def standing(self, name: str) -> Standing:
        return standing_of(self._store, name)

    def _notes(self, reversal: Reversal, dry_run: bool) -> Iterator[str]:
        if reversal.current and (reversal.followed or versions.is_followed(self._store)):
            yield (
                "`wfq up` keeps this fleet the same as its files, so the next edit, `wfq run` or "
                "restart would undo this. To make it last, change the file, or use `wfq pause` or "
                "`wfq remove`."
            )
        paused = [] if dry_run else deployments.pauses(self._store)[1]
        for name in (version.name for version in reversal.change.versions):
            if name in paused:
                yield f"{name} is paused or disabled. `wfq resume {name}` starts it."


def _signed(version: Version, release: Release) -> Version:
    """A false signature would take the place of a true one that the version has."""
    if release.signer is None or version.digest is None:
        return version
    made = release.signatures.get(version.digest, "")
    if not verifies(release.signer, made, versions.kind_of(version.name), version.digest):
        raise WfqError(f"Nothing was deployed: the signature of {version.name} does not verify.")
    return replace(version, signatures={release.signer: made})
