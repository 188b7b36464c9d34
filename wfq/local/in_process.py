"""`wfq run` with no fleet: the same engine and executors, and files for a store."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from wfq.definition.draft import Draft
from wfq.definition.home import Home
from wfq.definition.planning import compile_plan
from wfq.definition.runnable import blocks_a_run
from wfq.definition.validate import Verdict
from wfq.ledger.file_store import FileStore, record_abandoned
from wfq.local.driver import Perform
from wfq.local.jobs import performing
from wfq.local.local_run import LocalRun, claim, new_run
from wfq.local.slots import FileSlots
from wfq.model.config import Config
from wfq.model.errors import Refused, WfqError
from wfq.model.plan import Plan
from wfq.model.settings import Settings
from wfq.model.values import Json
from wfq.steps.executors import Executors

__all__ = ["LocalRun", "runnable_plan", "start_in_process", "valid_draft"]


def start_in_process(
    settings: Settings,
    verdict: Verdict,
    config: Config,
    value: Json,
    *,
    key: str | None,
    trigger: str,
) -> LocalRun:
    """Raises Refused, with nothing started."""
    plan = runnable_plan(verdict, config)
    run = new_run(plan, value, key, trigger)
    if settings.ledger.is_relative_to(settings.state_dir):
        try:
            settings.make_state_dir()
        except OSError as error:
            raise WfqError(
                f"Cannot create {settings.state_dir}: {error.strerror}. "
                "Name another folder for the ledger with WFQ_STATE_DIR."
            ) from None
    store = FileStore(settings.ledger)
    claim(store, plan, run)
    record_abandoned(settings.ledger)
    slots = FileSlots(settings.ledger.with_name("slots"))
    return LocalRun(plan, run, _with_executors(valid_draft(verdict).home, plan), store, slots)


def valid_draft(verdict: Verdict) -> Draft:
    """Raises Refused."""
    if verdict.draft is None or not verdict.valid:
        raise Refused("invalid", "\n".join(map(str, verdict.issues)))
    return verdict.draft


def runnable_plan(verdict: Verdict, config: Config, *, cloud: bool = False) -> Plan:
    """The plan, if this process can run all of it. Raises Refused."""
    draft = valid_draft(verdict)
    obstacles = list(filter(blocks_a_run, verdict.unrunnable))
    if draft.top.runs_on == "cloud" and not cloud:
        cause = f"{verdict.name} has runs_on: cloud, and so does not run in-process."
        mend = "Start a fleet with `wfq up`, or try it with `wfq test`."
        obstacles.append(draft.findings.issue(("runs_on",), "not-runnable", cause, mend))
    if obstacles:
        raise Refused("not-runnable", "\n".join(map(str, obstacles)))
    if absent := [issue for issue in verdict.warnings if issue.code == "secret-absent"]:
        raise Refused("invalid", "\n".join(map(str, absent)))
    return compile_plan(draft, config)


@contextmanager
def _with_executors(home: Home, plan: Plan) -> Iterator[Perform]:
    with closing(Executors()) as executors, performing(home, plan, executors.run) as perform:
        yield perform
