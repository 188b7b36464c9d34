"""Times each page on a small fleet and on a large one. Exits 1 if any is slow on the large."""

import argparse
import socket
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import httpx
from playwright.sync_api import Browser, sync_playwright

from ops.benchmarks.rig import ADD_ONE, Rig, chain, end, rigged
from ops.benchmarks.scale.ledger import FILL, with_holes
from ops.benchmarks.scale.rows import verdict
from wfq.cli.output import table
from wfq.ledger import approvals, lines, tokens
from wfq.ledger.pruning import Pruner
from wfq.model.tokens import Token
from wfq.model.values import Json

_MOST_MILLISECONDS = 1000
_ROUNDS = 5
_STEP = {"uses": "A_ADD_ONE"}
_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


class Size(NamedTuple):
    workflows: int
    steps: int
    runs: int


class Timing(NamedTuple):
    """In milliseconds."""

    first: float  # for the server to answer, with nothing cached
    again: float
    painted: float  # in the browser, from asking to the first frame after its scripts have run


def main() -> int:
    parser = argparse.ArgumentParser("ops/bench pages", description=__doc__)
    for name, usual in zip(Size._fields, (1000, 500, 100_000), strict=True):
        parser.add_argument(f"--{name}", type=int, default=usual)
    large = Size(**vars(parser.parse_args()))
    with sync_playwright() as playwright:
        program = Path(sys.executable).with_name("chromium")
        quiet = ["--disable-gpu", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        less, more = (dict(_measure(browser, size)) for size in (Size(10, 10, 100), large))
    rows = [
        (
            page,
            *(f"{each:,.0f}" for each in (*timing, less[page].painted)),
            f"{timing.painted / less[page].painted:.1f}x",
            verdict(timing.painted <= _MOST_MILLISECONDS, f"{_MOST_MILLISECONDS:,} ms"),
        )
        for page, timing in more.items()
    ]
    print("{:,} workflows, graphs of {:,} steps and {:,} runs, in milliseconds:".format(*large))
    print(table(rows, ("PAGE", "FIRST", "AGAIN", "PAINTED", "SMALL FLEET", "RATIO", "")))
    return int(any(timing.painted > _MOST_MILLISECONDS for timing in more.values()))


def _measure(browser: Browser, size: Size) -> Iterator[tuple[str, Timing]]:
    with rigged() as rig, browser.new_context() as context:
        pages = _fill(rig, size)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        rig.start("web", "--port", str(port))
        url, tab = f"http://127.0.0.1:{port}", context.new_page()
        rig.until("the web server", lambda: _listens(port))
        secret = tokens.create(rig.store, Token("bench", ("admin",)))
        client = httpx.Client(base_url=url, timeout=120, trust_env=False)
        client.post("/login", json={"token": secret}, headers={"X-CSRF-Token": "none"})
        context.add_cookies(
            [{"name": k, "value": v, "url": url} for k, v in client.cookies.items()]
        )

        def served(path: str) -> float:
            began = time.perf_counter()
            client.get(path).raise_for_status()
            return (time.perf_counter() - began) * 1000

        def painted(path: str) -> float:
            began = time.perf_counter()
            tab.goto(url + path)
            tab.evaluate(_PAINTED)
            took = (time.perf_counter() - began) * 1000
            tab.goto("about:blank")
            return took

        for page, path in pages.items():
            first, *again = (served(path) for _ in range(1 + _ROUNDS))
            yield page, Timing(first, min(again), min(painted(path) for _ in range(_ROUNDS)))


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _fill(rig: Rig, size: Size) -> dict[str, str]:
    """Gives the path of each page."""
    rig.action("A_ADD_ONE", ADD_ONE)
    names = [f"team-{n % 20}/w{n}" for n in range(size.workflows)]
    for name in names:
        rig.home.path_of(name).parent.mkdir(parents=True, exist_ok=True)
    daily = {"type": "schedule", "timezone": "UTC", "into": {"n": 0}}
    many = {
        name: {"triggers": [daily | {"cron": f"{n % 60} {n // 60 % 24} 29 2 *"}], **chain(_STEP, 3)}
        for n, name in enumerate(names)
    }
    asks = {"max_concurrent_runs": 1000, "steps": {"ask": {"kind": "human", "prompt": "Well?"}}}
    graphs = {"chain": chain(_STEP, size.steps), "mesh": _mesh(size.steps)}
    rig.deploy(many | graphs | {"asks": asks, "short": chain(_STEP, 3)})

    services = [rig.start(role) for role in ("coordinator", "clock", "worker")]
    runs = {name: rig.client.enqueue(name, {"n": 0}) for name in (*graphs, "short")}
    for run in runs.values():
        run.result(timeout=300)
    for _ in names:
        asked = rig.client.enqueue("asks", {})
    rig.until("the approvals", lambda: approvals.count(rig.store) >= min(1000, len(names)))
    for service in services:  # Else the coordinator would be copying the ledger.
        end(service)
    line = with_holes(next(lines.newest_first(rig.store, "short")))
    each = size.runs // len(names)
    for n, name in enumerate(names):
        status = "succeeded" if n else "timed_out"
        span = (n * each + 1, (n + 1) * each)
        rig.store.call("EVAL", FILL, 1, rig.store.prefix, line, *span, name, status)
    while Pruner(rig.store, "").prune():
        pass
    return {
        "Overview": "/",
        "Workflows": "/workflows",
        "Workflows, one namespace": "/workflows?within=team-1/",
        "Canvas, everything": "/canvas",
        "Canvas, a chain": "/canvas?workflow=chain",
        "Canvas, a mesh": "/canvas?workflow=mesh",
        "Canvas, a step's drawer": "/canvas?workflow=mesh&step=s5",
        "Scheduled": "/scheduled",
        "Activity": "/activity",
        "Activity, the oldest runs' status": "/activity?status=timed_out",
        "Activity, one workflow": f"/activity?workflow={names[0]}",
        "A run of the chain": f"/runs/{runs['chain'].id}",
        "A run of the mesh": f"/runs/{runs['mesh'].id}",
        "Approvals": "/approvals",
        "An approval": f"/approvals/{asked.id}/ask",
    }


def _mesh(steps: int, width: int = 10) -> dict[str, Json]:
    """In layers, where each step needs two of the layer before."""

    def step(n: int) -> Json:
        layer = n - n % width - width
        needs = sorted({f"s{layer + n % width}", f"s{layer + (n * 7 + 3) % width}"})
        wiring = {"needs": needs, "with": {"$ref": f"steps.{needs[0]}.output"}}
        return _STEP | (wiring if layer >= 0 else {})

    return {"concurrency": 8, "steps": {f"s{n}": step(n) for n in range(steps)}}


if __name__ == "__main__":
    raise SystemExit(main())
