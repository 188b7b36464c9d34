"""A private PostgreSQL, as the store of a side."""

import os
import secrets
import shutil
import signal
import stat
import subprocess
import tempfile
import time
from pathlib import Path

from ops.benchmarks.peers.installing import installed
from ops.benchmarks.peers.side import LOOPBACK, Side, free_port
from wfq.local.parts import Part


def start_postgres(side: Side, *settings: str) -> str:
    """Gives its URL."""
    folder = Path(side.rig.stack.enter_context(tempfile.TemporaryDirectory(prefix="wfq-bench-")))
    programs = installed("postgresql", "postgres").parent
    password, port = secrets.token_hex(16), str(free_port())
    (folder / "password").write_text(password)
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        for path in (folder, folder / "password"):
            shutil.chown(path, "nobody")
        if not all(path.stat().st_mode & stat.S_IXOTH for path in programs.parents):
            programs = shutil.copytree(programs.parent, folder / "copy", symlinks=True) / "bin"
            side.began = time.perf_counter()

    data = ("-D", str(folder / "data"))
    login = ("-U", "bench", "--auth=scram-sha-256", f"--pwfile={folder / 'password'}")
    text = ("--encoding=UTF8", "--locale=C")
    if side.program("unprivileged", str(programs / "initdb"), *data, *login, *text).process.wait():
        side.rig.give_up("PostgreSQL's initdb failed.")
    address = ("-h", LOOPBACK, "-p", port)
    settings += ("--unix_socket_directories=", "--log_min_messages=FATAL")
    side.stores.append(
        side.program("unprivileged", str(programs / "postgres"), *data, *address, *settings)
    )
    side.rig.stack.callback(_quit, side.stores[-1])
    asking = [str(programs / "pg_isready"), "--quiet", "-U", "bench", *address]
    side.until("database", lambda: subprocess.run(asking, env={}).returncode == 0)
    return f"postgresql://bench:{password}@{LOOPBACK}:{port}/postgres"


def _quit(server: Part) -> None:
    """Without a checkpoint. If it were killed during one, its shared memory would stay."""
    server.process.send_signal(signal.SIGQUIT)
    server.end(10)
