"""The peers' packages, each in an environment of its own, apart from the project's."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ops.benchmarks.peers.side import ROOT

VARIABLE = "WFQ_BENCH_PEERS"
FROM_PYPI = {"temporalio": "1.38.0", "dbos": "3.9.0", "prefect": "3.9.9", "matplotlib": "3.11.2"}
FROM_CONDA = {"temporalio-cli": "1.7.0", "postgresql": "18.6"}
VERSIONS = FROM_PYPI | FROM_CONDA


def installed(package: str, program: str = "python") -> Path:
    """The path of a program in the package's environment, which is made if need be."""
    peers = Path(os.environ.get(VARIABLE) or ROOT / ".peers").resolve()
    folder = peers / f"{package}-{VERSIONS[package]}"
    whole = folder / ".installed"
    if not whole.exists():
        print(f"Installing {package} in {folder}", file=sys.stderr)
        for argv in _commands(package, folder):
            done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            if done.returncode:
                said = (done.stdout + done.stderr).strip()[-1500:]
                raise SystemExit(
                    f"{said}\nCould not install {package} in {folder}. Name another folder in "
                    f"{VARIABLE}, or choose other peers with --peers."
                )
        whole.touch()
    return folder / "bin" / program


def _commands(package: str, folder: Path) -> Iterator[list[str | Path]]:
    pinned = f"{package}=={VERSIONS[package]}"
    if package in FROM_PYPI:
        yield [sys.executable, "-m", "venv", folder]
        yield [folder / "bin" / "python", "-m", "pip", "install", "--quiet", pinned]
        return
    if not (conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)):
        raise SystemExit(
            f"{package} comes from conda-forge, and there is no micromamba, mamba or conda on "
            "PATH. Install one, or choose other peers with --peers."
        )
    channel = ("--override-channels", "--channel", "conda-forge")
    yield [conda, "create", "--yes", "--quiet", "--prefix", folder, *channel, pinned]
