"""The workflows that the Canvas shows: each as its file in the home, or else as it is deployed."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from wfq.definition.connections.neighbours import followers_of
from wfq.definition.home import Home
from wfq.definition.issues import Issue
from wfq.definition.phrases import suggest
from wfq.definition.source import Unreadable
from wfq.definition.validate import Verdict, validate
from wfq.ledger import deployments
from wfq.model.bundle import content_hash
from wfq.model.config import Config
from wfq.model.errors import WfqError
from wfq.model.plan import Plan
from wfq.model.tokens import Token
from wfq.web.access import require_workflow
from wfq.web.fleet import Served
from wfq.web.pages.drawing.charts import Chart, chart_of_draft, chart_of_plan
from wfq.web.problems import Problem


@dataclass(frozen=True)
class Subject:
    name: str
    chart: Chart
    file: str  # from the home
    text: str
    hash: str  # of the text's bytes: an edit's base
    verdict: Verdict | None  # of the file in the home, if there is one
    deployed: Plan | None

    @property
    def issues(self) -> list[Issue]:
        return self.verdict.issues if self.verdict else []


def home_for(fleet: Served, token: Token) -> Home:
    """Other namespaces' workflows are not in it, so no list or suggestion can name one."""
    whole = Home(fleet.settings.home)
    others = (name for name in whole.names() if not token.covers(name)) if token.namespace else ()
    return Home(whole.root, dict.fromkeys(map(whole.path_of, others)))


class Shelf:
    """What one token may see, for one request."""

    def __init__(self, fleet: Served, token: Token) -> None:
        self._fleet, self._token = fleet, token
        self.home = Home(fleet.settings.home)

    @cached_property
    def names(self) -> list[str]:
        return sorted(filter(self._token.covers, {*self.home.names(), *self._bundles}))

    def find(self, name: str) -> Subject:
        require_workflow(self._token, name)
        if subject := self.get(name):
            return subject
        cause = f"No workflow {name[:200]} is deployed or has a file here."
        raise Problem(404, "not-found", f"{cause} {suggest(name, self.names)}".strip())

    def get(self, name: str) -> Subject | None:
        if not self._token.covers(name):
            return None
        bundle = self._bundles.get(name)
        plan = self._fleet.bundles.manifest(bundle).plan if bundle else None
        if self.home.has(name):
            return self._written(name, plan)
        if plan is None:
            return None
        content = self._fleet.bundles.contents([plan.definition_hash])[plan.definition_hash]
        text = content.decode("utf-8-sig", "replace")
        file, digest = plan.definition_path, plan.definition_hash
        return Subject(name, chart_of_plan(plan), file, text, digest, None, plan)

    def linked_to(self, subject: Subject) -> list[str]:
        """Those that it follows or calls, then those that follow or call it."""
        name = subject.name
        others = [link.other for link in subject.chart.links]
        others += followers_of(self.home, name)
        others += deployments.listeners(self._fleet.store, "after", name)
        return [each for each in dict.fromkeys(others) if each != name and self._token.covers(each)]

    @cached_property
    def _bundles(self) -> dict[str, str]:
        return deployments.deployed(self._fleet.store)

    @cached_property
    def _config(self) -> Config:
        with suppress(WfqError):
            return self.home.config()
        return Config()

    def _written(self, name: str, plan: Plan | None) -> Subject:
        path, content, text = self.home.path_of(name), b"", ""
        with suppress(Unreadable):
            content, text = self.home.read(path)
        verdict = validate(self.home, path, self._config)
        if verdict.issues and self._token.namespace:  # Their mends may name any workflow.
            own = validate(home_for(self._fleet, self._token), path, self._config)
            verdict = own if own.issues else verdict
        if draft := verdict.draft:
            content, text = draft.source, draft.source.decode("utf-8-sig", "replace")
        chart = chart_of_draft(name, draft, verdict.issues) if draft else Chart(name)
        file = self.home.place_of(path) or path.name
        return Subject(name, chart, file, text, content_hash(content), verdict, plan)
