"""A client's calls, made on the routes of a fleet's HTTP API."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from typing import cast
from urllib.parse import quote

from wfq.client.channel import Approval, Begun, Start, When
from wfq.client.web_api import WebApi
from wfq.client.web_errors import of_problem
from wfq.model import values
from wfq.model.decisions import Answer
from wfq.model.emissions import Emission, Target, Woken
from wfq.model.errors import Refused, UnknownRun
from wfq.model.kinds.human import Decision
from wfq.model.messages import Sent
from wfq.model.reports import MOST_AWAITED, Report
from wfq.model.requests import sendable
from wfq.model.times import format_instant
from wfq.model.values import Json, dump

_BATCH_BYTES = 900_000  # under the 1 MB that a proxy commonly allows
_PAGE = "200"


class HttpChannel:
    def __init__(self, api: WebApi) -> None:
        self._api = api

    def start(self, workflow: str, starts: Sequence[Start], when: When) -> list[Begun | Refused]:
        timing = {"delay": f"{when.delay}ms"} if when.delay else {}
        timing |= {"start_at": format_instant(when.at)} if when.at else {}
        bodies = [_body(workflow, start, timing) for start in starts]
        path = f"/v1/workflows/{_escaped(workflow)}/runs"
        batches = _batches([body for body in bodies if isinstance(body, bytes)])
        answers = (answer for batch in batches for answer in self._start(path, batch))
        return [next(answers) if isinstance(body, bytes) else body for body in bodies]

    def _start(self, path: str, bodies: list[bytes]) -> list[Begun | Refused]:
        try:
            if len(bodies) == 1:
                verdicts = [self._api.call("POST", path, bodies[0])]
            else:
                batch = b'{"runs":[%s]}' % b",".join(bodies)
                verdicts = self._api.call("POST", f"{path}/batch", batch)["runs"]
        except Refused as refusal:
            return [refusal] * len(bodies)
        return [
            cast(Refused, of_problem(verdict["problem"], self._api.address))
            if "problem" in verdict
            else Begun(verdict["run_id"], verdict["duplicate"])
            for verdict in verdicts
        ]

    def emit(self, event: str, value: Json, event_id: str, key: str | None) -> Emission:
        body = dump({"input": value, "id": event_id, "key": key})
        reply = self._api.call("POST", f"/v1/events/{_escaped(event)}", body)
        # A later server may say more.
        targets = [Target(*(t[field.name] for field in fields(Target))) for t in reply["targets"]]
        waits = [Woken(*(w[field.name] for field in fields(Woken))) for w in reply["waits"]]
        return Emission(event_id, targets, waits, reply["kept_until"], reply["error"])

    def send(self, queue: str, messages: Sequence[tuple[Json, str]]) -> list[Sent]:
        batch = dump({"messages": [{"body": body, "id": id} for body, id in messages]})
        reply = self._api.call("POST", f"/v1/queues/{_escaped(queue)}/messages", batch)
        return [Sent(each["id"], each["duplicate"]) for each in reply["messages"]]

    def find(self, prefix: str) -> str:
        if not re.fullmatch("[0-9a-fA-F-]{1,36}", prefix.strip()):
            raise UnknownRun(f"No run's id starts with {prefix!r}.")
        return str(self.inspect(prefix.strip())["run_id"])

    def ended(self, run_ids: Sequence[str], seconds: float) -> dict[str, bool]:
        found: dict[str, bool] = {}
        for first in reversed(range(0, len(run_ids), MOST_AWAITED)):
            wait = 0 if first or found else seconds
            body = dump({"run_ids": run_ids[first : first + MOST_AWAITED]})
            query = {"wait": f"{round(wait * 1000)}ms"}
            reply = self._api.call("POST", "/v1/endings", body, query, takes=wait)
            found |= dict.fromkeys(reply["ended"], True) | dict.fromkeys(reply["unknown"], False)
        return found

    def inspect(self, run_id: str, items: bool = False) -> Report:
        query = {"items": "true" if items else None}
        return cast(Report, self._api.call("GET", f"/v1/runs/{run_id}", query=query))

    def output(self, run_id: str, seconds: float = 0) -> list[Json]:
        return []

    def result(self, run_id: str) -> Report:
        path = f"/v1/runs/{run_id}/result"
        return cast(Report, self._api.call("POST", path, query={"keep": "true"}))

    def release(self, run_id: str) -> None:
        self._api.call("DELETE", f"/v1/runs/{run_id}/result")

    def stop(self, run_id: str) -> bool:
        return bool(self._api.call("POST", f"/v1/runs/{run_id}/stop")["stopping"])

    def retry(
        self, run_id: str, rerun: list[str], assume: Mapping[str, Json], latest: bool
    ) -> Begun:
        body = dump({"rerun": rerun, "assume": assume, "latest": latest})
        reply = self._api.call("POST", f"/v1/runs/{run_id}/retry", body)
        return Begun(reply["run_id"], reply["duplicate"])

    def decide(self, run_id: str, step: str, answer: Answer) -> Decision:
        path = f"/v1/runs/{run_id}/steps/{_escaped(step)}/decision"
        return cast(Decision, self._api.call("POST", path, dump(asdict(answer))))

    def approvals(
        self, workflow: str | None, cursor: str | None
    ) -> tuple[list[Approval], str | None]:
        query = {"workflow": workflow, "cursor": cursor, "limit": _PAGE}
        reply = self._api.call("GET", "/v1/approvals", query=query)
        return reply["approvals"], reply["next"]

    def approvals_of(self, run_id: str) -> list[Approval]:
        return list(self._api.call("GET", f"/v1/runs/{run_id}/approvals")["approvals"])

    def close(self) -> None:
        self._api.close()


def _body(workflow: str, start: Start, timing: dict[str, str]) -> bytes | Refused:
    """The key goes here, since a header would lose the spaces at its ends."""
    try:
        value = sendable(start.input, workflow)
    except Refused as refusal:
        return refusal
    return values.dump({"input": value, "key": start.key, **timing})


def _batches(bodies: list[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for body in bodies:
        if batch and size + len(body) > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(body)
        size += len(body) + 1
    if batch:
        yield batch


def _escaped(name: str) -> str:
    """A segment of dots alone would lead to another route."""
    parts = (quote(part, safe="") for part in name.split("/"))
    return "/".join(part if part.strip(".") else part.replace(".", "%2E") for part in parts)
