"""The workflows that make the load. The checker reads what to expect here, and not from wfq."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ops.faults.processes import MARK

STEP_FILES = Path(__file__).with_name("steps")
ACTIONS = {"A_PLAIN": "plain_action.py", "A_ASYNC": "async_action.py"}
VALUE = "planted-value"  # in every input and output
ASSUMED = f"{VALUE}:assumed"  # the output that an operator gives for a step
SECRET = "planted-secret"
DEFAULT = f"{VALUE}:default"  # what a join is given for a need that has no output
ITEMS = ("a", "b", "c", "d")  # in every input
TIMEOUT_MS = 120_000

# Every worker has a label, so that a probe can show that each still takes steps.
WORKERS = {
    "server-1": ("worker.server-1",),
    "server-2": ("worker.server-2",),
    "skewed": ("worker.skewed",),  # its wall clock is an hour off
    "mac": ("worker.mac", "mac.files", "mac.app:Mail"),
}
GENERAL = ("server-1", "server-2", "skewed")

Runner = Literal["command", "plain", "async", "builtin", "workflow", "human", "wait"]
Behaviour = Literal[
    "quick",
    "slow",  # takes 0.3 s
    "flaky",  # its first attempt fails, with its input and the secret in the message
    "broken",  # every attempt fails so; actions only
    "deferring",  # its first attempt asks to be tried later; actions only
    "refused",  # fails with an error that its manifest calls permanent; actions only
    "hang",  # never ends, and has a grandchild
    "stubborn",  # the same, and the grandchild ignores SIGTERM; commands only
    "gated",  # ends when the harness says; commands only
    "leaves",  # a file in the run's scratch folder; commands only
    "finds",  # fails without that file; commands only
]


def ref(path: str) -> dict[str, str]:
    return {"$ref": path}


@dataclass(frozen=True)
class Step:
    runner: Runner
    does: Behaviour = "quick"
    safe: bool = True
    after: tuple[str, ...] = ()
    offers: tuple[str, ...] = ()  # that it needs
    timeout_ms: int = TIMEOUT_MS
    retries: int = 0
    calls: str = ""  # the workload that a workflow step runs, with its own run's input
    gate: str = ""  # the human step whose approval it needs, since it pays
    behind: tuple[str, ...] = ()  # steps that it needs, and whose outputs it is not given
    reads: Mapping[str, object] = field(default_factory=dict)  # more of its input
    fans_out: bool = False  # over ITEMS; no command does
    loops: bool = False  # it can be reworked; no command can
    unwanted: bool = False  # its `when` never holds
    limits: tuple[str, ...] = ()
    undo: "Step | None" = None
    more: Mapping[str, object] = field(default_factory=dict)

    @property
    def is_journalled(self) -> bool:
        return self.runner not in ("builtin", "human", "wait")

    def definition(self) -> dict[str, object]:
        needs = [*self.after, *self.behind, *self.offers, *filter(None, [self.gate])]
        return {
            **self._work(),
            **({"needs": needs} if needs else {}),
            **({"for_each": ref("input.items")} if self.fans_out else {}),
            **({"undo": self.undo._work()} if self.undo else {}),
            **self.more,
        }

    def _work(self) -> dict[str, object]:
        work: dict[str, object] = {"uses": f"A_{self.runner.upper()}"}
        match self.runner:
            case "workflow":
                return {"kind": "workflow", "workflow": self.calls, "retries": self.retries}
            case "human":
                return {"kind": "human", "prompt": "Pay?"}
            case "wait":
                return {"kind": "wait"}
            case "builtin":
                return {"timeout_ms": self.timeout_ms}
            case "command":
                argv = ["sh", "step.sh", self.does]
                work = {"kind": "command", "argv": argv, "env": [MARK, "CHAOS_SECRET"]}
        return {
            **work,
            "with": self._input(),
            "side_effects": ["money" if self.gate else "none" if self.safe else "write"],
            "timeout_ms": self.timeout_ms,
            "retries": self.retries,
            **({"limit": list(self.limits)} if self.limits else {}),
        }

    def _input(self) -> dict[str, object]:
        default = {"default": DEFAULT} if "join" in self.more else {}
        return {
            "does": self.does,
            "given": ref("input"),
            "after": {name: ref(f"steps.{name}.output") | default for name in self.after},
            **({"item": ref("item"), "index": ref("index")} if self.fans_out else {}),
            **({"iteration": ref("loop.iteration")} if self.loops else {}),
            **self.reads,
        }


@dataclass(frozen=True)
class Workload:
    name: str
    steps: Mapping[str, Step]
    weight: float = 0  # its share of what clients ask for
    ends: str = "succeeded"  # if no fault and no stop reaches it
    stopped: float = 0.01  # the share of its runs that a client stops
    continued: int = 3  # the most continuations that operators make in a row
    drops: bool = False  # it has too little room for the events that it hears
    more: Mapping[str, object] = field(default_factory=dict)

    @property
    def last(self) -> str:
        """The step whose output is the result."""
        return next(reversed(list(self.steps)))

    def definition(self) -> dict[str, object]:
        return {
            "version": 2,
            "name": self.name,
            "runs_on": "local",
            "secrets": ["CHAOS_SECRET"],
            "concurrency": 3,
            "max_concurrent_runs": 6,
            "queue_size": 4,
            "steps": {name: step.definition() for name, step in self.steps.items()},
            "result": {"$ref": f"steps.{self.last}.output"},
            **self.more,
        }


def chain(length: int, *runners: Runner, safe: bool) -> dict[str, Step]:
    return {
        f"s{n}": Step(runners[n % len(runners)], safe=safe, after=(f"s{n - 1}",) if n else ())
        for n in range(length)
    }


def probes(workers: Mapping[str, tuple[str, ...]]) -> list[Workload]:
    return [
        Workload(f"probe-{name}", {"only": Step("command", offers=offers[:1])})
        for name, offers in workers.items()
    ]


def for_clients(lease_ms: int) -> list[Workload]:
    diamond = {
        "top": Step("plain"),
        "left": Step("async", "slow", after=("top",)),
        "right": Step("command", safe=False, after=("top",)),
        "middle": Step("plain", "slow", safe=False, after=("top",)),
        "bottom": Step("async", safe=False, after=("left", "middle", "right")),
    }
    mac = {
        "fetch": Step("async"),
        "read": Step("command", "slow", after=("fetch",), offers=("mac.files",)),
        "send": Step("plain", "slow", False, ("read",), ("mac.files", "mac.app:Mail")),
        "file": Step("plain", safe=False, after=("send",)),
    }
    flaky = {
        "a": Step("command", "flaky", retries=2, more={"retry_delay_ms": 100}),
        "b": Step("plain", "flaky", after=("a",), retries=1),
        "c": Step("async", "flaky", after=("a",), retries=1, more={"retry_delay_ms": 20}),
    }
    deferring = {"a": Step("async", "deferring"), "b": Step("plain", "deferring", after=("a",))}
    # A long freeze outlasts this timeout, so the step is given up and its report comes late.
    hurried = {"pay": Step("command", "slow", safe=False, timeout_ms=2 * lease_ms)}
    hanging = {
        "command": Step("command", "stubborn", safe=False, timeout_ms=400),
        "plain": Step("plain", "hang", timeout_ms=400),
        "async": Step("async", "hang", timeout_ms=400),
    }
    endless = {"a": Step("async"), "b": Step("command", "hang", after=("a",))}
    nobody = {"a": Step("plain", offers=("worker.nobody",), more={"max_wait": "1s"})}
    # A stop mostly finds it in an unsafe step, which leaves an operator something to decide.
    interrupted = {
        name: replace(step, does="slow")
        for name, step in chain(3, "command", "async", "plain", safe=False).items()
    }
    deadline = {"deadline_ms": 800}
    few = {"max_concurrent_runs": 1, "queue_size": 1}
    many = {"max_concurrent_runs": 10, "queue_size": 10}
    return [
        Workload("safe-chain", chain(12, "plain", "async", safe=True), 40, more=many),
        Workload("unsafe-chain", chain(12, "async", "plain", safe=False), 40, more=many),
        Workload("mixed-chain", chain(6, "async", "plain", "command", safe=False), 5),
        Workload("one-at-a-time", chain(3, "async", safe=False), 4, more=few),
        Workload("diamond", diamond, 3, more={"defaults": {"on_error": "continue"}}),
        Workload("mac", mac, 3),
        Workload("flaky", flaky, 2),
        Workload("deferring", deferring, 1),
        Workload("hurried", hurried, 2),
        Workload("interrupted", interrupted, 1, stopped=0.9),
        Workload("hanging", hanging, 0.2, "failed", continued=1, more=few),
        Workload("overdue", endless, 0.2, "timed_out", continued=1, more={**few, **deadline}),
        Workload("endless", endless, 0.4, "stopped", stopped=1, continued=0, more=few),
        Workload("nobody", nobody, 0.3, "failed", continued=0, more=few),
        *_families(few),
    ]


def _families(few: Mapping[str, object]) -> list[Workload]:
    """A child comes before its parent, so that its file is there when the parent is validated."""
    leaf = {
        "take": Step("async", safe=False),
        "give": Step("plain", "slow", safe=False, after=("take",)),
    }
    middle = {"down": Step("workflow", calls="leaf"), "note": Step("async", after=("down",))}
    top = {
        "left": Step("workflow", calls="middle"),
        "right": Step("workflow", calls="leaf"),
        "join": Step("plain", safe=False, after=("left", "right")),
    }
    # Its parent's retry goes on from the second step, which fails again.
    stumbling = {"pay": Step("async", safe=False), "trip": Step("async", "broken", after=("pay",))}
    persistent = {"call": Step("workflow", calls="stumbling", retries=1)}
    refused = {"a": Step("plain", "refused", retries=2), "b": Step("async", "refused", retries=2)}
    asking = {"ask": Step("human"), "pay": Step("async", safe=False, gate="ask")}
    return [
        Workload("leaf", leaf, 0.2, more=few),
        Workload("middle", middle),
        Workload("family", top, 3, stopped=0.3),
        Workload("stumbling", stumbling, 0, "failed", continued=0),
        Workload("persistent", persistent, 0.4, "failed", continued=1, more=few),
        Workload("refused", refused, 0.3, "failed", continued=0, more=few),
        Workload("asking", asking, 1, stopped=0.2),
        Workload("delegating", {"call": Step("workflow", calls="asking")}, 1, stopped=0.2),
    ]
