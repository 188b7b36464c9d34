"""The workflows with lists, branches, rework, waits, memory, undos, limits and keys."""

from dataclasses import replace

from ops.faults.workloads import Step, Workload, chain, ref
from wfq.model.limits import Limit

AWAITED = "paid"  # the event that a caller sends for each run that waits
COUNTING, COUNTER = "counting", "tally"  # a workflow, and the key that it raises
ITERATIONS = 3
NAP_MS = 300
LIMITS = {"pool": Limit(concurrency=2), "pace": Limit(rate="10/s")}

_FEW = {"max_concurrent_runs": 2, "queue_size": 1}

# The offsets have the first step's items end out of their order.
_SCATTER = {
    "look": Step("async", fans_out=True, more={"stagger": "400ms"}),
    "send": Step("plain", "slow", False, ("look",), fans_out=True, more={"max_parallel": 3}),
    "total": Step("async", after=("send",)),
}
_LIMITED = {
    "hold": Step("async", "slow", fans_out=True, limits=("pool",)),
    "tick": Step("async", fans_out=True, limits=("pace",)),
    "both": Step("plain", "slow", safe=False, limits=("pool", "pace")),
}


def _if_live(status: str, *, unwanted: bool) -> Step:
    when = {"ref": "steps.live.status", "equals": status}
    return Step("plain", safe=False, behind=("live",), unwanted=unwanted, more={"when": when})


_BRANCHES = {
    "live": Step("async", "refused", more={"on_error": "tolerate"}),
    "fresh": _if_live("succeeded", unwanted=True),
    "cached": _if_live("failed", unwanted=False),
    "price": Step("async", "slow", False, ("live", "fresh", "cached"), more={"join": "any"}),
    "tidy": Step("command", after=("fresh", "price"), more={"join": "always"}),
}

_EXIT = {
    "when": {"ref": "loop.iteration", "gte": ITERATIONS},
    "rework": "draft",
    "max_iterations": 5,
}
_REWORK = {
    "draft": Step("plain", loops=True),
    "ask": Step("human", behind=("draft",), loops=True),
    "pay": Step("async", "slow", False, ("draft",), gate="ask", loops=True),
    "judge": Step("async", after=("pay",), loops=True, more={"exit": _EXIT}),
    "publish": Step("async", safe=False, after=("judge",)),
}

_WAITS = {
    "order": Step("async"),
    "nap": Step("wait", behind=("order",), more={"duration": f"{NAP_MS}ms"}),
    "paid": Step("wait", behind=("order",), more={"event": AWAITED, "key": ref("input.value")}),
    "ship": Step(
        "async",
        safe=False,
        after=("order",),
        behind=("nap", "paid"),
        reads={"payload": ref("steps.paid.output"), "until": ref("steps.nap.output.until")},
    ),
}


def _remembering(action: str, given: dict[str, object], *behind: str) -> Step:
    return Step("builtin", behind=behind, more={"uses": action, "with": given})


_RECORD: dict[str, object] = {"id": ref("input.value")}
_MEMORY = {
    "before": _remembering("sync.check", _RECORD),
    "count": replace(_remembering("store.increment", {"key": COUNTER}), fans_out=True),
    "record": _remembering("sync.record", _RECORD, "before", "count"),
    "since": _remembering("sync.check", _RECORD, "record"),
    "tell": Step(
        "async",
        behind=("since",),
        reads={
            "counts": ref("steps.count.output"),
            "statuses": [ref(f"steps.{name}.output.status") for name in ("before", "since")],
        },
    ),
}


def _reversible(name: str, step: Step) -> dict[str, Step]:
    undo = replace(step, after=(), reads={"undoes": ref(f"steps.{name}.output")})
    return {name: replace(step, undo=undo)}


_ORDER = {
    **_reversible("reserve", Step("async", "slow", safe=False, fans_out=True)),
    **_reversible("charge", Step("command", "slow", safe=False, after=("reserve",))),
    **_reversible("label", Step("plain", after=("charge",))),
}
_UNSHIPPED = {**_ORDER, "ship": Step("async", "refused", after=("label",))}
# The charge stands, so its continuation must not charge again for the new reservations.
_REFUSAL = Step("async", "refused", safe=False, reads={"undoes": ref("steps.charge.output")})
_UNREFUNDED = {**_UNSHIPPED, "charge": replace(_ORDER["charge"], undo=_REFUSAL)}

_SHARING = {
    "make": Step("command", "leaves"),
    "pause": Step("async", "slow", after=("make",)),
    "use": Step("command", "finds", False, ("pause",), more={"same_worker_as": "make"}),
}
_KEYED = {"concurrency_key": ref("input.customer"), "max_concurrent_runs": 1, "queue_size": 2}
_SLOW_PAIR = {name: replace(s, does="slow") for name, s in chain(2, "async", safe=False).items()}

WORKLOADS = [
    Workload("scatter", _SCATTER, 2, stopped=0.2, more=_FEW),
    Workload("limited", _LIMITED, 1.5, stopped=0.2, more=_FEW),
    Workload("branching", _BRANCHES, 1.5, stopped=0.2, more=_FEW),
    Workload("reworked", _REWORK, 1.5, stopped=0.1, more=_FEW),
    Workload("waiting", _WAITS, 2, stopped=0.2, more=_FEW),
    Workload(COUNTING, _MEMORY, 3, stopped=0.2, more=_FEW),
    Workload("unshipped", _UNSHIPPED, 1, "failed", continued=1, more=_FEW),
    Workload("unrefunded", _UNREFUNDED, 0.3, "failed", continued=2, more=_FEW),
    Workload("cancelled", _ORDER, 1.5, stopped=0.9, more=_FEW),
    Workload("sharing", _SHARING, 1.5, stopped=0.2, more=_FEW),
    Workload("keyed", _SLOW_PAIR, 4, stopped=0.1, more=_KEYED),
]
