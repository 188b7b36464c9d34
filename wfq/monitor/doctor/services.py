"""Checks that the fleet has the services that its workflows need."""

import shlex
from collections import defaultdict

from wfq.definition.phrases import listed, plural
from wfq.ledger.deployments import PARTITIONS
from wfq.ledger.members import Member, Role
from wfq.model.needs import GENERAL, describe_worker
from wfq.monitor.doctor.findings import Finding, ok, problem, some, span, warning
from wfq.monitor.doctor.setup import Setup


def coordinators(setup: Setup) -> Finding:
    if not (alive := _alive(setup, "coordinator")):
        return problem("No coordinator is alive, so no run moves.", "Start `wfq coordinator`.")
    if unheld := setup.backlog.unheld_partitions:
        return warning(
            f"No coordinator holds {unheld} of the {PARTITIONS} partitions, whose runs wait.",
            "A handover takes seconds. If this lasts, see the coordinators' logs.",
        )
    return ok(f"Every partition is held, by {plural(len(alive), 'coordinator')}.")


def clocks(setup: Setup) -> Finding:
    if not (alive := _alive(setup, "clock")):
        return problem("No clock is alive, so no time trigger fires.", "Start `wfq clock`.")
    return ok(f"A clock is alive, with {len(alive) - 1 or 'none'} standing by.")


def workers(setup: Setup) -> Finding:
    known, alive = setup.services["worker"], _alive(setup, "worker")
    unserved = {
        q: steps for q, steps in _steps(setup).items() if not any(w.takes(q) for w in alive)
    }
    # A worker with no offers is not expected back, and one with offers may only be asleep.
    away = {
        q: [s for s in known if q != GENERAL and s.member.offers and s.member.takes(q)]
        for q in unserved
    }
    if uncovered := [queue for queue in unserved if not away[queue]]:
        return problem(
            " ".join(
                f"The fleet lacks {describe_worker(queue)}, for {some(unserved[queue])}."
                for queue in uncovered[:3]
            ),
            f"Start {listed(map(_command, uncovered))}.",
        )
    if unserved:
        last = {queue: max(seen, key=lambda s: s.seen_at) for queue, seen in away.items()}
        return warning(
            " ".join(
                f"{seen.member.name} has been away for {span(setup.backlog.now - seen.seen_at)}, "
                f"and no other worker can run {some(unserved[queue])}."
                for queue, seen in list(last.items())[:3]
            ),
            "Wake it, or start another with its offers. Steps wait for it until their max_wait.",
        )
    if not alive:
        return warning("No worker is alive.", "Start `wfq worker`.")
    slots = plural(sum(worker.concurrency for worker in alive), "slot")
    return ok(f"Every deployed step has a worker, among {len(alive)} alive with {slots}.")


def versions(setup: Setup) -> Finding:
    own = Member("worker").version
    running: dict[str, list[str]] = defaultdict(list)
    for role in setup.services:
        for member in _alive(setup, role):
            running[member.version or "an earlier version"].append(f"{role} {member.name}")
    if others := [f"{some(who)} on {said}" for said, who in running.items() if said != own]:
        return warning(
            f"This is wfq {own}, and the fleet has {'; '.join(others)}.",
            "Finish the upgrade: install one version everywhere, and restart the services.",
        )
    return ok(f"No live service differs from this wfq, {own}.")


def _alive(setup: Setup, role: Role) -> list[Member]:
    return [seen.member for seen in setup.services[role] if seen.alive]


def _steps(setup: Setup) -> dict[str, list[str]]:
    """The deployed steps of each queue, and any that wait there from an earlier version."""
    named = defaultdict(set)
    for plan in setup.plans:
        for step in plan.steps.values():
            named[step.queue].add(f"{plan.name}/{step.id}")
    steps = {queue: sorted(names) for queue, names in named.items()}
    waiting = {q.name: [plural(q.depth, "waiting step")] for q in setup.backlog.queues if q.depth}
    return waiting | steps


def _command(queue: str) -> str:
    needs, _, name = queue.partition("@")
    offers = "" if needs == GENERAL else f" --offers {shlex.quote(needs)}"
    return f"`wfq worker{name and f' --name {name}'}{offers}`"
