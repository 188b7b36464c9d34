"""`wfq inventory adopt`."""

from argparse import Namespace
from collections.abc import Sequence

from wfq.cli.arguments import UsageError
from wfq.cli.editor import Editor, edit_reply
from wfq.cli.output import Reply
from wfq.definition.phrases import as_typed, nearest
from wfq.inventory import adopting
from wfq.model.errors import WfqError
from wfq.model.host_jobs import HostReport


def adopt(args: Namespace, reports: Sequence[HostReport]) -> Reply:
    """Of two reports with the job, the later in the list counts."""
    if args.id is None:
        raise UsageError("Name a job. `wfq inventory list` gives their ids.")
    jobs = {job.id: (job, report) for report in reports for job in report.jobs}
    if args.id not in jobs:
        near = next((id for id in jobs if args.id in id), None) or nearest(args.id, jobs)
        mend = f"Did you mean {near}?" if near else "`wfq inventory list` gives the ids."
        raise WfqError(f"No host has a job {args.id}. {mend}")
    job, report = jobs[args.id]
    adoption = adopting.adoption_of(job, report, args.name)
    editor = Editor(args)
    if not args.name and editor.home.has(adoption.name):
        raise WfqError(f"There is a workflow {adoption.name} already. Give another with --name.")
    edit = editor.write(lambda home: adopting.adopt(home, job, adoption))
    summary = f"Wrote {as_typed(edit.path)}, paused. It runs {job.timing.words}:\n  {job.command}"
    told = ("secrets", "to_do", "differences", "switch_over", "switch_back")
    more = {name: getattr(adoption, name) for name in told}
    return edit_reply(edit, f"{summary}\n\n{adoption.guide()}", "", id=job.id, **more)
