"""Temporal's side: its development server on a SQLite file, and one worker."""

import socket
from argparse import Namespace

from ops.benchmarks.peers.installing import installed
from ops.benchmarks.peers.side import LOOPBACK, Side, free_port
from ops.benchmarks.rig import Rig

# Like `appendfsync everysec`, this outlasts a crash of the process and not one of the machine.
_PRAGMAS = ("journal_mode=WAL", "synchronous=NORMAL")
_SETTINGS = (
    "system.enableActivityEagerExecution=true",
    "history.transferProcessorMaxPollRPS=10000",  # Or its one shard hands on 20 times a second.
    "matching.numTaskqueueReadPartitions=1",
    "matching.numTaskqueueWritePartitions=1",
)


def start_temporal(rig: Rig, args: Namespace) -> Side:
    port = free_port()
    env = {"BENCH_URL": f"{LOOPBACK}:{port}", "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    side = Side("Temporal", rig, str(installed("temporalio")), env)
    server = ["server", "start-dev", "--headless", "--ip", LOOPBACK, "--port", str(port)]
    server += ["--db-filename", "temporal.sqlite", "--log-level", "error"]
    server += ["--disable-config-file"]
    server += [f"--sqlite-pragma={pragma}" for pragma in _PRAGMAS]
    server += [f"--dynamic-config-value={setting}" for setting in _SETTINGS]
    side.services.append(side.spawn(installed("temporalio-cli", "temporal"), *server))
    side.until("server", lambda: socket.create_connection((LOOPBACK, port)).close() is None)
    side.workers.append(side.program("on_temporal", "worker"))
    return side.connect("on_temporal")
