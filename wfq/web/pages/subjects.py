"""The workflows that the Canvas shows: each as its file in the home, or else as it is deployed."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from wfq.client.confined_edits import home_for
from wfq.definition.home import Home
from wfq.definition.issues import Issue
from wfq.definition.phrases import suggest
from wfq.definition.source import MAX_BYTES
from wfq.definition.validate import Verdict, validate
from wfq.inventory.records import Record
from wfq.inventory.stamps import stamps_under
from wfq.ledger import deployments
from wfq.ledger.bundles import DamagedBundle
from wfq.model.bundle import content_hash
from wfq.model.config import Config
from wfq.model.errors import WfqError
from wfq.model.plan import Plan
from wfq.model.tokens import Token
from wfq.web.access import inventory_for, require_workflow
from wfq.web.fleet import Served
from wfq.web.pages.drawing.charts import Chart, chart_of_draft
from wfq.web.pages.drawing.deployed import chart_of_bundle
from wfq.web.problems import Problem

_LARGE = 20_000  # bytes


@dataclass(frozen=True)
class Subject:
    name: str
    chart: Chart
    file: str  # from the home
    content: bytes  # read once, so the hash in each form is that of the text that it shows
    verdict: Verdict | None  # of the file in the home, if there is one
    deployed: Plan | None
    config_error: str = ""  # It was then judged as if the home had no wfq.toml.

    @cached_property
    def hash(self) -> str:
        return content_hash(self.content)

    @property
    def issues(self) -> list[Issue]:
        return self.verdict.issues if self.verdict else []


class Shelf:
    """What one token may see, for one request."""

    def __init__(self, fleet: Served, token: Token) -> None:
        self._fleet, self._token = fleet, token
        self.home = Home(fleet.settings.home)

    @cached_property
    def records(self) -> dict[str, Record]:
        found = inventory_for(self._fleet, self._token).records
        return {each.id: each for each in found if each.runtime == "workflow"}

    def find(self, name: str) -> Subject:
        require_workflow(self._token, name)
        if self.home.has(name):
            subject = self._written(name)
        elif bundle := self._bundles.get(name):
            subject = self._deployed(name, bundle)
        else:
            cause = f"No workflow {name[:200]} is deployed or has a file here."
            raise Problem(404, "not-found", f"{cause} {suggest(name, self.records)}".strip())
        return subject if self._token.has("deploy") else _for_a_reader(subject)

    def linked_to(self, name: str) -> list[str]:
        """Those that it follows or calls, then those that follow or call it."""
        links = self.records[name].links if name in self.records else ()
        others = dict.fromkeys(
            each.id for each in links if each.relation not in ("feeds", "fed-by")
        )
        return [each for each in others if each != name and each in self.records]

    @cached_property
    def _bundles(self) -> dict[str, str]:
        return deployments.deployed(self._fleet.store)

    @cached_property
    def _config(self) -> tuple[Config, str]:
        try:
            return self.home.config(), ""
        except WfqError as error:
            return Config(), self.home.shortened(str(error))

    @cached_property
    def _state_of_the_home(self) -> int:
        return hash(frozenset(stamps_under(self.home.root)))

    def _deployed(self, name: str, bundle: str) -> Subject:
        bundles = self._fleet.bundles
        plan = bundles.manifest(bundle).plan
        content = bundles.contents([plan.definition_hash])[plan.definition_hash]
        upstreams = filter(None, (self._bundles.get(each.workflow) for each in plan.links))
        chart = chart_of_bundle(bundles, bundle, tuple(upstreams))
        return Subject(name, chart, plan.definition_path, content, None, plan)

    def _written(self, name: str) -> Subject:
        path, content, plan = self.home.path_of(name), b"", None
        with suppress(OSError), path.open("rb") as opened:
            content = opened.read(MAX_BYTES + 1)  # It may not even be UTF-8.
        with suppress(DamagedBundle):  # Deploying it from this page is the mend.
            if bundle := self._bundles.get(name):
                plan = self._fleet.bundles.manifest(bundle).plan
        verdict, chart = self._judged(name, content)
        content = verdict.draft.source if verdict.draft else content
        file = self.home.place_of(path) or path.name
        return Subject(name, chart, file, content, verdict, plan, self._config[1])

    def _judged(self, name: str, content: bytes) -> tuple[Verdict, Chart]:
        """A large file is judged again only when something in the home has changed."""
        if len(content) < _LARGE:
            return self._judge(name)
        kept = _kept_for(
            self.home.root, name, self._token.namespace, content, self._state_of_the_home
        )
        if not kept:
            kept.append(self._judge(name))
        return kept[0]

    def _judge(self, name: str) -> tuple[Verdict, Chart]:
        path, config = self.home.path_of(name), self._config[0]
        verdict = validate(self.home, path, config)
        if verdict.issues and self._token.namespace:  # Their mends may name any workflow.
            own = validate(home_for(self._token, self.home.root), path, config)
            verdict = own if own.issues else verdict
        issues = [replace(i, message=self.home.shortened(i.message)) for i in verdict.issues]
        verdict, draft = replace(verdict, issues=issues), verdict.draft
        return verdict, chart_of_draft(name, draft, issues) if draft else Chart(name)


@lru_cache(maxsize=4)
def _kept_for(*key: object) -> list[tuple[Verdict, Chart]]:
    """Empty at first, for the caller to fill."""
    return []


def _for_a_reader(subject: Subject) -> Subject:
    """A command's arguments and variables may be secrets, and an issue with one may quote it."""

    def unquoted(issues: list[Issue]) -> list[Issue]:
        return [
            replace(each, message=f"{each.path} is at fault. `wfq validate` says why.")
            if {"argv", "env"} & set(each.path.split(".")[2:])
            else each
            for each in issues
        ]

    faults = {key: unquoted(issues) for key, issues in subject.chart.faults.items()}
    chart = replace(subject.chart.without_arguments(), faults=faults)
    verdict = subject.verdict and replace(subject.verdict, issues=unquoted(subject.issues))
    return replace(subject, chart=chart, verdict=verdict)
