"""`wfq inventory adopt` and `wfq inventory forget`."""

from argparse import Namespace
from collections.abc import Sequence

from wfq.cli.arguments import UsageError
from wfq.cli.connection import connect
from wfq.cli.editor import Editor, edit_reply
from wfq.cli.output import Reply
from wfq.definition.phrases import as_typed, choose, nearest
from wfq.inventory import adopting
from wfq.ledger import host_jobs
from wfq.ledger.store import Store
from wfq.model.errors import WfqError
from wfq.model.host_jobs import HostReport


def adopt(args: Namespace, store: Store | None, scanned: Sequence[HostReport]) -> Reply:
    if args.id is None:
        raise UsageError("Name a job. `wfq inventory list` gives their ids.")
    jobs = {job.id: job for report in host_jobs.every(store, scanned) for job in report.jobs}
    if args.id not in jobs:
        near = next((id for id in jobs if args.id in id), None) or nearest(args.id, jobs)
        mend = f"Did you mean {near}?" if near else "`wfq inventory list` gives the ids."
        raise WfqError(f"No host has a job {args.id}. {mend}")
    job = jobs[args.id]
    offers = [offer for report in host_jobs.every(store) for offer in report.offers]
    adoption = adopting.adoption_of(job, offers, args.name)
    editor = Editor(args)
    if not args.name and editor.home.has(adoption.name):
        raise WfqError(f"There is a workflow {adoption.name} already. Give another with --name.")
    edit = editor.write(lambda home: adopting.adopt(home, job, adoption))
    summary = f"Wrote {as_typed(edit.path)}, paused. It runs {job.timing.words}:\n  {job.command}"
    told = ("secrets", "to_do", "differences", "switch_over", "switch_back")
    more = {name: getattr(adoption, name) for name in told}
    return edit_reply(edit, f"{summary}\n\n{adoption.guide()}", "", id=job.id, **more)


def forget(args: Namespace) -> Reply:
    if args.id is None:
        raise UsageError("Name the host whose report is to be forgotten.")
    store = connect(args)
    if not host_jobs.forget(store, args.id):
        hosts = sorted({report.host for report in host_jobs.every(store)})
        mend = choose(args.id, hosts) if hosts else "No host has one."
        raise WfqError(f"The fleet has no report from {args.id}. {mend}")
    said = f"Forgot the jobs of {args.id}. A worker there with --report-jobs will bring them back."
    return Reply({"host": args.id}, said)
