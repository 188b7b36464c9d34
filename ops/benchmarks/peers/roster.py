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


class Peer(NamedTuple):
    title: str
    start: Callable[[Rig, Namespace], Side]
    targets: Mapping[str, float]
    rounds: int = 3
    fsync: str = "everysec"  # wfq's, beside it
    slow: bool = False  # Both sides then run the brief trials.
    needs: tuple[str, ...] = ()  # to be installed
    by_itself: bool = True  # False where another peer has the same servers and workers


PEERS = {
    "celery": Peer(
        "Celery chain and chord",
        start_celery,
        {"step": 0.8, "chain": 1.6, "fan-out": 2.5, "load": 3},
        rounds=5,
    ),
    "celery-tasks": Peer(
        "Plain Celery tasks", partial(start_celery, client="tasks"), {}, rounds=2, by_itself=False
    ),
    "temporal": Peer(
        "Temporal",
        start_temporal,
        {"step": 8, "chain": 8, "fan-out": 3, "load": 10},
        needs=("temporalio", "temporalio-cli"),
    ),
    "dbos": Peer(
        "DBOS",
        start_dbos,
        {"step": 4, "chain": 1, "fan-out": 8, "load": 1.25},
        fsync="always",
        needs=("dbos", "postgresql"),
    ),
    "prefect": Peer("Prefect", start_prefect, {}, rounds=2, slow=True, needs=("prefect",)),
}
