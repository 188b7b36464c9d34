"""`wfq retry`: continue one run."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from wfq.cli.arguments import UsageError
from wfq.cli.connection import open_store
from wfq.cli.follow import follow_to_end
from wfq.cli.inputs import read_input
from wfq.cli.output import Reply, say, table
from wfq.cli.retry_many import FILTERS, retry_many
from wfq.cli.versions import bring_up_to_date
from wfq.client import retrying
from wfq.client.redis_channel import run_on
from wfq.client.retrying import Retry
from wfq.engine.continuation import Continuation
from wfq.engine.decisions import Decisions
from wfq.engine.doubts import Undecided
from wfq.ledger import continuations, lines, runs
from wfq.ledger.bundles import Bundles
from wfq.local.address import find_fleet
from wfq.model.errors import FleetUnavailable
from wfq.model.instances import step_of
from wfq.model.kinds.workflow import Child
from wfq.model.settings import Settings


def retry(args: Namespace) -> Reply:
    _check_usage(args)
    settings = Settings.read(args.dir)
    address = find_fleet(settings)
    if address is None:
        raise FleetUnavailable(
            "Only a fleet keeps the values that a retry needs, and none is running. Start it with "
            "`wfq up`, or set WFQ_REDIS_URL. A run that was made in-process cannot be continued."
        )
    store = open_store(address)
    if not args.run:
        return retry_many(args, store, address)

    bundles, old = Bundles(store), runs.find(store, args.run)
    run_id, duplicate = retrying.continued_by(store, old), True
    if run_id is None:
        if args.latest and (line := lines.line_of(store, old)):
            workflow = continuations.name_today(store, old, line["workflow"])
            bring_up_to_date(store, address, settings, workflow)
        try:
            prepared = retrying.prepare(store, bundles, old, _decisions(args), latest=args.latest)
        except Undecided as refusal:
            return Reply.failure(str(refusal), refused=refusal.reason, undecided=refusal.steps)
        if args.dry_run:
            return _dry_run(prepared)
        run_id, duplicate = retrying.start(store, prepared, despite_pause=True)
        for name, why in _lapses(prepared.continuation):
            say(f"The approval of {name} no longer stands: {why}.")

    if duplicate:
        say(
            f"Run {old[:8]} has already been continued as run {run_id[:8]}, so nothing was started."
            f" If that one goes wrong too, `wfq retry {run_id[:8]}` continues it."
        )
    run = run_on(store, run_id)
    reply = Reply(run.inspect(), run.id) if args.detach or args.dry_run else follow_to_end(run)
    return reply._replace(data={**reply.data, "duplicate": duplicate})


def _check_usage(args: Namespace) -> None:
    filters = [f"--{name}" for name in FILTERS if vars(args)[name] is not None]
    if args.run and filters:
        raise UsageError(f"{filters[0]} is for many runs. Leave out either it or the run.")
    if not args.run and args.workflow is None and args.since is None:
        raise UsageError("Name a run, or select runs with --workflow or --since.")
    if not args.run and args.assume:
        raise UsageError("--assume is a finding about one run. Name it.")
    if not args.run and args.rerun and not args.workflow:
        raise UsageError("--rerun needs a run, or --workflow.")
    if args.output and len(args.output) != len(args.assume or ()):
        raise UsageError("Give one --output for each --assume, in the same order.")


def _decisions(args: Namespace) -> Decisions:
    rerun, assumed = args.rerun or (), args.assume or ()
    if not args.output:
        return Decisions(rerun, keep=assumed)
    outputs = (read_input(text, "--output") for text in args.output)
    return Decisions(rerun, dict(zip(assumed, outputs, strict=True)))


def _dry_run(retry: Retry) -> Reply:
    found = retry.continuation
    steps = dict(_forecast(found))
    return Reply(
        {
            "workflow": found.run.origin.workflow,
            "retry_of": retry.line["run_id"],
            "dry_run": True,
            "steps": steps,
        },
        table(steps.items(), ("STEP", "WOULD")),
        aside="Nothing was started.",
    )


def _forecast(found: Continuation, same_input: bool = True) -> Iterator[tuple[str, str]]:
    """What would become of each step, and after it of those of the child that it continues."""
    maybe = "reuse, if its input stays the same"
    would = dict.fromkeys(found.in_doubt, maybe)
    would |= dict.fromkeys(found.reused, "reuse" if same_input else maybe)
    would |= {name: "assume" for name, known in found.run.carried.items() if known.assumed}
    would |= {name: f"ask again: {why}" for name, why in found.asked_again.items()}
    kept, undone = Counter(map(step_of, found.run.carried)), set(map(step_of, found.run.undone))
    children: dict[str, list[str]] = {}
    for instance in found.children:
        children.setdefault(step_of(instance), []).append(instance)
    for name, step in found.plan.graph.items():
        if name in would and name not in found.children:
            yield name, would[name]
        elif count := kept[name]:
            what = ("item" if step.for_each else "iteration") + "s" * (count > 1)
            yield name, f"reuse {count:,} {what} whose input stays the same, and run any others"
        elif name not in children:
            run = f"run all of {step.work.workflow}" if isinstance(step.work, Child) else "run"
            yield name, f"{run} again, since it was undone" if name in undone else run
        for instance in children.get(name, ()):
            child = found.children[instance]
            yield (
                instance,
                f"continue run {str(child.run.origin.retry_of)[:8]} of {child.plan.name}",
            )
            below = _forecast(child, same_input and instance in found.same_input)
            yield from ((f"{instance}/{path}", what) for path, what in below)


def _lapses(found: Continuation) -> Iterator[tuple[str, str]]:
    yield from found.asked_again.items()
    for name, child in found.children.items():
        yield from ((f"{name}/{path}", why) for path, why in _lapses(child))
