"""The peers, and how many times as fast as each wfq has to be."""

from argparse import Namespace
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from ops.benchmarks.peers.celery_side import start_celery
from ops.benchmarks.peers.dbos_side import start_dbos
from ops.benchmarks.peers.prefect_side import start_prefect
from ops.benchmarks.peers.side import Side
from ops.benchmarks.peers.temporal_side import start_temporal
from ops.benchmarks.rig import Rig

Start = Callable[[Rig, Namespace], Side]


class Peer(NamedTuple):
    title: str
    start: Start
    by_itself: Start | None  # None where another peer has the same servers and workers
    targets: Mapping[str, float]
    rounds: int = 5
    fsync: str = "everysec"  # wfq's, beside it
    needs: tuple[str, ...] = ()  # to be installed


PEERS = {
    "celery": Peer(
        "Celery chain and chord",
        start_celery,
        start_celery,
        {"step": 0.8, "chain": 1.6, "fan-out": 2.5, "load": 3},
        rounds=9,
    ),
    "celery-tasks": Peer(
        "Plain Celery tasks", partial(start_celery, client="tasks"), None, {}, rounds=2
    ),
    "temporal": Peer(
        "Temporal",
        start_temporal,
        start_temporal,
        {"step": 8, "chain": 8, "fan-out": 3, "load": 10},
        needs=("temporalio", "temporalio-cli"),
    ),
    "dbos": Peer(
        "DBOS",
        start_dbos,
        start_dbos,
        {"step": 4, "chain": 1, "fan-out": 8, "load": 1.25},
        fsync="always",
        needs=("dbos", "postgresql"),
    ),
    "prefect": Peer(
        "Prefect",
        start_prefect,
        partial(start_prefect, worker=True),
        {},
        rounds=1,
        needs=("prefect", "postgresql"),
    ),
}
