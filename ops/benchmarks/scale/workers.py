"""Throughput as workers are added, and the processes of one worker whose steps all wait."""

import socket
import time
from pathlib import Path

from ops.benchmarks.rig import Rig, chain, family, rigged
from ops.benchmarks.scale.costs import await_ends, check, ended, enqueue
from ops.benchmarks.scale.rows import Row, Sizes, Tables, verdict
from wfq.ledger import members
from wfq.model.values import Json

LEAST = 0.9  # of linear
MOST_PYTHONS = 5

_SLOTS, _STEPS, _WAVES, _SLEEP_SECONDS = 4, 5, 3, 0.3
_SLEEP = f"""
import asyncio

async def execute(input, ctx):
    await asyncio.sleep({_SLEEP_SECONDS})
    return {{"n": input["n"] + 1}}
"""
_ASYNC = """
import asyncio

async def execute(input, ctx):
    reader, writer = await asyncio.open_connection("127.0.0.1", PORT)
    more = int(await reader.read())
    writer.close()
    return {"n": input["n"] + more}
"""
_PLAIN = """
import socket

def execute(input, ctx):
    with socket.create_connection(("127.0.0.1", PORT)) as peer:
        return {"n": input["n"] + int(peer.recv(1))}
"""
_COMMAND = """
read -r input
read -r more </dev/tcp/127.0.0.1/$0
printf '{"n": %d}' $((${input//[^0-9]} + more))
"""


def more_workers(sizes: Sizes) -> Tables:
    rows: list[Row] = []
    rates: dict[int, float] = {}
    with rigged() as rig:
        rig.action("A_SLEEP", _SLEEP)
        many = {"max_concurrent_runs": 1000}
        rig.deploy({f"sleep-{n}": many | chain({"uses": "A_SLEEP"}, n) for n in (1, _STEPS)})
        rig.start("coordinator")
        for workers in (1, 2) if sizes.small else (1, 2, 4, 8, 16):
            _grow(rig, workers)
            _rate(rig, workers * _SLOTS * 2, 1)  # to warm up
            rate = rates[workers] = _rate(rig, workers * _SLOTS * _WAVES, _STEPS)
            share = rate / (workers * rates[1])
            judged = verdict(share >= LEAST, f"at least {LEAST:.0%}") * (workers > 1)
            rows.append((str(workers), f"{rate:.1f}", f"{share:.0%}", judged))
    heading = (
        f"WORKERS OF {_SLOTS} SLOTS",
        f"STEPS OF {_SLEEP_SECONDS} S A SECOND",
        "OF LINEAR",
        "",
    )
    yield heading, rows


def waiting_steps(sizes: Sizes) -> Tables:
    """A plain action has a process to itself, so that it can be killed. It is shown, not judged."""
    many, rows = sizes.of(200), []
    for kind, count in (("async action", many), ("command", many), ("plain action", 20)):
        pythons, processes = _hold(kind, count)
        judged = verdict(pythons <= MOST_PYTHONS, f"at most {MOST_PYTHONS}")
        figures = map(str, (count, processes, pythons))
        rows.append((kind, *figures, "" if kind == "plain action" else judged))
    yield ("ONE WORKER", "STEPS THAT WAIT ON A SOCKET", "PROCESSES", "OF PYTHON", ""), rows


def _grow(rig: Rig, workers: int) -> None:
    for _ in range(workers - len(members.living(rig.store, "worker"))):
        rig.start("worker", f"--concurrency={_SLOTS}", f"--name=w{len(rig.services)}")
    rig.until("the workers", lambda: len(members.living(rig.store, "worker")) == workers)


def _rate(rig: Rig, count: int, steps: int) -> float:
    total, began = ended(rig) + count, time.perf_counter()
    runs = enqueue(rig, f"sleep-{steps}", [{"n": n} for n in range(count)])
    await_ends(rig, total)
    seconds = time.perf_counter() - began
    check(rig, runs, steps)
    return count * steps / seconds


def _hold(kind: str, count: int) -> tuple[int, int]:
    """The worker's processes of Python, and all of them, once every step has connected."""
    with rigged() as rig, socket.create_server(("127.0.0.1", 0), backlog=count) as listener:
        port = str(listener.getsockname()[1])
        step: dict[str, Json] = {"kind": "command", "side_effects": ["none"]}
        step["argv"] = ["bash", "-c", _COMMAND, port]
        if kind != "command":
            rig.action("A_WAIT", (_ASYNC if "async" in kind else _PLAIN).replace("PORT", port))
            step = {"uses": "A_WAIT"}
        rig.deploy({"wait": {"max_concurrent_runs": count, **chain(step, 1)}})
        rig.start("coordinator")
        worker = rig.start("worker", f"--concurrency={count}")
        runs = enqueue(rig, "wait", [{"n": n} for n in range(count)])
        listener.settimeout(60)
        try:
            peers = [listener.accept()[0] for _ in runs]
        except TimeoutError:
            rig.give_up(f"Not every {kind} came to wait.")
        programs = [Path(process.exe()).name.lower() for process in family(worker)]
        for peer in peers:
            with peer:
                peer.sendall(b"1\n")
        check(rig, runs, 1)
    return sum(program.startswith("python") for program in programs), len(programs)
