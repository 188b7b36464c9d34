"""What one scan has found so far, and its only ways to look: reading a file, asking a program."""

import getpass
import os
import re
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from wfq.model.cron import find_zone
from wfq.model.host_jobs import HostJob, Problem, Runtime

MAX_BYTES = 1_000_000
MAX_COMMAND = 8_000
MAX_JOBS = 2_000
MAX_PROBLEMS = 100

_ANSWER_SECONDS = 10


class Unreadable(Exception):
    """The message is a problem's cause, and quotes nothing that could be a secret."""


@dataclass
class Survey:
    host: str
    now: int
    zone: str | None
    user: str
    jobs: dict[str, HostJob] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def id_of(self, runtime: Runtime, name: str) -> str:
        plain = re.sub(r"[^A-Za-z0-9@._-]+", "-", name).strip("-")[:100] or "job"
        return f"{self.host}:{runtime}:{plain}"

    def add(self, job: HostJob) -> None:
        numbered, number = job.id, 1
        while numbered in self.jobs:
            numbered = f"{job.id}-{(number := number + 1)}"
        runs = job.enabled and job.installed is not False
        timing = job.timing if runs else replace(job.timing, next_run=None)
        self.jobs[numbered] = replace(job, id=numbered, timing=timing)

    def require_room(self, command: str) -> None:
        if len(self.jobs) >= MAX_JOBS:
            raise Unreadable(f"was left out, since a host reports {MAX_JOBS:,} jobs at most.")
        if len(command) > MAX_COMMAND:
            raise Unreadable(f"has a command of over {MAX_COMMAND:,} characters. Use a script.")

    def note(self, source: Path | str, line: int | None, cause: str) -> None:
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(Problem(shown(source), line, cause))
        elif len(self.problems) == MAX_PROBLEMS:
            self.problems.append(Problem(self.host, None, "has more problems than are listed."))

    @contextmanager
    def reading(self, source: Path | str, line: int | None = None) -> Iterator[None]:
        """What goes wrong inside is a problem of this place, and loses nothing else."""
        try:
            yield
        except Unreadable as error:
            self.note(source, line, str(error))
        except OSError as error:
            self.note(source, line, f"cannot be read: {error.strerror}.")
        except Exception as error:
            self.note(source, line, f"is in a form that wfq cannot read ({type(error).__name__}).")

    def entries(self, folder: Path) -> list[Path]:
        """Empty where there is no such folder."""
        with self.reading(folder), suppress(FileNotFoundError, NotADirectoryError):
            return sorted(folder.iterdir())
        return []


def read_bytes(path: Path) -> bytes:
    if not stat.S_ISREG(path.stat().st_mode):
        raise Unreadable("is not a regular file.")
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise Unreadable("is larger than 1 MB, so it was not read.")
    return content


def read_text(path: Path) -> str:
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise Unreadable("is not UTF-8 text. Save it as that.")
    return text


def ask(*argv: str) -> subprocess.CompletedProcess[str] | None:
    """None if this machine has no such program."""
    try:
        return subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"LC_ALL": "C", "TZ": "UTC"},
            timeout=_ANSWER_SECONDS,
        )
    except FileNotFoundError:
        return None
    except subprocess.TimeoutExpired:
        raise Unreadable(f"gave no answer in {_ANSWER_SECONDS} s.") from None


def shown(path: Path | str) -> str:
    """A file's name need not be UTF-8, and a report must be."""
    return os.fsencode(path).decode(errors="replace")


def own_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return str(os.getuid())


def machine_zone(etc: Path) -> str | None:
    """The schedulers go by the system's zone, whatever TZ this process has."""
    if not os.path.lexists(etc / "localtime"):
        return "UTC"
    with suppress(OSError, ValueError):
        name = str((etc / "localtime").readlink()).rpartition("zoneinfo/")[2]
        return find_zone(name.removeprefix("posix/")).key
    with suppress(OSError, ValueError):
        return find_zone((etc / "timezone").read_text().strip()).key
    return None
