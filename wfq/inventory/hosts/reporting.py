"""A worker's reports of its host's jobs."""

import os
import socket
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wfq.inventory.hosts.scanning import scan
from wfq.ledger import host_jobs, members
from wfq.ledger.outages import keep_up
from wfq.ledger.store import Store
from wfq.model.host_jobs import REPORT_PERIOD
from wfq.model.times import SECOND

_JOINING_SECONDS = 0.5


def keep_reporting(store: Store, jobs_from: Sequence[Path], system: bool) -> None:
    """For a thread of a worker's process. It begins once that worker has joined the fleet."""
    process = socket.gethostname(), os.getpid()

    def report() -> float:
        workers = members.living(store, "worker")
        if not (me := next((each for each in workers if (each.host, each.pid) == process), None)):
            return _JOINING_SECONDS
        found = scan(jobs_from, system=system)
        host_jobs.write(store, replace(found, worker=me.name, offers=me.offers, at=store.now()))
        return REPORT_PERIOD / SECOND

    keep_up(report, threading.Event())
