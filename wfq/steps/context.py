"""`ctx`: what an action and its hooks know of the attempt."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from wfq.steps.action_errors import MissingCapability

LOGGER = "wfq.action"

_NAMES = {name: name for name in ("llm", "fetch", "shell", "readFile", "writeFile", "kv")}
_NAMES |= {"read_file": "readFile", "write_file": "writeFile"}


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


class Capabilities:
    """Has an attribute for each capability that the action requires."""

    def __init__(self, offered: Mapping[str, object]) -> None:
        if offered:
            vars(self).update({n: offered[own] for n, own in _NAMES.items() if own in offered})

    def __getattr__(self, name: str) -> Any:
        if name in _NAMES:
            raise MissingCapability(_NAMES[name])
        raise AttributeError(f"{name} is no capability. They are {', '.join(_NAMES)}")

    def __repr__(self) -> str:
        return f"Capabilities({', '.join(name for name in vars(self) if '_' not in name)})"


class Context:
    """The second argument of `execute`."""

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
        capabilities: Mapping[str, object] | None = None,
        index: int | None = None,
        iteration: int | None = None,
    ) -> None:
        self.run_id = run_id
        self.workflow = workflow
        self.step = step
        self.index = index
        self.iteration = iteration
        self.attempt = attempt
        self.worker = worker
        self.occurrence_key = occurrence_key
        self.idempotency_key = idempotency_key
        self.secrets: Mapping[str, str] = Secrets(secrets)
        self.capabilities = Capabilities(capabilities or {})
        self._workdir = workdir

    @classmethod
    def for_test(
        cls,
        requires: Iterable[str] = (),
        *,
        llm: Callable[[str], Any] | None = None,
        **fields: Any,
    ) -> "Context":
        """One for an action's own tests. Its `kv` is in memory, and `llm` gives each reply."""
        from wfq.steps.capabilities.rehearsal import rehearsed

        return rehearsed(cls, tuple(requires), llm, fields)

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
