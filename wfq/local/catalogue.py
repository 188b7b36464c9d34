"""A Runner's workflows: its home's and its texts, each read once."""

from dataclasses import replace

from wfq.definition.draft import Draft
from wfq.definition.home import Home
from wfq.definition.issues import Issue
from wfq.definition.phrases import as_typed
from wfq.definition.validate import Verdict, validate
from wfq.local.drafts import runnable_draft
from wfq.local.pinning import pinned
from wfq.model.bundle import Manifest
from wfq.model.config import Config
from wfq.model.errors import Refused

_HOSTS_MENDS = {
    "unknown-authority": "takes one as authorities={name: wfq.Authority(workflows, effects)}",
    "unknown-limit": "reads limits from the wfq.toml of its home",
    "lane-unconfigured": "takes a model_client in place of every lane",
}


class Catalogue:
    def __init__(
        self, home: Home, config: Config, *, has_a_folder: bool, served: tuple[str, ...]
    ) -> None:
        self._home, self._config, self._has_a_folder = home, config, has_a_folder
        self._served = served
        self._pinned: dict[str, dict[str, Manifest]] = {}

    def manifests(self, name: str) -> dict[str, Manifest]:
        """The workflow's, and those of all that it calls. Raises Refused."""
        if name not in self._pinned:
            if not self._home.has(name):
                known = ", ".join(self._home.names()) or "none"
                raise Refused("invalid", f"There is no workflow {name!r}. This Runner has {known}.")
            verdict = validate(self._home, self._home.path_of(name), self._config)
            try:
                self._pinned[name] = pinned(verdict, self._check)
            except Refused as refusal:
                raise Refused(refusal.reason, self._without_made_up_paths(str(refusal))) from None
        return self._pinned[name]

    def _check(self, verdict: Verdict) -> Draft:
        issues = list(map(_with_the_hosts_mend, verdict.issues))
        warnings = list(map(_with_the_hosts_mend, verdict.warnings))
        verdict = replace(verdict, issues=issues, warnings=warnings)
        return runnable_draft(verdict, cloud=True, served=self._served)

    def _without_made_up_paths(self, message: str) -> str:
        """A text is in no folder, and a temporary home means nothing to the host."""
        root = as_typed(self._home.root)
        if not self._has_a_folder:
            return message.replace(f"{root}/", "").replace(root, "this Runner")
        for path in self._home.overlay:
            message = message.replace(as_typed(path), str(path.relative_to(self._home.root)))
        return message


def _with_the_hosts_mend(issue: Issue) -> Issue:
    if issue.code not in _HOSTS_MENDS:
        return issue
    more = f" A Runner also {_HOSTS_MENDS[issue.code]}."
    return replace(issue, message=issue.message + more, mend=issue.mend + more)
