"""The commands that run services."""

from wfq.cli import arguments as parse
from wfq.cli.catalog.flags import Command, Flags, switch, value

_SERVICE: Flags = {
    "--log-format": value(
        "text|json", "how to write the log (WFQ_LOG_FORMAT, or text)", choices=("text", "json")
    )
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
    "--report-jobs": switch("report this host's crontabs, systemd timers and launchd jobs"),
    "--jobs-from": value(
        "PATH", "report the jobs in this file or folder", type=parse.existing, action="append"
    ),
}
# What `wfq worker install` hands on to the worker that it installs.
WORKER_FLAGS: Flags = {
    **_WORKER,
    "--trust": value("KEY|FILE", "run only what this public key has signed", action="append"),
    **_SERVICE,
    "--general": switch("with --offers, take steps that need nothing as well"),
    "--name": value("NAME", "its name in the fleet (the host's)"),
    "--silent-after": value(
        "D", "alert when a worker with offers is silent this long", type=parse.duration
    ),
}

COMMANDS: tuple[Command, ...] = (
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
            **_SERVICE,
            "--no-flower": switch("do not start Flower"),
            "--no-web": switch("do not serve the pages and the HTTP API"),
        },
    ),
    Command(
        "worker",
        "Run one worker",
        "launchd:worker",
        {
            "agent": value(
                "install|uninstall",
                "on a Mac, keep it running as a launchd agent",
                nargs="?",
                choices=("install", "uninstall"),
            ),
            **WORKER_FLAGS,
            "--env": value(
                "NAME", "with install, record this variable too, such as a secret", action="append"
            ),
            "--dry-run": switch("with install or uninstall, show it and change nothing"),
        },
    ),
    Command("coordinator", "Run one coordinator", "services:coordinator", _SERVICE),
    Command("clock", "Run one clock", "services:clock", _SERVICE),
    Command(
        "web",
        "Serve the pages and the HTTP API",
        "services:web",
        {
            "--address": value("HOST", "where to listen (127.0.0.1)", default="127.0.0.1"),
            "--port": value("N", "the port (8700, or a free one)", type=parse.count(0, 65535)),
            "--tls-cert": value("FILE", "serve HTTPS with this PEM certificate"),
            "--tls-key": value("FILE", "its key, unless the same file has it"),
            "--proxy": value(
                "IP|NETWORK",
                "believe this proxy's X-Forwarded-For",
                type=parse.network,
                action="append",
            ),
            "--root-path": value(
                "PATH", "what a proxy strips from each path", type=parse.root_path, default=""
            ),
            **_SERVICE,
        },
    ),
    Command(
        "flower",
        "Run Flower, read-only and behind a password",
        "services:flower",
        {
            "--address": value("HOST", "where to listen (127.0.0.1)", default="127.0.0.1"),
            "--port": value("N", "the port (5555, or a free one)", type=parse.count(0, 65535)),
            **_SERVICE,
        },
    ),
    Command(
        "health",
        "Exit with 0 if a service of this role is alive on this host",
        "health:health",
        {
            "role": value(
                "worker|coordinator|clock|web|flower|metrics",
                "the service to ask after",
                choices=("worker", "coordinator", "clock", "web", "flower", "metrics"),
            ),
            "--port": value(
                "N",
                "on 127.0.0.1 (web 8700, flower 5555, metrics 9464)",
                type=parse.count(1, 65535),
            ),
        },
    ),
    Command(
        "restore",
        "Rebuild the used keys and ledger lines that Redis has lost",
        "restore:restore",
        {
            "files": value("FILE", "copies of the ledger (this home's runs.jsonl)", nargs="*"),
            "--dry-run": switch("count what would be restored, and change nothing"),
        },
    ),
)
