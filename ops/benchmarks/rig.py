"""A private Redis with wfq's services on it, and what each of them has spent."""

import contextlib
import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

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
        self._stack = stack
        self._log = stack.enter_context((folder / "log").open("wb"))

    def action(self, name: str, source: str, schema: Json = NUMBER) -> None:
        """One that takes and gives the same type."""
        folder = self.home.root / "actions" / name
        folder.mkdir(parents=True)
        manifest = {"name": name, "input": schema, "output": schema}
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
        env = {name: value for name, value in os.environ.items() if not name.startswith("WFQ_")}
        env |= {"WFQ_REDIS_URL": self.url, "WFQ_CACHE_DIR": str(self.folder / "cache")}
        env["WFQ_STATE_DIR"] = str(self.folder / f"state-{len(self.services)}")
        argv = [sys.executable, "-m", "wfq", *words]
        part = Part(words[0], argv, self.watcher, env, self.folder, stderr=self._log).start()
        self.services.append(part)
        self._stack.callback(end, part)
        return part

    def until(self, what: str, condition: Callable[[], object]) -> None:
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > give_up:
                said = (self.folder / "log").read_text()[-2000:]
                raise SystemExit(f"Gave up waiting for {what}.\n{said}")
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


def cpu_seconds(*parts: Part) -> float:
    """Their children's too."""
    total = 0.0
    for part in parts:
        parent = psutil.Process(part.process.pid)
        for process in (parent, *parent.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
    return total


def end(part: Part) -> None:
    part.ask_to_end()
    part.end(10)
