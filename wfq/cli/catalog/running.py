"""The commands that start runs and follow them."""

from wfq.cli import arguments as parse
from wfq.cli.catalog.flags import DEFINITION, LISTING, RATE, RUN, Command, switch, value

COMMANDS: tuple[Command, ...] = (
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
            "--at": value("TIME", "start at this ISO time; implies --detach", type=parse.instant),
            "--delay": value(
                "D", "start after this long, such as 2h; the same", type=parse.duration
            ),
            "--dry-run": switch("check the workflow and the input, and print the plan"),
        },
    ),
    Command(
        "emit",
        "Start the workflows and wake the steps that wait for an event",
        "emit:emit",
        {
            "event": value("EVENT", "the event's name"),
            "--input": value("JSON|@FILE|-", "the event's payload ({})"),
            "--id": value("ID", "the event's id, with which it starts and wakes each only once"),
            "--key": value("KEY", "wake the steps that wait for this key (the --id)"),
        },
    ),
    Command(
        "wait",
        "Wait for a run's end",
        "follow:wait",
        {**RUN, "--timeout": value("D", "give up after this, such as 90s", type=parse.duration)},
    ),
    Command(
        "inspect",
        "Show a run's steps, and why each waits",
        "follow:inspect",
        {
            **RUN,
            "step": value("STEP", "only this step or instance, with its output", nargs="?"),
            "--items": switch("every item and iteration"),
        },
    ),
    Command("stop", "Stop a live run", "follow:stop", RUN),
    Command(
        "retry",
        "Continue an ended run from where it failed, or all those that filters select",
        "retry:retry",
        {
            "run": {**RUN["run"], "nargs": "?"},
            "--rerun": value("STEP", "run this step again, whatever came of it", action="append"),
            "--assume": value("STEP", "take this step as done", action="append"),
            "--output": value("JSON|@FILE|-", "an assumed step's output", action="append"),
            "--latest": switch("use the deployed version, and rerun what it changes"),
            "--detach": switch("print the new run's id and do not wait"),
            "--dry-run": switch("say what would be done"),
            "--workflow": value("NAME", "in place of a run: this workflow's"),
            "--since": value("T", "in place of a run: those that ended since", type=parse.since),
            "--until": value("T", "and no later than this", type=parse.since),
            "--status": value(
                "S",
                "only those that ended so (any but stopped)",
                type=parse.status,
                action="append",
            ),
            "--error": value("TEXT", "only those whose error has this text"),
            **RATE,
        },
    ),
    Command(
        "replay",
        "Rebuild a run from its history, or play a workflow's runs through a changed definition",
        "replay:replay",
        {
            "subject": value("RUN|WORKFLOW", "a run's id, or with --against a workflow's name"),
            "--against": value("FILE", "the changed definition"),
            "--since": value("T", "only the runs that ended since", type=parse.since),
            "--threshold": value(
                "SHARE", "how many runs must come out the same, such as 0.95 (1)", type=parse.share
            ),
        },
    ),
    Command(
        "runs",
        "List ended runs, newest first",
        "listings:runs",
        {
            "workflow": value("NAME", "only this workflow's", nargs="?"),
            "--active": switch("list live runs and waiting occurrences instead"),
            "--skipped": switch("list the occurrences that did not run instead"),
            "--unrecovered": switch("only runs that went wrong and have not been continued"),
            "--key": value("KEY", "only the run that has this occurrence key"),
            "--status": value("S", "only runs that ended this way", type=parse.status),
            **LISTING,
        },
    ),
    Command(
        "logs",
        "Show what a run's steps wrote to stderr",
        "logs:logs",
        {
            **RUN,
            "step": value("STEP", "only this step or instance", nargs="?"),
            "-f --follow": switch("go on printing until the run, or the step, has ended"),
        },
    ),
)
