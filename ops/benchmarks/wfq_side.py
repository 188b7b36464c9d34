"""wfq's side: a whole fleet with its defaults, running chains of one trivial, typed action."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from wfq import Client, Run
from wfq.definition.bundling import build_bundle
from wfq.definition.home import Home
from wfq.definition.validate import validate
from wfq.ledger import deployments
from wfq.ledger.store import Store
from wfq.model.config import Ceilings, Config
from wfq.model.settings import DEFAULT_PREFIX

_NUMBER = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}


class WfqChains:
    name = "wfq"

    def __init__(self, url: str, folder: Path, lengths: Iterable[int], runs_at_once: int) -> None:
        home = Home(folder / "workflows")
        action = home.root / "actions" / "A_ADD_ONE"
        action.mkdir(parents=True)
        manifest = {"name": "A_ADD_ONE", "input": _NUMBER, "output": _NUMBER}
        (action / "action.json").write_text(json.dumps(manifest))
        (action / "action.py").write_text('def execute(input, ctx): return {"n": input["n"] + 1}')

        config = Config(ceilings=Ceilings(max_concurrent_runs=runs_at_once))
        bundles = []
        for length in lengths:
            path = home.path_of(f"chain-{length}")
            path.write_text(json.dumps(_chain(length, runs_at_once)))
            bundles.append(build_bundle(validate(home, path, config), config))
        deployments.deploy(Store(url, DEFAULT_PREFIX), bundles, config=config)

        roles = ("coordinator", "clock", "worker")
        self.services = [[sys.executable, "-m", "wfq", role] for role in roles]
        self.env = {
            "WFQ_REDIS_URL": url,
            "WFQ_PREFIX": DEFAULT_PREFIX,
            "WFQ_STATE_DIR": str(folder / "state"),
            "WFQ_LEDGER": str(folder / "state" / "runs.jsonl"),
            "WFQ_CACHE_DIR": str(folder / "cache"),
        }
        self._client = Client(url, prefix=DEFAULT_PREFIX)

    def start(self, steps: int) -> Run:
        return self._client.enqueue(f"chain-{steps}", {"n": 0})

    def result(self, started: Run) -> object:
        return started.result(timeout=120)


def _chain(length: int, runs_at_once: int) -> dict[str, object]:
    steps: dict[str, object] = {"s1": {"uses": "A_ADD_ONE"}}
    for number in range(2, length + 1):
        before = f"s{number - 1}"
        mapping = {"$ref": f"steps.{before}.output"}
        steps[f"s{number}"] = {"uses": "A_ADD_ONE", "needs": [before], "with": mapping}
    return {
        "version": 2,
        "name": f"chain-{length}",
        "runs_on": "local",
        "max_concurrent_runs": runs_at_once,
        "input": _NUMBER,
        "steps": steps,
        "result": {"$ref": f"steps.s{length}.output"},
    }
