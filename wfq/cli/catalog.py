"""Every command and its flags. A command's code is imported only when it runs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from wfq.cli import arguments as parse

Flags = Mapping[str, Mapping[str, Any]]


class Command(NamedTuple):
    name: str
    summary: str
    handler: str  # module:function, under wfq.cli
    flags: Flags


def _switch(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


def _value(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **more}


_DEFINITION: Flags = {"workflow": _value("NAME|PATH", "a workflow's name, or its file")}
_RUN: Flags = {"run": _value("RUN", "a run's id, or any unique start of it")}
_LISTING: Flags = {
    "--since": _value("T", "an ISO time or date, or a duration ago such as 2h", type=parse.since),
    "--limit": _value("N", "at most this many rows (50)", type=parse.count(1, 10**9), default=50),
}
_WORKER: Flags = {
    "--offers": _value(
        "A,B", "needs to take, such as mac.files,worker.gpu", type=parse.offers, action="extend"
    ),
    "--concurrency": _value(
        "N", "steps at once on a worker (its cores, and at least 8)", type=parse.count(1, 1000)
    ),
    "--import": _value(
        "MODULE", "set-up to run in each action process", action="append", dest="imports"
    ),
}

COMMANDS = (
    Command(
        "demo",
        "Report on a folder, with a fleet that starts and cleans up by itself",
        "demo:demo",
        {
            "folder": _value("FOLDER", "the folder to read (this one)", nargs="?", default="."),
            "--save": _value("FILE", "keep the report in this new file"),
        },
    ),
    Command(
        "up",
        "Run a whole fleet in the foreground, and follow edits to the home",
        "up:up",
        {
            "--workers": _value("N", "how many workers (1)", type=parse.count(0, 256), default=1),
            **_WORKER,
            "--no-flower": _switch("do not start Flower"),
            "--no-web": _switch("start no web server besides Flower"),
        },
    ),
    Command("validate", "Check a definition without running it", "validate:check", _DEFINITION),
    Command(
        "next",
        "Say when a workflow's time triggers fire next",
        "validate:next_times",
        {
            **_DEFINITION,
            "--at": _value("ISO", "count from this time, not from now", type=parse.instant),
            "--count": _value("N", "how many times (1)", type=parse.count(1, 10_000), default=1),
        },
    ),
    Command(
        "run",
        "Run a workflow and wait for its end",
        "run:run",
        {
            **_DEFINITION,
            "--input": _value("JSON|@FILE|-", "the run's input ({})"),
            "--occurrence": _value("KEY", "a key that starts at most one run"),
            "--trigger": _value(
                "KIND", "record this as what started the run", type=parse.trigger, default="manual"
            ),
            "--detach": _switch("print the run's id and do not wait"),
            "--dry-run": _switch("check the workflow and the input, and print the plan"),
        },
    ),
    Command(
        "wait",
        "Wait for a run's end",
        "follow:wait",
        {**_RUN, "--timeout": _value("D", "give up after this, such as 90s", type=parse.duration)},
    ),
    Command("inspect", "Show a run's steps, and why each waits", "follow:inspect", _RUN),
    Command("stop", "Stop a live run", "follow:stop", _RUN),
    Command(
        "runs",
        "List ended runs, newest first",
        "listings:runs",
        {
            "workflow": _value("NAME", "only this workflow's", nargs="?"),
            "--active": _switch("list live runs and waiting occurrences instead"),
            "--skipped": _switch("list the occurrences that did not run instead"),
            "--status": _value("S", "only runs that ended this way", type=parse.status),
            **_LISTING,
        },
    ),
    Command("alerts", "List the alerts raised, newest first", "listings:alerts", _LISTING),
    Command("status", "Show the services, offers and queue depths", "listings:status", {}),
    Command(
        "deploy",
        "Publish workflows to the fleet",
        "deploy:deploy",
        {
            "workflow": _value("NAME", "the workflow to publish", nargs="?"),
            "--all": _switch("every workflow and wfq.toml, or else none"),
            "--confirm": _value("NAME|all", "the same word as in WORKFLOWS_DEPLOY_APPROVED"),
            "--prune": _switch("with --all, remove deployments that have no file"),
            "--dry-run": _switch("say what would change"),
        },
    ),
    Command(
        "worker",
        "Run one worker",
        "services:worker",
        {
            **_WORKER,
            "--general": _switch("with --offers, take steps that need nothing as well"),
            "--name": _value("NAME", "its name in the fleet (the host's)"),
            "--silent-after": _value(
                "D", "alert when a worker with offers is silent this long", type=parse.duration
            ),
        },
    ),
    Command("coordinator", "Run one coordinator", "services:coordinator", {}),
    Command("clock", "Run one clock", "services:clock", {}),
    Command(
        "flower",
        "Run Flower, read-only and behind a password",
        "services:flower",
        {
            "--address": _value("HOST", "where to listen (127.0.0.1)", default="127.0.0.1"),
            "--port": _value("N", "the port (5555, or a free one)", type=parse.count(0, 65535)),
        },
    ),
)
