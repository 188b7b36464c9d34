"""`wfq.Runner`: the engine inside a host application, with no Redis and no workers."""

import asyncio
import inspect
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from wfq.definition.home import Home
from wfq.definition.issues import Issue
from wfq.definition.phrases import as_typed
from wfq.definition.validate import validate
from wfq.ledger.file_store import FileStore, record_abandoned
from wfq.ledger.local_stores import Store
from wfq.local.host_functions import Action, HostFunctions, manifest_of
from wfq.local.in_process import runnable_plan
from wfq.local.jobs import performing
from wfq.local.local_run import AlertHook, LocalRun, claim, new_run, sound
from wfq.local.slots import MemorySlots
from wfq.model.config import Authority
from wfq.model.effects import Alert, LedgerLine
from wfq.model.errors import Refused, WfqError
from wfq.model.outcome import Outcome
from wfq.model.plan import Plan
from wfq.model.runs import TRIGGER_TYPES
from wfq.steps.executors import Executors
from wfq.steps.job import Cancel, Job


class Runner:
    """Runs the workflows of `home`, and the YAML texts in `definitions`, by name.

    Threads may share one. Async actions run on `loop`, or else on a loop of the runner's own.
    Raises Refused if one of `definitions` could not run.
    """

    def __init__(
        self,
        *,
        store: Store,
        alert: AlertHook,
        home: str | Path | None = None,
        definitions: Mapping[str, str] = {},
        actions: Mapping[str, Action] = {},
        authorities: Mapping[str, Authority] = {},
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        _check_arguments(store, alert, actions, authorities)
        self._store, self._alert = store, alert
        self._plans: dict[str, Plan] = {}
        self._slots = MemorySlots()
        self._live: list[LocalRun] = []
        self._closed = False
        self._lock = threading.Lock()
        with ExitStack() as stack:
            root = Path(home or stack.enter_context(tempfile.TemporaryDirectory(prefix="wfq-")))
            bare = Home(root.expanduser())
            texts = {bare.path_of(name): text.encode() for name, text in definitions.items()}
            self._home = Home(bare.root, texts, {n: manifest_of(a) for n, a in actions.items()})
            self._has_a_folder = bool(home)
            config = self._home.config()
            self._config = replace(config, authorities={**config.authorities, **authorities})
            for name in definitions:
                self._plan(name)
            self._executors = Executors()
            stack.callback(self._executors.close)
            self._functions = HostFunctions(dict(actions), loop)
            stack.callback(self._functions.close)
            if isinstance(store, FileStore):
                record_abandoned(store.ledger, self._report_abandoned)
            self._resources = stack.pop_all()

    def start(
        self,
        workflow: str,
        input: object = None,
        *,
        key: str | None = None,
        trigger: str = "manual",
    ) -> LocalRun:
        """Start a run in the background. Raises Refused if nothing was started."""
        plan = self._plan(workflow)
        if trigger not in TRIGGER_TYPES:
            raise Refused("invalid", f"{trigger!r} is not one of {', '.join(TRIGGER_TYPES)}.")
        if not plan.enabled:
            raise Refused("paused", f"{plan.name} is paused. Remove its `enabled: false`.")
        state = new_run(plan, {} if input is None else input, key, trigger)
        with self._lock:
            if self._closed:
                raise WfqError("This Runner has been closed.")
            claim(self._store, plan, state)
            performer = performing(self._home, plan, self._execute)
            run = LocalRun(plan, state, performer, self._store, self._slots, self._alert)
            self._live = [*(each for each in self._live if not each.has_ended()), run]
        return run

    def close(self) -> None:
        """Stop the runs that are still live, and wait for their records."""
        with self._lock:
            self._closed = True
        for run in reversed(self._live):  # Those that wait go first, or a freed slot starts them.
            run.stop()
        for run in self._live:
            run.has_ended(None)
        self._resources.close()

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _plan(self, name: str) -> Plan:
        if name not in self._plans:
            if not self._home.has(name):
                known = ", ".join(self._home.names()) or "none"
                raise Refused("invalid", f"There is no workflow {name!r}. This Runner has {known}.")
            verdict = validate(self._home, self._home.path_of(name), self._config)
            verdict = replace(verdict, issues=list(map(_with_the_hosts_mend, verdict.issues)))
            try:
                self._plans[name] = runnable_plan(verdict, self._config, cloud=True)
            except Refused as refusal:
                raise Refused(refusal.reason, self._without_made_up_paths(str(refusal))) from None
        return self._plans[name]

    def _without_made_up_paths(self, message: str) -> str:
        """A text is in no folder, and a temporary home means nothing to the host."""
        root = as_typed(self._home.root)
        if not self._has_a_folder:
            return message.replace(f"{root}/", "").replace(root, "this Runner")
        for path in self._home.overlay:
            message = message.replace(as_typed(path), str(path.relative_to(self._home.root)))
        return message

    def _execute(self, job: Job, cancel: Cancel) -> Outcome:
        work = job.step.work
        if work.kind == "action" and work.name in self._home.host_actions:
            return self._functions.run(work.name, job, cancel)
        return self._executors.run(job, cancel)

    def _report_abandoned(self, line: LedgerLine) -> None:
        name, message = line["workflow"], str(line["error"])
        sound(self._alert, Alert("outcome_unknown", message, "high", name, line["run_id"]))


def _with_the_hosts_mend(issue: Issue) -> Issue:
    if issue.code != "unknown-authority":
        return issue
    more = " A Runner also takes one as authorities={name: wfq.Authority(workflows, effects)}."
    return replace(issue, message=issue.message + more, mend=issue.mend + more)


def _check_arguments(
    store: object, alert: object, actions: Mapping[str, object], authorities: Mapping[str, object]
) -> None:
    if isinstance(store, type) or not all(hasattr(store, each) for each in ("claim", "record")):
        path = repr(str(store)) if isinstance(store, str | Path) else "path"
        raise TypeError(
            f"store takes wfq.FileStore({path}), wfq.MemoryStore(), "
            "or an object with claim and record methods"
        )
    if not callable(alert) or inspect.iscoroutinefunction(alert):
        raise TypeError("alert takes a plain function of one Alert, so that no failure is silent")
    for name, action in actions.items():
        if not isinstance(action, Action):
            raise TypeError(f"actions[{name!r}] is no Action: write wfq.Action(function, input=…)")
    for name, grant in authorities.items():
        # A string would grant every workflow whose name is a part of it.
        parts = vars(grant).values() if isinstance(grant, Authority) else None
        if parts is None or any(isinstance(part, str) for part in parts):
            raise TypeError(
                f"authorities[{name!r}] takes wfq.Authority(workflows=(…,), effects=(…,))"
            )
