"""From a workspace of the home to a folder that is a home in itself."""

from pathlib import Path

from wfq.definition.home import Home, real
from wfq.definition.phrases import absolute, as_typed, choose, quoted
from wfq.definition.validate import Verdict, validate
from wfq.definition.workspaces.contents import files_of, linked_to, require_valid
from wfq.definition.workspaces.mirroring import Mirror, plan_mirror
from wfq.model.errors import WfqError


def workspace_of(name: str) -> str:
    return name.partition("/")[0]


def plan_export(
    home: Home, workspace: str | None, folder: Path, force: bool
) -> tuple[list[Verdict], Mirror]:
    """None is every workspace. The workflows that these link to come along."""
    if real(folder).is_relative_to(real(home.root)):
        raise WfqError(
            f"{as_typed(folder)} is in the home, where copies would be read as more workflows. "
            "Name a folder outside it."
        )
    config = home.config()
    pending = _members(home, workspace)
    found: dict[str, Verdict] = {}
    while pending:
        if (name := pending.pop()) not in found:
            found[name] = validate(home, home.path_of(name), config)
            pending += filter(home.has, linked_to(found[name]))
    verdicts = [found[name] for name in sorted(found)]
    require_valid(verdicts, "Nothing was exported.")
    return verdicts, plan_mirror(home.root, absolute(folder), files_of(verdicts), force)


def _members(home: Home, workspace: str | None) -> list[str]:
    if not (names := home.names()):
        raise WfqError(
            f"There is no workflow in {as_typed(home.root)}. Name the home with --dir or WFQ_DIR."
        )
    if members := [name for name in names if workspace in (None, workspace_of(name))]:
        return members
    mend = choose(str(workspace), dict.fromkeys(map(workspace_of, names)))
    raise WfqError(f"No workflow's name has {quoted(workspace)} as its first segment. {mend}")
