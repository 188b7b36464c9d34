"""Checks of what waits before it is a run: messages, Celery producers' tasks, and links."""

from wfq.client.queues import listing
from wfq.definition.phrases import plural
from wfq.ledger import intake as tasks
from wfq.ledger.links import owed
from wfq.model.times import DAY, MINUTE
from wfq.monitor.doctor.findings import Finding, ok, some, span, warning
from wfq.monitor.doctor.setup import Setup


def messages(setup: Setup) -> Finding | None:
    if not (queues := listing(setup.store)):
        return None
    patience, found = setup.config.periods.silent_after, []
    if dead := [f"{q['dead']:,} in {q['name']}" for q in queues if q["dead"]]:
        found.append(f"Dead letters: {some(dead)}.")
    if deaf := [q["name"] for q in queues if not q["workflows"] and q["waiting"] + q["retrying"]]:
        found.append(f"Messages wait where no workflow listens: {some(deaf)}.")
    slow = (q for q in queues if q["workflows"] and q["waited_ms"] > patience)
    if late := [f"{span(q['waited_ms'])} in {q['name']}" for q in slow]:
        found.append(f"The oldest message has waited {some(late)}.")
    if found:
        mend = "`wfq queue` shows the depths, and `wfq queue dead QUEUE` the letters."
        return warning("\n".join(found), mend)
    return ok(f"No queue has a dead letter, or a message that has waited {span(patience)}.")


def intake(setup: Setup) -> Finding | None:
    found = []
    if refused := sum(1 for _ in tasks.refusals(setup.store, setup.backlog.now - DAY)):
        found.append(f"Refused in the last day: {plural(refused, 'task')} from Celery producers.")
    if waiting := [f"{number:,} for {name}" for name, number in tasks.waiting(setup.store).items()]:
        found.append(f"Celery producers' tasks wait: {some(waiting)}.")
    return warning("\n".join(found), "`wfq intake` lists them.") if found else None


def links(setup: Setup) -> Finding | None:
    if not (late := [each for each in owed(setup.store) if each["waited_ms"] > MINUTE]):
        return None
    found = [f"{e['links']:,} for {e['workflow']} ({span(e['waited_ms'])})" for e in late]
    return warning(
        f"Runs that after triggers ask for have not been made: {some(found)}.",
        "Start a coordinator, give Redis more memory, or deploy a renamed workflow's new name.",
    )
