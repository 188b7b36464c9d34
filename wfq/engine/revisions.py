"""Which steps would do something else under another version of their workflow."""

import posixpath

from wfq.model import values
from wfq.model.bundle import BundleFile, Manifest
from wfq.model.kinds.action import Action
from wfq.model.kinds.agent import Agent
from wfq.model.kinds.command import Command
from wfq.model.plan import Step


class Revised(set[str]):
    """Step ids. Those that are `suspect` may do something else too: no approval stands for them."""

    suspect: frozenset[str] = frozenset()


def revised_steps(old: Manifest, new: Manifest) -> Revised:
    """Those with another program, action or code. Timeouts, retries and needs do not count.

    Any step may read a file that none names. A change to one counts for the steps that are safe to
    repeat, and is too weak a reason to repeat the others.
    """
    before, after = _Files(old), _Files(new)
    shared_changed = before.shared != after.shared
    revised = Revised(
        name
        for name, step in new.plan.steps.items()
        if name in old.plan.steps
        and (
            step.work != old.plan.steps[name].work
            or before.own[name] != after.own[name]
            or (shared_changed and step.safe and not new.plan.is_binding(step))
        )
    )
    revised.suspect = frozenset(new.plan.steps if shared_changed else ())
    return revised


def is_rewired(old: Step | None, new: Step) -> bool:
    """Timeouts and retries do not count."""
    return old is None or not (old is new or values.equal(_terms(old), _terms(new)))


def _terms(step: Step) -> list[values.Json]:
    lists = (step.needs, step.worker_needs, step.gated_effects, step.approvers)
    return [*wiring_of(step), *map(sorted, lists)]


def wiring_of(step: Step) -> list[values.Json]:
    """What settles whether it runs, how often, and with what."""
    when, items = step.when and step.when.written, step.for_each and [step.for_each.items]
    exit = step.exit and [step.exit.when.written, step.exit.rework]
    return [step.mapping, when, items, exit, step.join, step.on_error == "tolerate"]


class _Files:
    """A bundle's files, by their paths from the definition, so that a rename changes nothing."""

    def __init__(self, manifest: Manifest) -> None:
        self._all = manifest.files
        self._folder = posixpath.dirname(manifest.plan.definition_path)
        self._unnamed = set(self._all) - {manifest.plan.definition_path}
        self._packages: dict[str, dict[str, BundleFile]] = {}
        self.own = {name: self._named_by(step) for name, step in manifest.plan.steps.items()}
        self.shared = {
            posixpath.relpath(f"/{path}", f"/{self._folder}"): self._all[path]
            for path in self._unnamed
        }

    def _named_by(self, step: Step) -> dict[str, BundleFile]:
        if isinstance(step.work, Action):
            return self._package(step.work.folder)
        if isinstance(step.work, Agent):
            packages = (self._package(tool.action.folder) for tool in step.work.action_tools)
            return {path: file for package in packages for path, file in package.items()}
        if not isinstance(step.work, Command):
            return {}
        if (start := step.work.start_in_bundle(self._folder)) is None:
            return {}
        words = step.work.literals
        names = (word.partition("=")[2] if word.startswith("-") else word for word in words)
        return self._take({n: posixpath.normpath(posixpath.join(start, n)) for n in names})

    def _package(self, folder: str) -> dict[str, BundleFile]:
        if folder not in self._packages:
            inside = [path for path in self._all if path.startswith(f"{folder}/")]
            self._packages[folder] = self._take({path: path for path in inside})
        return self._packages[folder]

    def _take(self, paths: dict[str, str]) -> dict[str, BundleFile]:
        self._unnamed.difference_update(paths.values())
        return {name: self._all[path] for name, path in paths.items() if path in self._all}
