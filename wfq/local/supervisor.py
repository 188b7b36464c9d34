"""A whole fleet as child processes: started in order, restarted when one dies, ended in order."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO
from urllib.parse import urlsplit

from wfq.definition.home import Home
from wfq.ledger import members, renames, taking_in
from wfq.ledger.claims import claims_beside, read_claims
from wfq.ledger.file_store import record_abandoned
from wfq.ledger.members import Role
from wfq.ledger.store import Store
from wfq.local import fleet_mark, home_state
from wfq.local.address import Address, owner_key, publish, serving
from wfq.local.follower import Follower
from wfq.local.parts import Part
from wfq.local.private_redis import find_server, start_redis
from wfq.model.errors import WfqError
from wfq.model.settings import Settings
from wfq.steps.watcher import Watcher

DRAIN_SECONDS = 5
_END_SECONDS = 8


class Supervisor:
    """Made by `local_fleet`. Services log to `output`, or else to this process's stderr."""

    def __init__(
        self, settings: Settings, address: Address, watcher: Watcher, output: IO[bytes] | None
    ) -> None:
        self.address = address
        self.store = Store(address.redis_url, address.prefix)
        self.parts: list[Part] = []
        self._settings = settings
        self._watcher = watcher
        self._output = output
        self._roles: dict[Role, list[Part]] = {"coordinator": [], "clock": [], "worker": []}
        self._web: Part | None = None

    def add(self, role: Role, options: Sequence[str] = ()) -> None:
        self._roles[role].append(self._start(role, options))

    def add_flower(self) -> None:
        password = os.environ.get("WFQ_FLOWER_PASSWORD") or secrets.token_urlsafe(18)
        flower = self._start("flower", ["--json"], subprocess.PIPE, WFQ_FLOWER_PASSWORD=password)
        self.address = replace(self.address, flower_url=_url_of(flower))

    def add_web(self) -> None:
        key = owner_key(self._settings)
        self._web = self._start("web", ["--json"], subprocess.PIPE, WFQ_OWNER_KEY=key)

    def await_ready(self, stop: threading.Event) -> None:
        """Wait until every service has checked in, and then let commands find the fleet."""
        if self._web:
            url, key = _url_of(self._web), owner_key(self._settings)
            self.address = replace(self.address, web_url=url, login_url=f"{url}/login#{key}")
        for role, parts in self._roles.items():
            pids = {part.process.pid for part in parts}
            while not pids <= {member.pid for member in members.living(self.store, role)}:
                self.require_running()
                if stop.wait(0.05):
                    return
        publish(self._settings, self.address)

    def require_running(self) -> None:
        for part in self.parts:
            if not part.running:
                raise WfqError(f"The {part.name} ended before its time. Its log says why.")

    def supervise(self, stop: threading.Event) -> None:
        while not stop.wait(0.5):
            for part in self.parts:
                part.revive()

    def end(self) -> None:
        """Workers first, so that the coordinator still records how their steps ended."""
        workers = self._roles["worker"]
        for worker in workers:
            worker.ask_to_end()
        drained_by = time.monotonic() + DRAIN_SECONDS
        while any(worker.running for worker in workers) and time.monotonic() < drained_by:
            time.sleep(0.02)
        _end_together(workers)
        others = ("coordinator", "clock", "web", "flower")
        _end_together([part for part in self.parts if part.name in others])
        self.store.close()

    def _start(
        self, name: str, options: Sequence[str], stdout: int = subprocess.DEVNULL, **extra: str
    ) -> Part:
        settings = self._settings
        env = os.environ | extra
        env["WFQ_REDIS_URL"], env["WFQ_PREFIX"] = self.address.redis_url, self.address.prefix
        env["WFQ_DIR"], env["WFQ_STATE_DIR"] = str(settings.home), str(settings.state_dir)
        env["WFQ_LEDGER"], env["WFQ_CACHE_DIR"] = str(settings.ledger), str(settings.cache_dir)
        env["WFQ_LOG_FORMAT"] = settings.log_format
        argv = [sys.executable, "-P", "-m", "wfq", name, *options]
        part = Part(name, argv, self._watcher, env, stdout=stdout, stderr=self._output).start()
        self.parts.append(part)
        return part


@contextlib.contextmanager
def local_fleet(settings: Settings, output: IO[bytes] | None = None) -> Iterator[Supervisor]:
    """A fleet with no services yet. On a private Redis it follows the home's files."""
    with contextlib.ExitStack() as stack:
        # What can be refused is refused before anything starts.
        private = settings.redis_url is None
        program = find_server() if private else ""
        config = Home(settings.home).config() if private else None
        stack.enter_context(serving(settings))
        fleet_mark.note_fleet(settings)
        watcher = stack.enter_context(contextlib.closing(Watcher()))

        url, parts = settings.redis_url, []
        if url is None:
            server, url = start_redis(program, settings.state_dir / "redis", watcher)
            stack.callback(_end_together, [server])
            parts.append(server)
        supervisor = Supervisor(settings, Address(url, settings.prefix, private), watcher, output)
        supervisor.parts += parts
        stack.callback(supervisor.end)
        supervisor.store.check_server()

        if config:
            follower, ended = Follower(supervisor.store, settings, config), threading.Event()
            settings.home.mkdir(parents=True, exist_ok=True)
            follower.sync()
            home_state.apply_pauses(settings, supervisor.store)
            thread = threading.Thread(target=follower.follow, args=(ended,), daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(ended.set)
        _take_in(supervisor.store, settings, keep_lines=private)
        yield supervisor


def _url_of(server: Part) -> str:
    """Once it listens. If it is started again, it takes the same port."""
    assert server.process.stdout
    reply = json.loads(server.process.stdout.readline() or "{}")
    if not reply.get("ok"):
        cause = reply.get("error", "Its log says why.")
        raise WfqError(f"`wfq {server.name}` did not start. {cause}")
    url: str = reply[f"{server.name}_url"]
    server.argv = [*server.argv, "--port", str(urlsplit(url).port)]
    server.stdout = subprocess.DEVNULL
    return url


def _take_in(store: Store, settings: Settings, *, keep_lines: bool) -> None:
    """What ran in this home without the fleet. A shared fleet's ledger gets none of its lines."""
    record_abandoned(settings.ledger)
    renamed = renames.read_renames(renames.path_beside(settings.ledger))
    taking_in.take_in_lines(store, settings.ledger, renamed, keep=keep_lines)
    taking_in.take_in_claims(store, read_claims(claims_beside(settings.ledger)), renamed)


def _end_together(parts: Sequence[Part]) -> None:
    for part in parts:
        part.ask_to_end()
    for part in parts:
        part.end(_END_SECONDS)
