"""Command steps: a program that reads JSON on stdin, and prints one JSON value or text."""

import errno
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import cast

from wfq.model.kinds.command import Command
from wfq.model.outcome import Outcome
from wfq.model.values import MAX_BYTES, NotJson, dump, parse
from wfq.steps.children import Children
from wfq.steps.invocation import BadArgument, invocation_of
from wfq.steps.job import Cancel, Job
from wfq.steps.outputs import not_json
from wfq.steps.piping import Captured, converse, inherited, start_piped
from wfq.steps.tail import Tail

_QUOTED_BYTES = 200
_TOO_LARGE = Outcome(
    "failed", error="printed more than 16 MB on stdout; write it to a file and print the path"
)
_ZERO_IS_NOT_OK = Outcome("failed", error="exited with status 0, which its ok_exit_codes lacks")


class CommandExecutor:
    def __init__(self, children: Children) -> None:
        self._children = children

    def run(self, job: Job, cancel: Cancel, secrets: Mapping[str, str], tail: Tail) -> Outcome:
        command = cast(Command, job.step.work)
        environment = inherited(command.env_names) | command.env_values
        os.makedirs(job.workdir, mode=0o700, exist_ok=True)  # noqa: PTH103
        try:
            invocation = invocation_of(job, command)
        except BadArgument as error:
            return Outcome("failed", error=str(error), permanent=True)
        argv, marks = invocation.argv, _step_variables(job)
        try:
            child = start_piped(self._children, argv, marks, environment, cwd=invocation.folder)
        except (OSError, ValueError) as error:
            why = _why_not_started(job, command, invocation.folder, environment, error)
            return Outcome("failed", error=why)
        stdout = Captured()
        readers = {child.popen.stdout: stdout.write, child.popen.stderr: tail.write}
        try:
            cut_short = converse(self._children, child, invocation.stdin, readers, job, cancel)
        except OverflowError:
            return _TOO_LARGE
        if cut_short:
            return cut_short
        if (status := child.popen.returncode) not in command.ok_exit_codes:
            return child.failure() if status else _ZERO_IS_NOT_OK
        if command.stdout == "text":
            return _read_text(stdout.data)
        return _read_output(job, bytes(stdout.data), tail)


def _step_variables(job: Job) -> dict[str, str]:
    places = {"WFQ_INDEX": job.index, "WFQ_ITERATION": job.iteration}
    return {
        **{name: str(number) for name, number in places.items() if number is not None},
        "WFQ_RUN_ID": job.run_id,
        "WFQ_STEP": job.step.id,
        "WFQ_ATTEMPT": str(job.attempt),
        "WFQ_WORKER": job.worker,
        "WFQ_IDEMPOTENCY_KEY": job.idempotency_key,
        "WFQ_WORKDIR": str(job.workdir),
    }


def _why_not_started(
    job: Job,
    command: Command,
    folder: Path | str,
    environment: Mapping[str, str],
    error: OSError | ValueError,
) -> str:
    program, where = command.argv[0], f"on worker {job.worker}"
    if not isinstance(error, OSError):
        return f"the program {program} cannot start {where}: argv or env has an illegal character"
    if not (os.path.isdir(folder) and os.access(folder, os.X_OK)):  # noqa: PTH112
        shown = command.start_in_bundle(job.folder) or command.cwd
        fault = "cannot be entered" if error.errno == errno.EACCES else "is missing"
        return f"the folder {shown}, where the program {program} starts, {fault} {where}"
    if error.errno == errno.ENOENT:
        sought = str(Path(folder, program)) if "/" in program else program
        if shutil.which(sought, path=environment.get("PATH")):
            return f"the interpreter on the #! line of the program {program} was not found {where}"
        return f"the program {program} was not found {where}"
    if error.errno == errno.EACCES:
        return f"the program {program} is not executable {where}; run chmod +x on it"
    if error.errno == errno.ENOEXEC:
        return f"the program {program} is not executable {where}; a script needs a #! line"
    return f"the program {program} cannot start {where}: {error.strerror}"


def _read_text(stdout: bytearray) -> Outcome:
    try:
        text = stdout.decode()
    except UnicodeDecodeError as error:
        mend = "pipe it through iconv or base64, or write it to a file"
        return Outcome("failed", error=f"stdout is not UTF-8 text at byte {error.start}; {mend}")
    last_line_end = "\r\n" if text.endswith("\r\n") else "\n"
    output = dump(text.removeprefix("\ufeff").removesuffix(last_line_end))
    return Outcome("succeeded", output) if len(output) <= MAX_BYTES else _TOO_LARGE


def _read_output(job: Job, stdout: bytes, tail: Tail) -> Outcome:
    if not stdout or stdout.isspace():
        mend = "it must print one JSON value, or have stdout: text"
        return Outcome("failed", error=f"printed nothing on stdout; {mend}")
    try:
        return Outcome("succeeded", dump(parse(stdout.decode("utf-8-sig"))))
    except UnicodeDecodeError:
        return not_json(job, "it is not UTF-8 text", "", tail)
    except NotJson as error:
        if not isinstance(error.__context__, json.JSONDecodeError):
            return not_json(job, str(error), error.place, tail)
        tail.note(f"stdout began: {tail.opening(stdout, _QUOTED_BYTES)}")
        mend = "logs belong on stderr, and a program that prints no JSON needs stdout: text"
        return Outcome("failed", error=f"stdout is not one JSON value ({error}); {mend}")
