"""The one atomic commit: a batch's changes, as the operations of `commit_batch.lua`."""

from collections.abc import Callable, Sequence
from itertools import chain

from wfq.ledger import approvals, records, waits
from wfq.ledger.members import Member
from wfq.ledger.partitions import Position
from wfq.ledger.store import Argument, Command, Reply, Store
from wfq.model.effects import (
    Alert,
    Cancel,
    Change,
    ClearTimer,
    Dispatch,
    Finish,
    SetTimer,
    StartRun,
)
from wfq.model.events import Event
from wfq.model.history import entry_of
from wfq.model.instances import Instance
from wfq.model.needs import pinned
from wfq.model.outcome import Outcome, details_of
from wfq.model.runs import AttemptId, RunState
from wfq.model.values import dump, fingerprint

HintMaker = Callable[[AttemptId, str, str], str]  # attempt, label and queue to a Celery message
ChildMaker = Callable[[RunState, Change, Dispatch | StartRun], RunState]

_Operation = tuple[Argument, ...]
_Simple = Dispatch | Cancel | SetTimer | ClearTimer | Alert | Finish

_MOST_ARGUMENTS = 2000  # Lua can pass a function only so many
_USUAL = frozenset({"save", "record", "set_timer", "clear_timer"})  # so that variants stay few
_CROWD_FRONT = 4  # as in lua/shared/crowds.lua


class Commit:
    def __init__(self, make_hint: HintMaker, make_child: ChildMaker) -> None:
        self._make_hint = make_hint
        self._make_child = make_child
        self._operations: list[_Operation] = []
        # By run. Each field is written once, however many of the batch's events changed it.
        self._fields: dict[str, dict[str, bytes]] = {}
        self._history: dict[str, list[bytes]] = {}

    def add(self, run: RunState, event: Event, change: Change, now: int) -> int:
        """Add what an event did to a run, and give the bytes of state that this stores.

        If it raises, nothing was added.
        """
        steps = change.steps
        fields = {records.STEP + name: records.encode(state) for name, state in steps.items()}
        if change.progress != run.progress:
            fields["progress"] = records.encode(change.progress)
        changed = " ".join(steps)  # for a mirror, which then reads only those
        entry = dump(entry_of(run, event, change, now) | {"changed": changed})
        operations: list[_Operation] = []
        for effect in change.effects:
            match effect:
                case StartRun():
                    child = self._make_child(run, change, effect)
                    operations += _starting(child, "", effect.while_fewer or "")
                case Dispatch(attempt, step) if step.work.kind == "workflow":
                    operations += _starting(self._make_child(run, change, effect), str(attempt))
                case Finish(outcome=Outcome() as outcome):
                    operations += [_answer(run, outcome), self._operation(run, effect, now)]
                case Dispatch(_, step) if step.work.kind == "wait":
                    operations.append(waits.listening(run, effect))
                case Dispatch(_, step) if step.work.kind != "human":
                    operations.append(self._dispatch(run, change, effect))
                case _:
                    operations.append(self._operation(run, effect, now))
        self._operations += operations
        self._fields.setdefault(run.id, {}).update(fields)
        self._history.setdefault(run.id, []).append(entry)
        return sum(map(len, fields.values()))

    def send(
        self, store: Store, holder: Member, start: Position, end: Position, then: Command = ()
    ) -> list[Reply] | None:
        """None if the partition has moved on. Else the reply to `then`, if any, in a list."""
        fence = (start.partition, holder.incarnation, start.commit, end.commit, end.entry)
        states: list[_Operation] = []
        for run_id, fields in self._fields.items():
            states += _saving(run_id, list(chain.from_iterable(fields.items())))
            states.append(("record", run_id, *self._history[run_id]))
        words = _spelled(states + self._operations)
        used = _USUAL.union([str(operation[0]) for operation in self._operations])
        send = store.followed_by(then) if then else None
        reply = store.run("commit_batch", *fence, *words, send=send, operations=used)
        committed, *rest = reply if then else [reply]
        return rest if committed else None

    def _operation(self, run: RunState, effect: _Simple, now: int) -> _Operation:
        match effect:
            case Dispatch():
                return approvals.parking(run, effect)
            case Cancel():
                return "cancel", str(effect.attempt), int(effect.even_if_claimed)
            case SetTimer():
                return "set_timer", run.id, effect.timer, effect.at
            case ClearTimer():
                return "clear_timer", run.id, effect.timer
            case Alert():
                about = (effect.workflow or "", effect.run_id or "", run.origin.root_run or "")
                return "alert", effect.kind, effect.severity, effect.message, *about
            case Finish():
                which = (run.id, run.origin.workflow, run.origin.bundle)
                how = (effect.line["status"], now - (run.progress.started_at or now))
                kept = (_retention(effect), int(effect.confidential))
                return "finish", *which, dump(effect.line), *how, *kept

    def _dispatch(self, run: RunState, change: Change, dispatch: Dispatch) -> _Operation:
        step, origin = dispatch.step, run.origin
        queue = pinned(step.queue, dispatch.worker)
        job = {
            "bundle": origin.bundle,
            "step": step.id,
            "occurrence_key": origin.first_key or origin.occurrence_key,
            "trigger": origin.trigger,
            "idempotency_key": dispatch.idempotency_key,
        }
        return (
            *("dispatch", str(dispatch.attempt), queue, int(step.safe), step.timeout_ms),
            *("" if wait is None else wait for wait in (step.max_wait_ms, dispatch.max_wait_ms)),
            dump(job),
            dispatch.input,
            self._make_hint(dispatch.attempt, f"{origin.workflow}/{step.id}", queue),
            ",".join(sorted(set(step.limits))),
            _crowd(run, change, dispatch),
        )


def _crowd(run: RunState, change: Change, dispatch: Dispatch) -> str:
    """The root run, unless it has too few attempts to be worth counting."""
    is_item = Instance.parse(dispatch.attempt.instance).item is not None
    is_wide = is_item or change.progress.in_flight > _CROWD_FRONT
    return run.origin.root_run or (run.id if is_wide else "")


def _spelled(operations: list[_Operation]) -> list[Argument]:
    words: list[Argument] = []
    for operation in operations:
        words += (operation[0], len(operation) - 1, *operation[1:])
    return words


def _saving(run_id: str, fields: Sequence[Argument]) -> list[_Operation]:
    starts = range(0, len(fields), _MOST_ARGUMENTS)
    return [("save", run_id, *fields[start : start + _MOST_ARGUMENTS]) for start in starts]


def _starting(child: RunState, waiter: str, most: int | str = "") -> list[_Operation]:
    origin = child.origin
    fields = [b"origin", records.encode(origin), b"input", dump(child.input)]
    if child.progress.halted:
        fields += (b"progress", records.encode(child.progress))
    for name, value in records.inheritance(child):
        fields += (name.encode(), value)
    which = (child.id, origin.workflow, origin.occurrence_key, fingerprint(child.input))
    return [*_saving(child.id, fields), ("start_run", *which, origin.retry_of or "", waiter, most)]


def _answer(child: RunState, outcome: Outcome) -> _Operation:
    texts = (text.encode(errors="replace") for text in (outcome.error, outcome.stderr))
    return "answer", child.id, outcome.status, outcome.output, *texts, dump(details_of(outcome))


def _retention(finish: Finish) -> str | int:
    """A setting's name, or milliseconds."""
    if finish.keep_ms is not None:
        return finish.keep_ms
    if finish.confidential:
        return "retention.confidential_values"
    return "retention.values" if finish.line["status"] == "succeeded" else "retention.failed_values"
