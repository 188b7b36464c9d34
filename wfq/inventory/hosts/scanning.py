"""One pass over this machine's jobs."""

from collections.abc import Sequence
from pathlib import Path

from wfq.model.host_jobs import HostReport
from wfq.model.times import local_now
from wfq.tasks.names import host_name


def scan(jobs_from: Sequence[Path] = (), *, system: bool = True) -> HostReport:
    """The jobs in these files and folders, and with `system` those that the machine has."""
    return HostReport(host_name(), None, local_now())
