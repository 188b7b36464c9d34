"""The `shell` capability. The worker starts the program, so it can end it and all that it began."""

import errno
import os
import time
from dataclasses import replace
from pathlib import Path

from wfq.model.values import MAX_BYTES, Json
from wfq.steps.action_errors import CapabilityError
from wfq.steps.capabilities.arguments import ShellArguments
from wfq.steps.children import Children
from wfq.steps.job import Cancel, Job
from wfq.steps.piping import Captured, converse, marks_of, start_piped

_CANNOT_RUN = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.EPERM, errno.ENOEXEC, errno.E2BIG)


def run_shell(children: Children, job: Job, cancel: Cancel, asked: ShellArguments) -> Json:
    argv = ["/bin/sh", "-c", asked.command] if isinstance(asked.command, str) else asked.command
    if not Path(asked.cwd).is_dir():
        raise CapabilityError(f"shell was given a cwd that is no folder on worker {job.worker}")
    try:
        child = start_piped(children, argv, marks_of(job), os.environ | asked.env, cwd=asked.cwd)
    except ValueError:
        raise CapabilityError("shell was given a NUL, or a name with = in its env") from None
    except OSError as error:
        if error.errno not in _CANNOT_RUN:
            raise
        code = 127 if error.errno == errno.ENOENT else 126  # as a shell has them
        return {"stdout": "", "stderr": f"{argv[0]}: {error.strerror}\n", "code": code}
    # The step's own timeout arrives as a cancel. An error here would race it, and hide it.
    job = replace(job, deadline=time.monotonic() + (asked.timeout or float("inf")))
    out, err = Captured(), Captured()
    readers = {child.popen.stdout: out.write, child.popen.stderr: err.write}
    try:
        cut = converse(children, child, asked.input.encode(), readers, job, cancel)
    except OverflowError:
        line = f"a shell command printed over {MAX_BYTES >> 20} MB. Send its output to a file"
        raise CapabilityError(line) from None
    if cut:
        cause = "passed its timeout" if cut.status == "timed_out" else "ended with the attempt"
        raise CapabilityError(f"a shell command {cause}")
    status = child.popen.returncode
    return {
        "stdout": out.data.decode(errors="replace"),
        "stderr": err.data.decode(errors="replace"),
        "code": status if status >= 0 else 128 - status,
    }
