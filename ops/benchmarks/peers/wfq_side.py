"""wfq's side: one coordinator, one clock and one worker, all with their defaults."""

from collections.abc import Iterable
from pathlib import Path

from ops.benchmarks.peers.programs import steps
from ops.benchmarks.peers.side import Side
from ops.benchmarks.rig import CONFIG, NUMBER, Rig, chain
from wfq.model.values import Json

COMMAND = ["cat"]

_NUMBERS = {"type": "array", "items": NUMBER}
_COMMAND_STEP = {"kind": "command", "argv": COMMAND, "side_effects": ["none"], "output": NUMBER}
_FAN_OUT = {
    "input": _NUMBERS,
    "steps": {
        "each": {"uses": "A_ADD_ONE", "for_each": {"$ref": "input"}},
        "join": {"uses": "A_TOTAL", "needs": ["each"], "with": {"$ref": "steps.each.output"}},
    },
    "result": {"$ref": "steps.join.output"},
}


def start_wfq(rig: Rig, lengths: Iterable[int]) -> Side:
    shared = Path(steps.__file__).read_text()
    for function, takes in (("add_one", NUMBER), ("hang_once", NUMBER), ("total", _NUMBERS)):
        source = f"{shared}\ndef execute(input, ctx): return {function}(input)"
        rig.action(f"A_{function.upper()}", source, takes, NUMBER)
    flows: dict[str, dict[str, Json]] = {"fan-out": _FAN_OUT}
    flows["hang"] = chain({"uses": "A_HANG_ONCE", "side_effects": ["none"]}, 1)
    for length in lengths:
        flows[f"chain-{length}"] = chain({"uses": "A_ADD_ONE"}, length)
        flows[f"commands-{length}"] = chain(_COMMAND_STEP, length)
    top = {"input": NUMBER, "max_concurrent_runs": CONFIG.ceilings.max_concurrent_runs}
    rig.deploy({name: top | fields for name, fields in flows.items()})

    side = Side("wfq", rig, env={"BENCH_URL": rig.url}, stores=[rig.server])
    side.services += [rig.start("coordinator"), rig.start("clock")]
    side.workers.append(rig.start("worker"))
    return side.connect("on_wfq")
