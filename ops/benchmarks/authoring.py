"""Times the commands of the authoring loop, as whole processes. Exits 1 on a missed target."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from wfq.cli.output import table

_WFQ = str(Path(sys.executable).with_name("wfq"))
_NUMBER = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
_TOP = "version: 2\nname: w\nruns_on: local\n"

Row = tuple[str, float, float, str]  # what, the figure, the most that it may be, and its unit


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="wfq-bench-") as name:
        folder = Path(name)
        rows = [*_start_up(folder), *_refusals(folder), *_growth(folder)]
    shown = [
        (what, f"{figure:.1f}{unit}", f"{most}{unit}", "met" if figure <= most else "MISSED")
        for what, figure, most, unit in rows
    ]
    print(table(shown, ("WHAT", "MEASURED", "AT MOST", "")))
    return int(any(figure > most for _, figure, most, _ in rows))


def _start_up(folder: Path) -> list[Row]:
    home = _home(folder, workflows=1, steps=3)
    base, helping, validating = _medians(
        15, [sys.executable, "-c", "import json"], [_WFQ, "--help"], _validate(home)
    )
    return [
        ("--help, over `import json`", helping / base, 5, "x"),
        ("validate, over `import json`", validating / base, 15, "x"),
    ]


def _refusals(folder: Path) -> list[Row]:
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(9))
    texts = {
        "a 100 MB file": "#" * 10**8,
        "10,000 levels": "result: " + "[" * 10_000 + "]" * 10_000,
        "an alias bomb": f"a0: &a0 x\n{aliases}",
    }
    rows: list[Row] = []
    for what, text in texts.items():
        (folder / "w.workflow.yaml").write_text(_TOP + text)
        [seconds] = _medians(3, [*_validate(folder), "w"], exits=1)
        rows.append((f"refusing {what}", seconds, 1, " s"))
    return rows


def _growth(folder: Path) -> list[Row]:
    """The cost of a job over that of a tenth of it, leaving out start-up."""
    sizes = {
        "1,000 linked workflows over 100": [(1, 1), (100, 3), (1000, 3)],
        "5,000 steps over 500": [(1, 1), (1, 500), (1, 5000)],
    }
    rows: list[Row] = []
    for what, shapes in sizes.items():
        least, tenth, whole = _medians(7, *(_validate(_home(folder, *shape)) for shape in shapes))
        rows.append((f"validating {what}", (whole - least) / (tenth - least), 15, "x"))
    return rows


def _home(folder: Path, workflows: int, steps: int) -> Path:
    """A chain of workflows, each a typed chain of steps."""
    home = Path(tempfile.mkdtemp(dir=folder))
    typed = {"input": _NUMBER, "output": _NUMBER}
    step = {"kind": "command", "side_effects": ["none"], "argv": ["cat"], **typed}
    chain: dict[str, object] = {"s0": step}
    for n in range(1, steps):
        chain[f"s{n}"] = step | {"needs": [f"s{n - 1}"], "with": {"$ref": f"steps.s{n - 1}.output"}}
    for n in range(workflows):
        trigger = {"type": "after", "workflow": f"w{n - 1}"} if n else {"type": "manual"}
        top = {"version": 2, "name": f"w{n}", "runs_on": "local", "triggers": [trigger], **typed}
        rest = {"queue_size": 1, "steps": chain, "result": {"$ref": f"steps.s{steps - 1}.output"}}
        (home / f"w{n}.workflow.yaml").write_text(json.dumps(top | rest))
    return home


def _validate(home: Path) -> list[str]:
    return [_WFQ, "--dir", str(home), "validate"]


def _medians(rounds: int, *commands: list[str], exits: int = 0) -> list[float]:
    """Each command's median time, taking them in turn."""

    def seconds(command: list[str]) -> float:
        began = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != exits or "Traceback" in done.stderr:
            raise SystemExit(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
        return time.perf_counter() - began

    times = [list(map(seconds, commands)) for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


if __name__ == "__main__":
    raise SystemExit(main())
