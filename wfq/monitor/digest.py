"""Alerts gathered for one message, in bounded room."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from wfq.model.severities import SEVERITIES

OTHERS = "*"  # for a workflow's name, in the group that takes what has no room for its own
APPROVAL = "approval_needed"  # the one kind that is no trouble

_MOST_GROUPS = 50  # of each severity, so that a flood of one leaves room for the others
_LONGEST_MESSAGE = 600


@dataclass
class Group:
    """Alerts of one kind about one workflow. The last four fields are the latest one's."""

    severity: str
    kind: str
    workflow: str
    count: int = 0
    at: int = 0
    message: str = ""
    run_id: str = ""
    root_run_id: str = ""  # if that run is a child

    @property
    def topic(self) -> str:
        return f"{self.kind} {self.workflow}"


@dataclass
class Digest:
    groups: dict[str, dict[str, Group]] = field(default_factory=dict)  # by severity
    first_at: int = 0
    trimmed: int = 0

    def add(self, at: int, alert: Mapping[str, str]) -> None:
        severity, kind, workflow = alert["severity"], alert["kind"], alert["workflow"]
        message = alert["message"][:_LONGEST_MESSAGE]
        groups = self.groups.setdefault(severity, {})
        # Alerts about the fleet differ only in their words, such as which worker is silent.
        key = f"{kind} {workflow or message}"
        if key not in groups and len(groups) >= _MOST_GROUPS:
            workflow = workflow and OTHERS
            key = f"{kind} {workflow}"
        group = groups.get(key) or groups.setdefault(key, Group(severity, kind, workflow))
        group.count += 1
        group.at, group.message, group.run_id = at, message, alert["run_id"]
        group.root_run_id = alert.get("root_run_id", "")
        self.first_at = self.first_at or at

    def ranked(self) -> list[Group]:
        """The gravest first; then the fleet's own, latest first; then trouble; then the largest."""

        def weight(group: Group) -> tuple[int, bool, bool, int]:
            size = group.count if group.workflow else group.at
            gravity = SEVERITIES.index(group.severity)
            return gravity, not group.workflow, group.kind != APPROVAL, size

        every = [group for groups in self.groups.values() for group in groups.values()]
        return sorted(every, key=weight)[::-1]

    def kinds(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for group in self.ranked():
            counts[group.kind] += group.count
        return counts

    @property
    def count(self) -> int:
        return self.kinds().total() + self.trimmed

    def dump(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def load(text: str) -> "Digest":
        stored = json.loads(text or "{}")
        for groups in stored.get("groups", {}).values():
            groups.update({key: Group(**group) for key, group in groups.items()})
        return Digest(**stored)
