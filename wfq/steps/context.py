"""`ctx`: what an action and its hooks know of the attempt."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path

LOGGER = "wfq.action"


class UndeclaredSecret(KeyError):
    def __str__(self) -> str:
        return f"{self.args[0]} is not a declared secret. Add it to the workflow's `secrets` list."


class Secrets(Mapping[str, str]):
    """The workflow's declared secrets. Printing it shows the names alone."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values

    def __getitem__(self, name: str) -> str:
        if name not in self._values:
            raise UndeclaredSecret(name)
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Secrets({', '.join(self._values)})"


class Context:
    """The second argument of `execute`. An action's own tests can make one."""

    def __init__(
        self,
        *,
        run_id: str,
        workflow: str,
        step: str,
        attempt: int,
        worker: str,
        occurrence_key: str,
        idempotency_key: str,
        workdir: Path | str,
        secrets: Mapping[str, str],
    ) -> None:
        self.run_id = run_id
        self.workflow = workflow
        self.step = step
        self.attempt = attempt
        self.worker = worker
        self.occurrence_key = occurrence_key
        self.idempotency_key = idempotency_key
        self.secrets: Mapping[str, str] = Secrets(secrets)
        self._workdir = workdir

    @property
    def workdir(self) -> Path:
        """The run's scratch folder on this worker, created on first use."""
        path = Path(self._workdir)
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return path

    @property
    def logger(self) -> logging.Logger:
        """Writes to the attempt's stderr, from INFO up."""
        return logging.getLogger(LOGGER)

    def __repr__(self) -> str:
        return f"<Context {self.workflow}/{self.step} run {self.run_id} attempt {self.attempt}>"
