"""`wfq doctor`."""

from argparse import Namespace
from collections import Counter
from dataclasses import asdict

from wfq.cli.output import Reply, table
from wfq.definition.phrases import plural
from wfq.model.settings import Settings
from wfq.monitor.doctor.examination import examine

_ORDER = ("ok", "not_checked", "warning", "problem")  # The worst end up nearest the prompt.


def doctor(args: Namespace) -> Reply:
    findings = examine(Settings.read(args.dir))
    rows = []
    for name, finding in sorted(findings.items(), key=lambda f: _ORDER.index(f[1].status)):
        first, *more = finding.message.splitlines()
        rows.append((finding.status.replace("_", " "), name, first))
        rows += [("", "", line) for line in (*more, finding.mend) if line]
    counts = Counter(finding.status for finding in findings.values())
    summary = [plural(counts[status], status) for status in ("problem", "warning")]
    summary += [f"{counts['not_checked']} not checked"] * bool(counts["not_checked"])
    return Reply(
        {"checks": [{"name": name, **asdict(finding)} for name, finding in findings.items()]},
        f"{table(rows)}\n\n{', '.join(summary)}.",
        ok=not counts["problem"],
    )
