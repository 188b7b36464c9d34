"""The programs that an argv ends up running, behind shells, launchers and interpreters."""

import re
from collections.abc import Iterator, Sequence

from wfq.definition.rules.commands.scripts import commands_in

_DEEPEST = 32
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_GRAMMAR = ("if", "then", "elif", "else", "while", "until", "do", "!", "{")
# What runs the rest of its line, with those of its options that take a value.
_LAUNCHERS = {
    **dict.fromkeys(("nohup", "command", "builtin", "setsid", "source", ".", "busybox"), ""),
    **dict.fromkeys(("npx", "bunx", "pnpx", "uvx", "npm exec", "pnpm dlx"), "-p --package --from"),
    **dict.fromkeys(("poetry run", "pipx run", "bundle exec", "pnpm exec", "yarn dlx"), ""),
    **dict.fromkeys(("bun x", "bun run", "deno run", "go run", "tsx", "ts-node", "ruby"), ""),
    **dict.fromkeys(_SHELLS, "-o +o -O -eo -euo -euxo -exo"),
    "uv run": "--with --project --directory --python -p --env-file",
    "env": "-u --unset -C --chdir",
    "sudo": "-u --user -g --group -h -p -C -D -R -T",
    "doas": "-u -C",
    "exec": "-a",
    "time": "-f -o",
    "nice": "-n",
    "caffeinate": "-t -w",
    "stdbuf": "-i -o -e",
    "xargs": "-I -n -P -L -d -a -s -E",
    "timeout": "-s --signal -k --kill-after",
    "flock": "-w -E",
    "ssh": "-i -p -l -o -F -J -L -R -D -b -c -E",
    "python": "-W -X",
    "node": "-r --require --import",
    "bun": "--cwd",
}
_OPERAND_FIRST = ("timeout", "flock", "ssh")
# With one of these, what follows is not a program that gets run.
_INERT = {
    "command": ("-v", "-V"),
    "python": ("-c",),
    "ruby": ("-e",),
    **dict.fromkeys(("node", "bun"), ("-e", "--eval", "-p", "--print")),
    **dict.fromkeys(_SHELLS, ("-n",)),
}


def programs_in(argv: Sequence[str], depth: int = 0) -> Iterator[tuple[str, list[str]]]:
    """Each program's bare name in lower case, with its arguments."""
    start = 0
    while start < len(argv) and (argv[start] in _GRAMMAR or _ASSIGNMENT.match(argv[start])):
        start += 1
    if start == len(argv) or depth > _DEEPEST:
        return
    program, arguments = _bare(argv[start]), list(argv[start + 1 :])
    if arguments and f"{program} {arguments[0]}" in _LAUNCHERS:
        program = f"{program} {arguments.pop(0)}"
    if program != "eval" and program not in _LAUNCHERS:
        yield program, arguments
        return
    options, rest = _split(arguments, _LAUNCHERS.get(program, "").split())
    if any(option in _INERT.get(program, ()) for option in options):
        return
    if program == "bun" and rest[:1] == ["publish"]:  # It is a package manager too.
        yield program, arguments
    rest = rest[program in _OPERAND_FIRST :]
    if program in _SHELLS and any(re.fullmatch(r"-[a-z]*c[a-z]*", each) for each in options):
        commands = commands_in("".join(rest[:1]))
    elif program in ("eval", "ssh") or (program == "env" and "-S" in options):
        commands = commands_in(" ".join(rest))
    else:
        commands = iter([rest])
    for command in commands:
        yield from programs_in(command, depth + 1)


def _bare(program: str) -> str:
    name = program.rpartition("/")[2].lower().partition("@")[0]
    return "python" if re.fullmatch(r"python[0-9.]*", name) else name


def _split(arguments: list[str], valued: list[str]) -> tuple[list[str], list[str]]:
    """The leading options, and all that follows them."""
    index = 0
    while index < len(arguments) and arguments[index].startswith(("-", "+")):
        index += 2 if arguments[index] in valued else 1
    return arguments[:index], arguments[index:]
