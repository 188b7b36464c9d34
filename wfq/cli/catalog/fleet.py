"""The commands that run workflows and services."""

from wfq.cli import arguments as parse
from wfq.cli.catalog.flags import DEFINITION, Command, Flags, switch, value

_RUN: Flags = {"run": value("RUN", "a run's id, or any unique start of it")}
_LISTING: Flags = {
    "--since": value("T", "an ISO time or date, or a duration ago such as 2h", type=parse.since),
    "--limit": value("N", "at most this many rows (50)", type=parse.count(1, 10**9), default=50),
}
_WORKER: Flags = {
    "--offers": value(
        "A,B", "needs to take, such as mac.files,worker.gpu", type=parse.offers, action="extend"
    ),
    "--concurrency": value(
        "N", "steps at once on a worker (its cores, and at least 8)", type=parse.count(1, 1000)
    ),
    "--import": value(
        "MODULE", "set-up to run in each action process", action="append", dest="imports"
    ),
}

COMMANDS = (
    Command(
        "demo",
        "Report on a folder, with a fleet that starts and cleans up by itself",
        "demo:demo",
        {
            "folder": value("FOLDER", "the folder to read (this one)", nargs="?", default="."),
            "--save": value("FILE", "keep the report in this new file"),
        },
    ),
    Command(
        "up",
        "Run a whole fleet in the foreground, and follow edits to the home",
        "up:up",
        {
            "--workers": value("N", "how many workers (1)", type=parse.count(0, 256), default=1),
            **_WORKER,
            "--no-flower": switch("do not start Flower"),
            "--no-web": switch("start no web server besides Flower"),
        },
    ),
    Command(
        "run",
        "Run a workflow and wait for its end",
        "run:run",
        {
            **DEFINITION,
            "--input": value("JSON|@FILE|-", "the run's input ({})"),
            "--occurrence": value("KEY", "a key that starts at most one run"),
            "--trigger": value(
                "KIND", "record this as what started the run", type=parse.trigger, default="manual"
            ),
            "--detach": switch("print the run's id and do not wait"),
            "--dry-run": switch("check the workflow and the input, and print the plan"),
        },
    ),
    Command(
        "emit",
        "Start every workflow that has a trigger for an event",
        "emit:emit",
        {
            "event": value("EVENT", "the event's name"),
            "--input": value("JSON|@FILE|-", "the runs' input ({})"),
            "--id": value("ID", "the event's id, with which it starts each workflow only once"),
        },
    ),
    Command(
        "wait",
        "Wait for a run's end",
        "follow:wait",
        {**_RUN, "--timeout": value("D", "give up after this, such as 90s", type=parse.duration)},
    ),
    Command("inspect", "Show a run's steps, and why each waits", "follow:inspect", _RUN),
    Command("stop", "Stop a live run", "follow:stop", _RUN),
    Command(
        "runs",
        "List ended runs, newest first",
        "listings:runs",
        {
            "workflow": value("NAME", "only this workflow's", nargs="?"),
            "--active": switch("list live runs and waiting occurrences instead"),
            "--skipped": switch("list the occurrences that did not run instead"),
            "--status": value("S", "only runs that ended this way", type=parse.status),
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
            "workflow": value("NAME", "the workflow to publish", nargs="?"),
            "--all": switch("every workflow and wfq.toml, or else none"),
            "--confirm": value("NAME|all", "the same word as in WORKFLOWS_DEPLOY_APPROVED"),
            "--prune": switch("with --all, remove deployments that have no file"),
            "--dry-run": switch("say what would change"),
            "--allow-dirty": value("REASON", "record why uncommitted files go", type=parse.reason),
            "--waive-blockers": value("REASON", "record why blockers stand", type=parse.reason),
        },
    ),
    Command(
        "worker",
        "Run one worker",
        "services:worker",
        {
            **_WORKER,
            "--general": switch("with --offers, take steps that need nothing as well"),
            "--name": value("NAME", "its name in the fleet (the host's)"),
            "--silent-after": value(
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
            "--address": value("HOST", "where to listen (127.0.0.1)", default="127.0.0.1"),
            "--port": value("N", "the port (5555, or a free one)", type=parse.count(0, 65535)),
        },
    ),
)
