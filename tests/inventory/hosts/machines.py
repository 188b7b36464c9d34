"""A machine's files in a folder, with programs that answer as its schedulers would."""

import os
from pathlib import Path

import pytest

from wfq.inventory.hosts.scanning import scan

SAMPLES = Path(__file__).parent / "samples"


class Machine:
    def __init__(self, root):
        self.root = root
        (root / "etc").mkdir(parents=True)
        (root / "etc/localtime").symlink_to("/usr/share/zoneinfo/America/New_York")

    def write(self, name, content=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def program(self, name, script):
        self.write(f"usr/bin/{name}", f"#!/bin/sh\nPATH={os.defpath}\n{script}").chmod(0o755)

    def scan(self, *paths):
        self.report = scan(paths, system=not paths, root=self.root)
        self.problems = [(Path(each.source).name, each.line) for each in self.report.problems]
        return {job.name: job for job in self.report.jobs}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    made = Machine(tmp_path / "machine")
    monkeypatch.setenv("PATH", str(made.root / "usr/bin"))
    monkeypatch.setenv("HOME", str(made.root / "home/alice"))
    monkeypatch.setenv("LOGNAME", "alice")
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return made
