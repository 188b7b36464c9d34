"""A host's job as one shell script, which reads each masked value from a variable.

A command step gets JSON on stdin and must print its result. A job expects neither, so the script
gives it its own stdin, and sends what it prints to the step's log.
"""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from wfq.model.host_jobs import MASK, Call, Launch

_BOURNE = re.compile(r"(.*/)?(ba|da|z|k|a)?sh")
_PIECE = re.compile(rf"{re.escape(MASK)}|\$\(|.", re.DOTALL)


@dataclass
class Script:
    prefix: str  # of its secrets' names, since one worker may run many jobs
    argv: list[str] = field(default_factory=list)
    cwd: str = "~"
    secrets: dict[str, str] = field(default_factory=dict)  # what each name must be set to
    masks: Counter[str] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)

    def secret(self, name: str, meaning: str) -> str:
        """The variable, as the script spells it."""
        name = f"{self.prefix}_{name.upper()[:50]}"
        while name in self.secrets:
            name += "_"
        self.secrets[name] = meaning
        return f"${{{name}}}"


def script_for(workflow: str, launch: Launch) -> Script:
    script = Script(re.sub(r"^(?=\d)", "JOB_", re.sub(r"\W", "_", workflow).upper()[-64:]))
    shell, body = _body(script, launch.calls)
    lines = ["exec </dev/null >&2"]
    for name, value in launch.environment.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            script.remarks.append(f"No shell can set its variable {name}, so that is left out.")
        elif value == MASK:
            given = script.secret(name, f"its variable {name}")
            lines.append(f'export {name}="{given}"')
        else:
            lines.append(f"export {name}={shlex.quote(value)}")
    if launch.folder and re.search(rf"^[^/]|\$|{re.escape(MASK)}", launch.folder):
        folder = _unmasked(script, shlex.quote(launch.folder), "FOLDER", "its working folder")
        lines.append(f"cd {folder} || exit")
    elif launch.folder:
        script.cwd = launch.folder
    if launch.redirections:
        lines.append(f"exec {_unmasked(script, launch.redirections, 'FILE', launch.redirections)}")
    if launch.stdin:
        given = script.secret("STDIN", "what follows its first %, with a new line for each other %")
        body = f"printf '%s\\n' \"{given}\" | {{\n{body}\n}}"
    script.argv = [shell, "-c", "\n".join([*lines, body, ""])]
    return script


def _body(script: Script, calls: Sequence[Call]) -> tuple[str, str]:
    """The shell to use, and what it is to run."""
    lines = []
    for call in calls:
        program, *words = call.argv
        if len(words) == 2 and words[0] == "-c" and _BOURNE.fullmatch(program):
            # That shell fills in its own secrets, or it would read their values as commands.
            inner = _unmasked(script, words[1], "SECRET", "the command")
            if len(calls) == 1 and not call.may_fail:
                return program, inner
            line = shlex.join([program, "-c", inner])
        else:
            line = _unmasked(script, shlex.join(call.argv), "SECRET", "the command")
        lines.append(line + (" || true" if call.may_fail else " || exit"))
    return "/bin/sh", "\n".join(lines).removesuffix(" || exit")


def _unmasked(script: Script, text: str, stem: str, place: str) -> str:
    """Each mask becomes a variable, quoted to suit the quotes that it stands in."""
    pieces, inside, escaped = [], [""], False
    for piece in _PIECE.findall(text):
        quote = inside[-1]
        if piece == MASK:
            count = script.masks[stem] = script.masks[stem] + 1
            variable = script.secret(f"{stem}_{count}", f"what mask {count} hides in {place}")
            piece = {'"': variable, "'": f"'\"{variable}\"'"}.get(quote, f'"{variable}"')
        elif escaped:
            pass
        elif piece == quote or (piece, quote) == (")", "$("):
            inside.pop()
        elif quote != "'" and (piece in ("$(", "`", '"') or (piece == "'" and quote != '"')):
            inside.append(piece)
        escaped = piece == "\\" and not escaped and quote != "'"
        pieces.append(piece)
    return "".join(pieces)
