"""The evidence of a small, sound trial, for tests to falsify.

Run `old` does `read`, and loses its worker in `pay`. A person has `pay` rerun in run `new`.
"""

import hashlib
import json

from ops.faults import checks, constructs
from ops.faults.checks.case import Case
from ops.faults.clients import input_for
from ops.faults.evidence import Answer, Evidence, Fault, Life
from ops.faults.workloads import VALUE, Step, Workload

PAY = Step("command", safe=False, after=("read",), timeout_ms=20_000, gate="read")
STEPS = {"read": Step("command"), "pay": PAY}
WORKLOADS = {
    "w": Workload("w", STEPS),
    "ears": Workload("ears", STEPS, more={"triggers": [{"type": "event", "name": "e"}]}),
    "heir": Workload("heir", STEPS, more={"triggers": [{"type": "after", "workflow": "ears"}]}),
    **{workload.name: workload for workload in constructs.WORKLOADS},
}


def breaches(evidence):
    return checks.breaches(Case(evidence, WORKLOADS))


def sound_evidence():
    read, reused = _succeeded("old", "read"), {"attempts": 0, "reused_from": "old"}
    unknown = {"status": "failed", "attempts": 1, "worker": "server-1", "outcome_unknown": True}
    ledger = [
        ledger_line("old", "k", "abandoned", read=read, pay=unknown),
        ledger_line(
            "new", "retry:old", "succeeded", read=read | reused, pay=_succeeded("new", "pay")
        ),
    ]
    ledger[1]["retry_of"] = "old"
    return Evidence(
        seed=1,
        lease=3,
        began=0,
        faults=[Fault("kill-worker", "kills", "server-1", 102, 102.1, pid=10)],
        lives=[Life("server-1", 10, 0, joined=True, ended=102, status=-9)],
        answers=[Answer("w", "k", "old"), Answer("w", "retry:old", "new")],
        decisions={"old": {"pay": "rerun"}},
        approvals={"old": {"read": True}},
        replays={"old": [], "new": []},
        due=[("w", "once:5")],
        skips=[{"workflow": "w", "occurrence_key": "once:5", "last_key": "once:5"}],
        journal=[
            *(record(kind, "old", "read") for kind in ("start", "effect")),
            record("start", "old", "pay"),
            *(record(kind, "new", "pay") for kind in ("start", "effect")),
        ],
        ledger=ledger,
        copies={"coordinator-1": list(map(json.dumps, ledger))},
        attempts={
            "old": [attempt("read", "succeeded", 100, 101), attempt("pay", "lost", 101, 105)],
            "new": [attempt("pay", "succeeded", 110, 111)],
        },
        alerts=[{"kind": "outcome_unknown", "run_id": "old", "at": "", "message": ""}],
    )


def record(kind, run, step):
    after = {"read": f"{VALUE}:old:read:1"} if step == "pay" else {}
    given = {"does": "quick", "given": input_for("k"), "after": after}
    where = {"attempt": 1, "worker": "server-1", "pid": 11}
    return {"is": kind, "run": run, "step": step, "key": f"key-{step}", "input": given, **where}


def digest(output):
    text = json.dumps(output, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _succeeded(run, step):
    how = {"attempts": 1, "worker": "server-1", "output_digest": digest(f"{VALUE}:{run}:{step}:1")}
    return {"status": "succeeded", **how}


def ledger_line(run, key, status, **steps):
    which = {"run_id": run, "workflow": "w", "trigger": "manual", "occurrence_key": key}
    return {**which, "status": status, "error": None, "steps": steps}


def attempt(step, fate, claimed, ended):
    when = {"claimed_at": claimed * 1000, "ended_at": ended * 1000}
    return {"instance": step, "number": 1, "fate": fate, "worker": "server-1", "error": "", **when}
