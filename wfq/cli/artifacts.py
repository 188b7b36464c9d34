"""`wfq fetch` and `wfq upload`."""

import hashlib
import os
from argparse import Namespace
from collections import Counter
from pathlib import Path

from wfq.cli.arguments import UsageError
from wfq.cli.connection import find_store
from wfq.cli.output import Reply
from wfq.client.artifacts import Files
from wfq.client.reports import report_on
from wfq.ledger import runs
from wfq.ledger.bundles import Bundles
from wfq.model.artifacts import SCHEME, Artifact, artifacts_in
from wfq.model.errors import WfqError
from wfq.model.settings import Settings
from wfq.model.step_reports import key_of, steps_under
from wfq.model.typed_names import some_of


def upload(args: Namespace) -> Reply:
    reference = Files(home=args.dir).upload(args.file)
    return Reply({"reference": reference}, reference)


def fetch(args: Namespace) -> Reply:
    wanted = _given(args) if ":" in args.source else _of_run(args)
    names = Counter(artifact.name.casefold() for artifact in wanted)
    places = {
        each: Path(args.to, each.digest[:12] * (names[each.name.casefold()] > 1), each.name)
        for each in wanted
    }
    absent = {each: file for each, file in places.items() if not _holds(file, each)}
    for file in absent.values():
        if file.is_dir() or (os.path.lexists(file) and not args.force):
            mend = "Name another folder with --to" + ", or give --force" * (not file.is_dir())
            raise WfqError(f"{file} is there already, and differs. {mend}.")
    for artifact, file in absent.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        Files(home=args.dir).fetch(str(artifact), file)
    rows = [{"reference": str(a), "path": str(file), "size": a.size} for a, file in places.items()]
    return Reply({"files": rows}, "\n".join(map(str, places.values())))


def _holds(file: Path, artifact: Artifact) -> bool:
    if not file.is_file() or file.stat().st_size != artifact.size:
        return False
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == artifact.digest


def _given(args: Namespace) -> list[Artifact]:
    if args.step:
        raise UsageError("A step goes with a run, not with a reference. Did you mean --to FOLDER?")
    if not (artifact := Artifact.parse(args.source.strip().strip('"'))):
        raise UsageError(f"That is not a reference, which reads {SCHEME}DIGEST:SIZE/NAME.")
    return [artifact]


def _of_run(args: Namespace) -> list[Artifact]:
    if (store := find_store(Settings.read(args.dir))) is None:
        raise WfqError(
            "There is no fleet, and a run that was in-process keeps no values. "
            "Give the reference that it printed, or start the fleet that it ran on."
        )
    run_id = runs.find(store, args.source)
    report = report_on(store, Bundles(store), run_id, items=bool(args.step))
    steps, source = report["steps"], report
    if args.step:
        meant = steps_under(report, args.step)
        source = meant.get(key_of(steps, args.step)) or next(iter(meant.values()))
    if found := list(artifacts_in(source["output"])):
        return list(dict.fromkeys(found))
    if having := [name for name, step in steps.items() if any(artifacts_in(step["output"]))]:
        mend = f"Name a step that gave one: {some_of(having)}."
    else:
        mend = "No step has given one, or the run's values are confidential or have expired."
    subject = f"The output of {args.step}" if args.step else f"The result of run {run_id[:8]}"
    raise WfqError(f"{subject} has no file. {mend}")
