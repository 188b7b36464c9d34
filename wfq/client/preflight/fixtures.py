"""Each workflow's fixtures, tried as `wfq test` tries them, except that no step may write."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from wfq.client.preflight.findings import Finding
from wfq.definition.home import fixtures_path
from wfq.definition.phrases import quoted
from wfq.definition.validate import Verdict
from wfq.local.fixtures import read_fixtures
from wfq.local.jobs import Execute
from wfq.local.subjects import subject_of
from wfq.local.trials import try_fixture
from wfq.model.config import Config
from wfq.steps.executors import Executors


def check_fixtures(
    verdicts: Iterable[Verdict], config: Config, testing: Callable[[str], None]
) -> list[Finding]:
    """Of valid workflows. `testing` hears each name first, since fixtures can take long."""
    findings: list[Finding] = []
    with closing(Executors()) as executors:
        for verdict in verdicts:
            if fixtures_path(verdict.path).exists():
                testing(verdict.name)
                findings += _try_all(verdict, config, executors.run)
    return findings


def _try_all(verdict: Verdict, config: Config, execute: Execute) -> Iterator[Finding]:
    name, subject = verdict.name, subject_of(verdict, config)
    file = read_fixtures(fixtures_path(verdict.path), subject)
    for issue in file.issues:
        yield Finding("fixtures", "blocker", str(issue), (name,))
    for fixture in () if file.issues else file.fixtures:
        trial = try_fixture(subject, fixture, execute, read_only=True)
        what = f"The fixture {quoted(fixture.name)} of {name}"
        if trial.failures:
            lines = [f"{what} fails. `wfq test {name}` says more.", *trial.failures]
            yield Finding("fixtures", "blocker", "\n".join(lines), (name,))
        elif trial.held:
            cause = f"{what} was not tried: step {trial.held} writes, and a preflight must not."
            yield Finding("fixtures", "warning", f"{cause} Give it a stub.", (name,))
