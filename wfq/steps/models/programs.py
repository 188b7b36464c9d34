"""A lane that is a subscription's program: the prompt on stdin, and the reply on stdout."""

import os
import re
import tempfile
from dataclasses import replace

from wfq.model.lanes import Lane
from wfq.model.prices import is_free
from wfq.model.usage import Usage
from wfq.steps.children import Children
from wfq.steps.job import Cancel, Job
from wfq.steps.models.conversation import (
    Reply,
    Request,
    Unanswered,
    Unready,
    deferral,
    failure,
)
from wfq.steps.piping import Captured, converse, inherited, marks_of, start_piped
from wfq.steps.tail import Tail

_QUOTED_BYTES = 1000
_LIMITED = re.compile(r"(rate|usage).limit|hit your .{0,20}limit|limit reached|overloaded", re.I)
_FIRST_WAIT, _LONGEST_WAIT = 60, 1800  # A subscription's limit lifts in hours.


def ask_program(
    children: Children, lane: Lane, request: Request, job: Job, cancel: Cancel
) -> Reply:
    """Raises Unanswered."""
    subject = f"the program {lane.command[0]} of lane {request.lane}"
    if request.tools:
        raise failure(f"{subject} takes no tools", permanent=True)
    prompt = f"{request.instructions}\n\n{request.prompt}\n".lstrip().encode(errors="replace")
    environment = inherited(lane.env)
    stdout, stderr = Captured(), Tail(filter(None, map(os.environ.get, lane.env)))

    # Such programs read instructions from the folder that they start in, so it is an empty one.
    with tempfile.TemporaryDirectory(prefix="wfq-lane-", ignore_cleanup_errors=True) as folder:
        try:
            child = start_piped(children, lane.command, marks_of(job), environment, cwd=folder)
        except OSError as error:
            where = f"on worker {job.worker}"
            raise Unready(f"{subject} cannot start {where}: {error.strerror}") from None
        readers = {child.popen.stdout: stdout.write, child.popen.stderr: stderr.write}
        try:
            cut_short = converse(children, child, prompt, readers, job, cancel)
        except OverflowError:
            raise failure(f"{subject} printed more than 16 MB", permanent=True) from None
    if cut_short:
        raise Unanswered(cut_short, stderr.text())
    usage = Usage(model=lane.model) if lane.model else Usage()
    if not (status := child.popen.returncode):
        usage |= {"cost_usd": 0.0} if is_free(lane) else {}
        return Reply(stdout.data.decode("utf-8-sig", errors="replace").strip(), usage=usage)
    said = [stderr.opening(bytes(stdout.data), _QUOTED_BYTES).strip(), stderr.text().strip()]
    detail = "\n".join(filter(None, said))
    # Only the last lines, since some programs echo the prompt, which may speak of anything.
    if status == os.EX_TEMPFAIL or any(_LIMITED.search(each.rpartition("\n")[2]) for each in said):
        seconds = min(_FIRST_WAIT * 2 ** min(job.attempt - 1, 10), _LONGEST_WAIT)
        raise deferral(f"lane {request.lane} is rate limited", seconds, detail)
    raise Unanswered(replace(child.failure(subject), usage=usage), detail)
