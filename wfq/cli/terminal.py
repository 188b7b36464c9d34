"""Human steps of a run with no fleet, asked on the terminal. Only a typed yes approves."""

import json
import os
import re
import select
import sys
import termios
from contextlib import suppress
from pathlib import Path
from textwrap import indent

from wfq.cli.output import pretty, say, visible
from wfq.local.local_run import LocalRun
from wfq.local.questions import Approval
from wfq.model import values
from wfq.model.errors import Refused
from wfq.model.values import Json

_POLL_SECONDS = 0.1
_VERDICTS = {"y": True, "yes": True, "n": False, "no": False}
_FOR_ALL = {"all": True, "none": False}
_INDEX = re.compile(r"\.[0-9]+$")


class _Withdrawn(Exception):
    """The step no longer waits."""


def is_attended() -> bool:
    return os.isatty(0) and os.isatty(2)


def ask_each(run: LocalRun) -> None:
    """One at a time, for as long as any waits."""
    while waiting := run.approvals():
        first, *others = (each["step"] for each in waiting)
        item_of = _INDEX.sub("", first)
        fellows = [step for step in others if _INDEX.sub("", step) == item_of]
        try:
            _Interview(run, waiting[0], fellows).hold()
        except _Withdrawn:
            say(f"\n{waiting[0]['step']} no longer waits, and nothing was approved.")
        except (EOFError, OSError, termios.error):
            run.stop()
            with suppress(OSError):  # The terminal itself may have gone.
                say("\nThere is no more input, so the run is stopped.")


class _Interview:
    def __init__(self, run: LocalRun, asked: Approval, fellows: list[str]) -> None:
        """`fellows` are the other items of its fan-out that wait now."""
        self._run, self._asked, self._fellows = run, asked, fellows

    def hold(self) -> None:
        asked = self._asked
        # What was typed before the question was shown is no answer to it.
        termios.tcflush(0, termios.TCIFLUSH)
        until = f" until {asked['expires_at']}" if asked["expires_at"] else ""
        body = "\n".join(
            [*asked["prompt"].strip().splitlines(), f"Input: {pretty(asked['input'])}"]
        )
        say(f"\n{asked['workflow']}: {asked['step']} waits for you{until}.")
        say(indent(visible(body), "  "))
        verdicts = _VERDICTS | (_FOR_ALL if self._fellows else {})
        if self._fellows:
            say(f"{len(self._fellows) + 1:,} items wait. To decide them all, type all or none.")
        while True:
            while (word := self._read("Approve? [y/n] ").lower()) not in verdicts:
                say("Type y to approve or n to decline. Ctrl-C stops the run.")
            note = self._read("Note (optional): ") or None
            if self._submit(verdicts[word], note, self._fellows if word in _FOR_ALL else []):
                return

    def _submit(self, approved: bool, note: str | None, also: list[str]) -> bool:
        """False if the person would start again."""
        decide, output = self._run.approve if approved else self._run.decline, None
        while True:
            try:
                decide(self._asked["step"], note=note, output=output)
                for step in also:
                    with suppress(Refused):  # It has expired, or the run is ending.
                        decide(step, note=note, output=output)
                return True
            except Refused as refusal:
                if refusal.reason != "input":
                    raise _Withdrawn from None
                if output is None and "does not fit" not in str(refusal):
                    say(str(refusal))
                    return False
                schema = json.dumps(self._asked["output_schema"], ensure_ascii=False)
                say(visible(f"Its output must fit {schema}" if output is None else str(refusal)))
            if (output := self._output()) is None:
                return False

    def _output(self) -> Json:
        while typed := self._read("Output (JSON or @file; nothing to start again): "):
            try:
                text = _content(typed[1:]) if typed.startswith("@") else typed
                return values.parse(text)
            except OSError as error:
                say(f"Cannot read {typed[1:]}: {error.strerror}.")
            except values.NotJson as error:
                say(f"That is not JSON: {error}.")
        return None

    def _read(self, prompt: str) -> str:
        print(prompt, end="", file=sys.stderr, flush=True)
        line = b""
        while not line.endswith(b"\n"):
            while not select.select([0], [], [], _POLL_SECONDS)[0]:
                if self._asked["step"] not in (each["step"] for each in self._run.approvals()):
                    raise _Withdrawn
            if not (byte := os.read(0, 1)):
                raise EOFError
            line += byte
        return line.decode(errors="replace").strip()


def _content(name: str) -> bytes:
    with Path(name).expanduser().open("rb") as file:
        return values.within_limit(file.read(values.MAX_BYTES + 1))
