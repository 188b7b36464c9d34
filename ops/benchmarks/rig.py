"""A private Redis with wfq's services on it, and what each of them has spent."""

import contextlib
import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

import psutil

from wfq import Client
from wfq.definition.bundling import build_bundle
from wfq.definition.home import Home
from wfq.definition.validate import validate
from wfq.ledger import deployments
from wfq.ledger.store import Store
from wfq.local.parts import Part
from wfq.local.private_redis import find_server, start_redis
from wfq.model.config import Ceilings, Config
from wfq.model.settings import DEFAULT_PREFIX
from wfq.model.values import Json
from wfq.steps.watcher import Watcher

NUMBER = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
ADD_ONE = 'def execute(input, ctx): return {"n": input["n"] + 1}'
CONFIG = Config(ceilings=Ceilings(max_concurrent_runs=1000))

_PATIENCE_SECONDS = 120
# Any of these could point a program at a real server.
_SETTINGS = ("WFQ_", "CELERY_", "TEMPORAL_", "DBOS_", "PREFECT_", "PG", "OTEL_")


class Traffic(NamedTuple):
    commands: int  # those that scripts call included
    bytes: int  # in and out


class Rig:
    def __init__(self, folder: Path, stack: contextlib.ExitStack, fsync: str) -> None:
        self.folder = folder
        self.home = Home(folder / "workflows")
        self.watcher = stack.enter_context(contextlib.closing(Watcher()))
        self.server, self.url = start_redis(find_server(), folder / "redis", self.watcher)
        stack.callback(end, self.server)
        self.store = Store(self.url, DEFAULT_PREFIX)
        self.store.call("CONFIG", "SET", "appendfsync", fsync)
        self.client = stack.enter_context(Client(self.url, prefix=DEFAULT_PREFIX))
        self.services: list[Part] = []
        self.stack = stack
        self._log = stack.enter_context((folder / "log").open("wb"))

    def action(self, name: str, source: str, schema: Json = NUMBER, gives: Json = None) -> None:
        """One that gives the type that it takes, unless told otherwise."""
        folder = self.home.root / "actions" / name
        folder.mkdir(parents=True)
        manifest = {"name": name, "input": schema, "output": gives or schema}
        (folder / "action.json").write_text(json.dumps(manifest))
        (folder / "action.py").write_text(source)

    def deploy(self, workflows: Mapping[str, Mapping[str, Json]], config: Config = CONFIG) -> None:
        bundles = []
        self.home.root.mkdir(exist_ok=True)
        for name, fields in workflows.items():
            path = self.home.path_of(name)
            path.write_text(json.dumps({"version": 2, "name": name, "runs_on": "local", **fields}))
            bundles.append(build_bundle(validate(self.home, path, config), config))
        deployments.deploy(self.store, bundles, config=config)

    def start(self, *words: str) -> Part:
        env = {"WFQ_REDIS_URL": self.url, "WFQ_CACHE_DIR": str(self.folder / "cache")}
        env["WFQ_STATE_DIR"] = str(self.folder / f"state-{len(self.services)}")
        self.services.append(self.spawn(words[0], [sys.executable, "-m", "wfq", *words], env))
        return self.services[-1]

    def spawn(self, name: str, argv: Sequence[str], env: Mapping[str, str]) -> Part:
        """Any program. It writes to the rig's log, and ends with the rig."""
        ours = {key: value for key, value in os.environ.items() if not key.startswith(_SETTINGS)}
        part = Part(name, argv, self.watcher, {**ours, **env}, self.folder, stderr=self._log)
        self.stack.callback(end, part.start())
        return part

    def give_up(self, why: str) -> NoReturn:
        raise SystemExit(f"{why}\n{(self.folder / 'log').read_text(errors='replace')[-3000:]}")

    def until(self, what: str, condition: Callable[[], object]) -> None:
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > give_up:
                self.give_up(f"Gave up waiting for {what}.")
            time.sleep(0.02)

    def info(self, section: str) -> dict[str, str]:
        return dict(re.findall(r"(\w+):(\S+)", self.store.call("INFO", section).decode()))

    def traffic(self) -> Traffic:
        stats = self.info("stats")
        moved = int(stats["total_net_input_bytes"]) + int(stats["total_net_output_bytes"])
        return Traffic(int(stats["total_commands_processed"]), moved)


@contextlib.contextmanager
def rigged(fsync: str = "everysec") -> Iterator[Rig]:
    with (
        tempfile.TemporaryDirectory(prefix="wfq-bench-") as folder,
        contextlib.ExitStack() as stack,
    ):
        yield Rig(Path(folder), stack, fsync)


def chain(step: Mapping[str, Json], length: int) -> dict[str, Json]:
    """A workflow's steps and result. Each step takes the output of the one before."""
    steps: dict[str, Json] = {"s1": dict(step)}
    for number in range(1, length):
        wiring = {"needs": [f"s{number}"], "with": {"$ref": f"steps.s{number}.output"}}
        steps[f"s{number + 1}"] = {**step, **wiring}
    return {"steps": steps, "result": {"$ref": f"steps.s{length}.output"}}


def family(*parts: Part) -> list[psutil.Process]:
    """Their processes, and all that those have started."""
    parents = [psutil.Process(part.process.pid) for part in parts]
    return [each for parent in parents for each in (parent, *parent.children(recursive=True))]


def cpu_seconds(*parts: Part) -> float:
    """Their children's too."""
    total = 0.0
    for process in family(*parts):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def end(part: Part) -> None:
    part.ask_to_end()
    part.end(10)
