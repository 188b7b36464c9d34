"""The worker's answers to the calls of one attempt."""

import threading
import traceback
from dataclasses import replace

from wfq.definition.draft7 import check_schema
from wfq.definition.issues import Findings
from wfq.model.errors import AccessDenied, FleetUnavailable, NewerFormat
from wfq.model.kinds.action import Action
from wfq.model.outcome import Outcome
from wfq.model.schemas import Schema
from wfq.model.values import Json, NotJson, dump, parse
from wfq.steps.action_errors import CapabilityError
from wfq.steps.capabilities.arguments import KvArguments, LlmArguments, ShellArguments, checked
from wfq.steps.capabilities.calling import ENDED
from wfq.steps.capabilities.shell import run_shell
from wfq.steps.children import Children
from wfq.steps.job import Cancel, Job
from wfq.steps.key_values import prepare
from wfq.steps.models.conversation import Unanswered
from wfq.steps.models.lanes import Lanes
from wfq.steps.tail import Tail

_OUTAGE_PAUSE = 0.5  # seconds


class Services:
    """Thread-safe. Every error line that it gives quotes no value."""

    def __init__(self, job: Job, action: Action, lanes: Lanes, children: Children) -> None:
        self._job = job
        self._action = action
        self._children = children
        self._cancel = Cancel()
        self._changed = threading.Condition()
        self._in_flight = 0
        self._notes = _Notes()
        self._calls = lanes.calls(job, self._cancel, self._notes)

    def answer(self, question: bytes) -> bytes:
        with self._changed:
            self._in_flight += 1
        try:
            return dump({"value": self._serve(*parse(question))})
        except Unanswered as error:
            outcome = error.outcome
            if outcome.status in ("timed_out", "dropped"):
                # So is the attempt. Told first, the action would fail, and hide that.
                with self._changed:
                    self._changed.wait_for(self._cancel.is_set)
            if outcome.status == "deferred":
                return dump({"error": outcome.error, "wait_ms": outcome.wait_ms})
            return dump({"error": outcome.error, "permanent": outcome.permanent})
        except CapabilityError as error:
            return dump({"error": error.line, "permanent": error.permanent})
        except NotJson as error:
            return dump({"error": f"a call was not JSON: {error}", "permanent": False})
        except Exception as error:
            self._notes.note(traceback.format_exc())
            cause = (isinstance(error, OSError) and error.strerror) or type(error).__name__
            line = f"worker {self._job.worker} could not serve a call: {cause}"
            return dump({"error": line, "permanent": False})
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def end(self) -> None:
        """Cut off the calls that are under way, wait for them, and refuse any more."""
        self._cancel.set()
        with self._changed:
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._in_flight)

    def account(self, outcome: Outcome, tail: Tail) -> Outcome:
        """Once it has ended. A model's calls are paid for however the attempt went."""
        tail.note(self._notes.held)
        return replace(outcome, usage=self._calls.usage)

    def _serve(self, name: str, arguments: Json) -> Json:
        if self._cancel.is_set():
            raise CapabilityError(ENDED)
        if name == "llm":
            return self._llm(checked(LlmArguments, name, arguments))
        if name == "shell":
            asked = checked(ShellArguments, name, arguments)
            return run_shell(self._children, self._job, self._cancel, asked)
        return self._kv(name.removeprefix("kv."), checked(KvArguments, name, arguments))

    def _llm(self, asked: LlmArguments) -> Json:
        schema = Schema(True) if asked.wants_json else None
        if asked.reply_schema is not None:
            if not check_schema(asked.reply_schema, (), findings := Findings("schema", {})):
                self._notes.note("\n".join(issue.message for issue in findings.errors))
                raise CapabilityError("llm was given a schema that is not draft-07", permanent=True)
            schema = Schema(asked.reply_schema)
        answer = self._calls.ask(
            self._action.lane_for(asked.tier),
            asked.prompt,
            instructions=asked.system or "",
            schema=schema,
            max_tokens=asked.max_tokens,
            temperature=asked.temperature,
        )
        return {"text": answer.text, "json": answer.value}

    def _kv(self, verb: str, asked: KvArguments) -> Json:
        """It waits out an outage, as the report of the attempt would have to."""
        operation = prepare(
            self._job.provisions.key_values, verb, asked.key, asked.value, asked.ttl
        )
        while True:
            try:
                return operation()
            except FleetUnavailable as error:
                lasting = isinstance(error, AccessDenied | NewerFormat)
                with self._changed:
                    if lasting or self._changed.wait_for(self._cancel.is_set, _OUTAGE_PAUSE):
                        raise


class _Notes(Tail):
    """What the calls' threads have for stderr, held since a tail has only one writer."""

    _MOST = 65536

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self.held = ""

    def note(self, text: str) -> None:
        with self._lock:
            if text and len(self.held) < self._MOST:
                self.held += text.rstrip("\n") + "\n"
