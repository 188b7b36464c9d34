"""DBOS's side: one worker, on a private PostgreSQL that syncs every commit."""

from argparse import Namespace

from ops.benchmarks.peers.installing import installed
from ops.benchmarks.peers.postgres import start_postgres
from ops.benchmarks.peers.side import Side
from ops.benchmarks.rig import Rig


def start_dbos(rig: Rig, args: Namespace) -> Side:
    ready = rig.folder / "dbos.ready"
    side = Side("DBOS", rig, str(installed("dbos")), {"BENCH_READY": str(ready)})
    side.env["BENCH_URL"] = start_postgres(side)
    side.workers.append(side.program("on_dbos", "worker"))
    side.until("tables", ready.exists)
    return side.connect("on_dbos")
