"""Sound runs of the workloads with lists, loops and the like, added to the story's evidence.

Each is named after its workflow, and one attempt follows another, a second apart.
"""

from ops.faults.clients import input_for
from ops.faults.constructs import ITERATIONS
from ops.faults.evidence import Answer
from ops.faults.workloads import DEFAULT, ITEMS, VALUE
from tests.chaos.story import WORKLOADS, attempt, digest, ledger_line, sound_evidence
from wfq.model.instances import Instance
from wfq.model.times import format_instant

ITEM_ORDER = (2, 0, 3, 1)


def evidence_with_flows():
    evidence = sound_evidence()
    for name in ("scatter", "limited", "sharing", "keyed"):
        _Run(evidence, name).do(*WORKLOADS[name].steps)
    _Run(evidence, "keyed", "keyed-again").do("s0", "s1")

    run = _Run(evidence, "branching")
    run.line["steps"].update(live={"status": "failed"}, fresh={"status": "skipped"})
    run.do("cached", "price", "tidy")

    run = _Run(evidence, "reworked")
    for iteration in range(1, ITERATIONS + 1):
        evidence.approvals.setdefault("reworked", {})[f"ask@{iteration}"] = True
        run.do("draft", "ask", "pay", "judge", iteration=iteration)
    run.do("publish")

    evidence.wakings["waiting"] = 0
    heard = {"payload": input_for("waiting"), "until": format_instant(1000)}
    _Run(evidence, "waiting").do("order", "nap", "paid", "ship", **heard)

    evidence.counter = len(ITEMS)
    told = {"counts": [{"value": n + 1} for n in ITEM_ORDER], "statuses": ["new", "unchanged"]}
    _Run(evidence, "counting").do(*WORKLOADS["counting"].steps, **told)

    run = _Run(evidence, "cancelled")
    run.line["status"] = "stopped"
    evidence.stops.append("cancelled")
    run.do("reserve", "charge")
    run.undo("charge", *(f"reserve.{item}" for item in ITEM_ORDER))

    run = _Run(evidence, "cancelled", "resumed")
    run.line["retry_of"] = "cancelled"
    run.do("reserve", "charge", "label")

    evidence.copies.clear()
    return evidence


class _Run:
    def __init__(self, evidence, workflow, run=None):
        self._evidence, self._id, self._outputs = evidence, run or workflow, {}
        self._steps = WORKLOADS[workflow].steps
        self.line = ledger_line(self._id, self._id, "succeeded")
        self.line.update(workflow=workflow, started_at=format_instant(0))
        evidence.ledger.append(self.line)
        evidence.answers.append(Answer(workflow, self._id, self._id))
        evidence.attempts[self._id], evidence.replays[self._id] = [], []

    def do(self, *names, iteration=None, **reads):
        for name in names:
            step, whole = self._steps[name], Instance(name, iteration)
            entry = {"status": "succeeded", "attempts": 1, "worker": "server-1"}
            if step.fans_out:
                done = {n: self._attempt(step, whole._replace(item=n), reads) for n in ITEM_ORDER}
                self._outputs[name], entry["items"] = [done[n] for n in sorted(done)], len(done)
            else:
                self._outputs[name] = self._attempt(step, whole, reads)
            entry["output_digest"] = digest(self._outputs[name])
            last = iteration in (None, ITERATIONS)
            entry |= {"iteration": iteration} if iteration else {}
            self.line["steps"][name if last else str(whole)] = entry

    def undo(self, *names):
        for name in names:
            instance, reads = Instance.parse(name), {"undoes": f"{VALUE}:{self._id}:{name}:1"}
            self._attempt(self._steps[instance.step].undo, instance._replace(undo=True), reads)

    def _attempt(self, step, instance, reads):
        evidence, name = self._evidence, str(instance)
        at = 1000 + len(evidence.journal)
        evidence.attempts[self._id].append(attempt(name, "succeeded", at, at + 1))
        after = {need: self._outputs.get(need, DEFAULT) for need in step.after}
        given = {
            "does": step.does,
            "given": input_for(self.line.get("retry_of", self._id)),
            "after": after,
            **reads,
        }
        given |= {} if instance.item is None else {"item": ITEMS[instance.item]}
        record = {"run": self._id, "step": name, "attempt": 1, "worker": "server-1", "pid": 11}
        record |= {"key": f"{self._id} {name}", "at": at, "input": given}
        if step.is_journalled:
            evidence.journal += [record | {"is": kind} for kind in ("start", "effect")]
        return f"{VALUE}:{self._id}:{name}:1"
