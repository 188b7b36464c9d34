"""The peers, and how many times as fast as each wfq has to be."""

from argparse import Namespace
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from ops.benchmarks.peers.celery_side import start_celery
from ops.benchmarks.peers.side import Side
from ops.benchmarks.rig import Rig


class Peer(NamedTuple):
    title: str
    start: Callable[[Rig, Namespace], Side]
    targets: Mapping[str, float]
    rounds: int = 3
    fsync: str = "everysec"  # wfq's, beside it
    slow: bool = False  # Both sides then run the brief trials.
    needs: tuple[str, ...] = ()  # to be installed


PEERS = {
    "celery": Peer(
        "Celery chain and chord",
        start_celery,
        {"step": 0.8, "chain": 1.6, "fan-out": 2.5, "load": 3},
        rounds=5,
    ),
    "celery-tasks": Peer("Plain Celery tasks", partial(start_celery, client="tasks"), {}),
}
