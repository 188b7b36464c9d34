"""The Redis that `wfq up` runs for itself: on loopback, with a password, syncing every write."""

import json
import os
import random
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from wfq.ledger.store import Store
from wfq.local.address import write_private
from wfq.local.parts import Part
from wfq.model.errors import FleetUnavailable, WfqError
from wfq.steps.watcher import Watcher

# Drawn from a wide range, so that no other home takes this one's port while it is down. The range
# lies below the ports that the system hands to outgoing connections.
_PORTS = range(20_000, 30_000)
_LOAD_SECONDS = 300


def find_server() -> str:
    """On PATH, or else beside this Python, where `ops/setup` puts it."""
    for path in (os.environ.get("PATH", ""), str(Path(sys.executable).parent)):
        for name in ("redis-server", "valkey-server"):
            if found := shutil.which(name, path=path):
                return str(Path(found).absolute())
    raise WfqError(
        "There is no redis-server or valkey-server on PATH. Install version 7.0 or later "
        "(`apt install redis-server`, `brew install redis` or `conda install -c conda-forge "
        "redis-server`)."
    )


def start_redis(program: str, folder: Path, watcher: Watcher) -> tuple[Part, str]:
    """Gives the server and its URL, which stays the same from start to start where it can."""
    folder.mkdir(mode=0o700, exist_ok=True)
    login = folder / "login.json"
    saved = json.loads(login.read_bytes()) if login.exists() else {}
    password = saved.get("password") or secrets.token_hex(24)
    for port in _free_ports(saved.get("port")):
        write_private(login, json.dumps({"format": 1, "port": port, "password": password}))
        write_private(folder / "redis.conf", _configuration(port, password))
        log = folder / "redis.log"
        log.unlink(missing_ok=True)
        with (folder / "redis.err").open("wb") as errors:
            server = Part("Redis server", [program, "./redis.conf"], watcher, cwd=folder)
            server.stderr = errors
            server.start()
        server.stderr = subprocess.DEVNULL
        url = f"redis://:{password}@127.0.0.1:{port}/0"
        if _comes_up(server, url):
            return server, url
        server.end(0)
        said = "".join(
            p.read_text(errors="replace") for p in (log, Path(errors.name)) if p.exists()
        )
        if "Address already in use" not in said:
            last = "\n  ".join(said.strip().splitlines()[-4:])
            raise WfqError(f"{program} did not start in {folder}. It said:\n  {last}")
    raise WfqError("There is no free port on 127.0.0.1 for Redis.")


def _configuration(port: int, password: str) -> str:
    settings = {
        "bind": "127.0.0.1",
        "port": port,
        "requirepass": password,
        "logfile": "redis.log",
        "appendonly": "yes",
        "appendfsync": "always",
        "save": '""',
        "maxmemory-policy": "noeviction",
    }
    return "".join(f"{name} {value}\n" for name, value in settings.items())


def _free_ports(preferred: int | None) -> Iterator[int]:
    for port in filter(None, (preferred, *random.sample(_PORTS, 50))):
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        yield port


def _comes_up(server: Part, url: str) -> bool:
    store = Store(url, "")
    give_up = time.monotonic() + _LOAD_SECONDS
    try:
        while server.running and time.monotonic() < give_up:
            try:
                store.call("DBSIZE")
            except FleetUnavailable:
                time.sleep(0.02)
            else:
                return True
        return False
    finally:
        store.close()
