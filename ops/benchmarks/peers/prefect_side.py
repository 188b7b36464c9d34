"""Prefect's side: its server on PostgreSQL, and for recovery a process that serves a flow."""

from argparse import Namespace
from urllib.request import ProxyHandler, build_opener

from ops.benchmarks.peers.installing import installed
from ops.benchmarks.peers.postgres import start_postgres
from ops.benchmarks.peers.side import LOOPBACK, Side, free_port
from ops.benchmarks.rig import Rig

_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "NO_PROXY": LOOPBACK,
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_API_MAX_PARAMETER_SIZE": "0",  # Its default is under 1 MB.
    "PREFECT_LOGGING_LEVEL": "ERROR",
    "PREFECT_LOGGING_TO_API_ENABLED": "false",
    "PREFECT_RUNNER_POLL_FREQUENCY": "1",
    "PREFECT_FLOWS_HEARTBEAT_FREQUENCY": "30",  # the least that it takes
}


def start_prefect(rig: Rig, args: Namespace, worker: bool = False) -> Side:
    port = str(free_port())
    api = f"http://{LOOPBACK}:{port}/api"
    env = _SETTINGS | {"PREFECT_HOME": str(rig.folder / "prefect"), "PREFECT_API_URL": api}
    side = Side("Prefect", rig, str(installed("prefect")), env)
    # Its docs advise this over SQLite for production.
    url = start_postgres(side, "--synchronous_commit=off")  # like `appendfsync everysec`
    side.env["PREFECT_SERVER_DATABASE_CONNECTION_URL"] = url.replace(":", "+asyncpg:", 1)

    def answers(path: str) -> bool:
        with build_opener(ProxyHandler({})).open(api + path, timeout=10):
            return True

    server = ("-m", "prefect", "server", "start", "--host", LOOPBACK, "--port", port)
    side.services.append(side.spawn(side.python, *server))
    side.until("server", lambda: answers("/health"))
    if worker:
        side.workers.append(side.program("on_prefect", "worker"))
    side.connect("on_prefect")
    if worker:
        side.until("deployment", lambda: answers("/deployments/name/hang/bench"))
    return side
