"""The `wfq` command: parse, call one command, print its reply, and choose the exit code."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from wfq.cli.arguments import UsageError
from wfq.cli.catalog import COMMANDS
from wfq.cli.output import Reply, show
from wfq.model.errors import Refused, WfqError

_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.rstrip('.')}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        reply, code = _run(words)
        if reply:
            show(reply, "--json" in words)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # as under `| head`; Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return code


def _run(words: list[str]) -> tuple[Reply | None, int]:
    try:
        args = _parse(words)
        module, function = args.handler.split(":")
        reply: Reply | None = getattr(import_module(f"wfq.cli.{module}"), function)(args)
    except UsageError as error:
        return Reply.failure(str(error)), 2
    except Refused as refusal:
        first = {"run_id": refusal.run_id} if refusal.run_id else {}
        return Reply.failure(str(refusal), refused=refusal.reason, **first), 1
    except WfqError as error:
        return Reply.failure(str(error)), 1
    except OSError as error:
        if not error.filename:
            raise
        return Reply.failure(f"Cannot use {error.filename}: {error.strerror}."), 1
    return reply, 0 if reply is None or reply.ok else 1


def _parse(words: list[str]) -> argparse.Namespace:
    # Absent unless given, so that these may stand before or after the command's name.
    common = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    common.add_argument("--json", action="store_true", help="print one JSON object")
    common.add_argument("--dir", metavar="HOME", help="the definitions' folder (./workflows)")
    parser = _Parser(
        "wfq",
        description="Typed YAML workflows on a fleet of Celery workers.",
        epilog="New here? Try `wfq demo`.",
        parents=[common],
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="print wfq's version")
    commands = parser.add_subparsers(metavar="COMMAND", title="commands")
    for command in COMMANDS:
        summary = command.summary
        sub = commands.add_parser(
            command.name, help=summary, description=summary, parents=[common], allow_abbrev=False
        )
        sub.set_defaults(handler=command.handler, parser=sub)
        for flag, options in command.flags.items():
            sub.add_argument(flag, **options)

    _refuse_unknown_command(words)
    blank = argparse.Namespace(json=False, dir=None, handler=None, parser=parser)
    args, extra = parser.parse_known_args(words, blank)
    if extra:
        mend = ". An input goes after --input" if extra[0].startswith(("{", "[")) else ""
        args.parser.error(f"unrecognized arguments: {' '.join(extra)}{mend}")
    if args.version:
        args.handler = "main:version"
    if not args.handler:
        raise UsageError(f"Name a command.\n\n{parser.format_help().rstrip()}")
    return args


def _refuse_unknown_command(words: list[str]) -> None:
    names = [command.name for command in COMMANDS]
    if words and not words[0].startswith("-") and words[0] not in names:
        from difflib import get_close_matches

        near = get_close_matches(words[0], names, n=1, cutoff=0.7)
        mend = f"Did you mean {near[0]}?" if near else "`wfq --help` lists the commands."
        raise UsageError(f"{words[0]!r} is not a command. {mend}")


def version(_: argparse.Namespace) -> Reply:
    from importlib import metadata

    number = metadata.version("wfq")
    return Reply({"version": number}, f"wfq {number}")
