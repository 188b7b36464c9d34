"""Files from outside a step: fetching those of a result, and storing one for an input."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from wfq.definition.home import Home
from wfq.ledger import artifacts, deployments
from wfq.ledger.store import Store
from wfq.local.address import find_fleet
from wfq.model.artifacts import SCHEME, Artifact
from wfq.model.errors import WfqError
from wfq.model.settings import Settings
from wfq.steps.artifacts.shelf import ArtifactError, Shelf, in_process_shelf, until
from wfq.steps.artifacts.store import ArtifactStore, open_store


class Files:
    """The store of the fleet that a `Client` with these arguments finds, or else the home's own.

    This process reaches the store itself, so it needs the credentials that a worker does.
    """

    def __init__(
        self, url: str | None = None, *, prefix: str | None = None, home: str | Path | None = None
    ) -> None:
        settings = Settings.read(home)
        self._settings = replace(settings, redis_url=url or settings.redis_url)
        self._prefix = prefix

    def fetch(self, reference: str, to: str | Path = ".") -> Path:
        """Save the file as `to`, or under its own name if that is a folder. Raises WfqError."""
        if not (artifact := Artifact.parse(reference.strip())):
            raise WfqError(f"That is not a reference, which reads {SCHEME}DIGEST:SIZE/NAME.")
        file = Path(to, artifact.name) if Path(to).is_dir() else Path(to)
        with self._opened(f"fetch {artifact.name}") as store:
            store.get(artifact, file)
        return file

    def upload(self, file: str | Path) -> str:
        """A reference that is good for `retention.values`. Raises WfqError."""
        if not os.path.isfile(file):  # noqa: PTH113
            mend = " Pack the folder into an archive." * os.path.isdir(file)  # noqa: PTH112
            raise WfqError(f"{file} is not a file.{mend}")
        with self._opened(f"upload {file}") as store:
            return str(store.put(Path(file)))

    @contextmanager
    def _opened(self, task: str) -> Iterator[ArtifactStore]:
        try:
            with open_store(self._shelf()) as store:
                yield store
        except ArtifactError as error:
            raise WfqError(f"This machine could not {task}: {error}.") from None

    def _shelf(self) -> Shelf:
        if (address := find_fleet(self._settings)) is None:
            return in_process_shelf(Home(self._settings.home).config())
        with closing(Store(address.redis_url, self._prefix or address.prefix)) as store:
            store.check_format()
            config = deployments.decode_config(deployments.deployed_config_text(store))
            folder = artifacts.offered_folder(store)
            section = artifacts.section_of(store, folder)
        return Shelf(config.artifacts, section, folder, until(config))
