"""An `action.ts`, which gets a bun process for each attempt.

The request goes to its stdin, and the reply has a pipe of its own, out of reach of `console.log`.
"""

import json
import os
import subprocess
from pathlib import Path

from wfq.model.outcome import Outcome
from wfq.model.values import MAX_BYTES, NotJson, dump, parse, within_limit
from wfq.steps.children import Children
from wfq.steps.job import Cancel, Job
from wfq.steps.messages import Reply, Request
from wfq.steps.piping import Captured, converse, marks_of, start_piped
from wfq.steps.tail import Tail

_HOST = Path(__file__).with_name("host") / "bun" / "main.ts"
# Left to itself, bun downloads any package that it lacks, and obeys the current folder's files.
_BUN = ("bun", "--no-install", f"--env-file={os.devnull}", f"--config={os.devnull}", str(_HOST))


def run_in_bun(
    children: Children, job: Job, cancel: Cancel, request: Request, tail: Tail
) -> Reply | Outcome:
    ours, theirs = os.pipe()
    argv, env = [*_BUN, str(theirs)], os.environ | {"BUN_ENABLE_CRASH_REPORTING": "0"}
    with os.fdopen(ours, "rb", buffering=0) as replies:
        try:
            child = start_piped(
                children, argv, marks_of(job), env, stderr=subprocess.STDOUT, pass_fds=[theirs]
            )
        except FileNotFoundError:
            cause = f"the program bun was not found on worker {job.worker}"
            return Outcome("failed", error=f"{cause}. {request.name} needs it for its action.ts")
        finally:
            os.close(theirs)
        asked = dump(request._asdict() | {"input": request.input.decode()})
        written = Captured(2 * MAX_BYTES)
        readers = {child.popen.stdout: tail.write, replies: written.write}
        try:
            cut = converse(children, child, asked, readers, job, cancel)
        except OverflowError:
            return _returned(bytes(written.data))
    head, _, output = bytes(written.data).partition(b"\n")
    if not output.endswith(b"\n"):
        return cut or child.failure(f"the process of {request.name}")
    reply = Reply(**json.loads(head))
    return _returned(output[:-1]) if reply.kind == "returned" else reply


def _returned(output: bytes) -> Reply:
    try:
        return Reply("returned", data=dump(parse(within_limit(output))))
    except NotJson as error:
        return Reply("not_json", error=str(error), detail=error.place)
