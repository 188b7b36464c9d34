"""From a folder of workflows into the home.

A reference may lead to something in the folder or to something that the home already has.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wfq.definition.actions import action_names, find_action
from wfq.definition.home import Home
from wfq.definition.phrases import as_typed, listed
from wfq.definition.source import Unreadable, is_file
from wfq.definition.validate import Verdict, validate, validate_each
from wfq.definition.workspaces.contents import files_of, require_valid
from wfq.definition.workspaces.mirroring import Mirror, plan_mirror
from wfq.model.config import Config
from wfq.model.errors import WfqError
from wfq.model.values import Json


def plan_import(home: Home, folder: Home, force: bool) -> tuple[list[Verdict], Mirror]:
    names = _names(folder)
    config = home.config()
    own = {name for name in action_names(home) if not _has_action(folder, name)}
    others = _definitions(home, set(home.names()) - set(names), folder.root)
    merged = Home(folder.root, others, _contracts(home, own))
    verdicts = validate_each(merged, map(folder.path_of, names), config)
    require_valid(verdicts, "Nothing was imported.")
    _refuse_broken_overrides(home, verdicts)
    mirror = plan_mirror(folder.root, home.root, files_of(verdicts), force)
    _spare_the_others(home, folder, mirror, config)
    return verdicts, mirror


def _names(folder: Home) -> list[str]:
    root = as_typed(folder.root)
    if is_file(folder.root):
        raise WfqError(
            f"{root} is a file, and import takes a folder. Name one that `wfq export` wrote, "
            "or copy a lone definition into the home."
        )
    if not folder.root.is_dir():
        raise WfqError(f"There is no folder {root}. Name one that `wfq export` wrote.")
    if not (names := folder.names()):
        cause = f"{root} holds no workflow: no .workflow.yaml file and no pipelines/P_NAME.yaml."
        raise WfqError("\n".join([cause, *folder.strays()]))
    return names


def _refuse_broken_overrides(home: Home, verdicts: list[Verdict]) -> None:
    """Such an action is not among the home's contracts, so the built-in one passed for it."""
    packages = (each for v in verdicts if v.draft for each in v.draft.actions.values())
    for name in sorted({package.name for package in packages if package.built_in}):
        if (package := find_action(home, name)) and package.errors:
            raise WfqError("\n".join([*map(str, package.errors), "Nothing was imported."]))


def _spare_the_others(home: Home, folder: Home, mirror: Mirror, config: Config) -> None:
    """Refuse an import whose workflows or actions would break one that stays."""
    changed = [file.split("/") for file, change in mirror.changes.items() if change != "unchanged"]
    actions = {parts[1] for parts in changed if parts[0] == "actions" and len(parts) > 2}
    if not actions and "replaced" not in mirror.changes.values():
        return
    names = set(folder.names())
    after = Home(home.root, _definitions(folder, names, home.root), _contracts(folder, actions))
    paths = (home.path_of(name) for name in home.names() if name not in names)
    verdicts = validate_each(after, paths, config)
    broken = [v for v in verdicts if not v.valid and validate(home, v.path, config).valid]
    victims = listed(verdict.name for verdict in broken)
    require_valid(broken, f"Nothing was imported, since it would leave {victims} like this.")


def _has_action(home: Home, name: str) -> bool:
    return (home.root / "actions" / name).exists()


def _definitions(home: Home, names: Iterable[str], root: Path) -> dict[Path, bytes]:
    """The workflows as an overlay on another root."""
    overlay = {}
    for path in map(home.path_of, names):
        with suppress(Unreadable):
            overlay[root / path.relative_to(home.root)] = home.read(path)[0]
    return overlay


def _contracts(home: Home, names: Iterable[str]) -> dict[str, dict[str, Json]]:
    """The actions as a host's, which are checked like any other and bring no files."""
    return {
        name: package.manifest.model_dump(exclude_none=True)
        for name in names
        if (package := find_action(home, name)) and not package.errors and not package.built_in
    }
