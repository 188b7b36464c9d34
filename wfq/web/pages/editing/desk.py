"""The home as one token may see and change it, and what a change does to the fleet."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from wfq.client.confined_edits import home_for, within_reach
from wfq.client.confinement import OutOfReach
from wfq.definition.editing.commit import commit, holds, locked
from wfq.definition.editing.edit import Edit, InvalidEdit, StaleEdit
from wfq.definition.editing.original import Original
from wfq.definition.home import Home
from wfq.definition.issues import Issue
from wfq.definition.phrases import as_typed, quoted
from wfq.ledger import deployments
from wfq.local.address import own_up
from wfq.local.follower import publish
from wfq.model.bundle import content_hash
from wfq.model.errors import FleetUnavailable, WfqError
from wfq.model.tokens import Token
from wfq.web.access import require_workflow
from wfq.web.fleet import Served
from wfq.web.problems import Problem

log = logging.getLogger(__name__)

Operation = Callable[[Home], Edit]

_MOST_ISSUES = 20


@dataclass
class Desk:
    fleet: Served
    token: Token

    @cached_property
    def home(self) -> Home:
        return home_for(self.token, self.fleet.settings.home)

    @cached_property
    def deploys(self) -> bool:
        up = own_up(self.fleet.settings, self.fleet.store.url, self.fleet.store.prefix)
        return bool(up and up.follows_home)

    def obstacle(self, name: str | None = None) -> str:
        """Why this workflow cannot be edited here or, with none, why none can be created."""
        root = self.home.root
        elsewhere = "Edit it where its file is, and run `wfq deploy`."
        if not self.token.has("deploy"):
            return f"The token {self.token.name} lacks the scope deploy, which editing needs."
        if not root.is_dir():
            mend = elsewhere if name else "Start `wfq web` with `--dir` to give it one."
            return f"This web server has no home folder, so it has no files to edit. {mend}"
        if name and not self.home.has(name):
            return f"This web server's home has no file for {name}. {elsewhere}"
        if not os.access(self.home.path_of(name).parent if name else root, os.W_OK):
            mend = elsewhere if name else "Use `wfq new` in your checkout, and `wfq deploy`."
            return f"This web server's home is read-only. {mend}"
        return ""

    def outlook(self) -> str:
        """What saving will do, for a form to say beforehand."""
        if self.deploys:
            return "`wfq up` deploys each change as it is saved."
        return "This changes only the file on the web server. The fleet gets it by `wfq deploy`."

    def require(self, name: str) -> None:
        """An operation would take any other name for a path, which may lead anywhere."""
        require_workflow(self.token, name)
        if not self.home.has(name):
            cause = f"This web server's home has no workflow {quoted(name)}."
            raise Problem(404, "unknown-workflow", f"{cause} It may have been renamed or removed.")

    def edit(self, name: str, operation: Operation, deed: str) -> Edit:
        self.require(name)
        return self._write(name, operation, deed, self.obstacle(name))

    def create(self, name: str, operation: Operation) -> Edit:
        require_workflow(self.token, name)
        return self._write(name, operation, "created it", self.obstacle())

    def effect(self, name: str) -> str:
        """Under `wfq up` this deploys at once, so that a run started next is of what was saved."""
        try:
            if not self.deploys:
                later = f"The fleet does not have this until `wfq deploy {name}`."
                return "The fleet has this same text." if self._is_deployed(name) else later
            refusal = publish(self.fleet.store, Home(self.home.root), name)
        except WfqError as error:  # The file is written, so this must not read as a refusal.
            log.warning("%s was saved and not deployed. %s", name, error)
            return "It could not be deployed now, and the web server's log says why."
        if refusal and self.token.namespace:  # It may quote a child's file in another namespace.
            return f"The running `wfq up` cannot take {name}, and its log says why."
        return self.home.shortened(refusal or "It is deployed.")

    def rows(self, name: str, issues: Sequence[Issue]) -> list[dict[str, object]]:
        """The first few. One that is in another file has no line, and names that file."""
        own = as_typed(self.home.path_of(name))
        return [
            {
                "line": issue.line if issue.file == own else None,
                "column": issue.column,
                "code": issue.code if issue.file == own else self.home.shortened(issue.file),
                "message": self.home.shortened(issue.message),
            }
            for issue in issues[:_MOST_ISSUES]
        ]

    def _is_deployed(self, name: str) -> bool:
        bundle = deployments.deployed_bundle(self.fleet.store, name)
        return bool(bundle and holds(self.home, self.fleet.bundles.manifest(bundle).plan))

    def _write(self, name: str, operation: Operation, deed: str, obstacle: str) -> Edit:
        if obstacle:
            raise Problem(409, "read-only", obstacle)
        try:
            self.home.config()
        except WfqError as error:
            why = "" if self.token.namespace else self.home.shortened(f"\n{error}")
            raise Problem(
                422, "invalid", f"Nothing can be saved until wfq.toml is mended.{why}"
            ) from None
        try:
            with locked(self.home):
                edit = within_reach(
                    self.fleet.store, self.token, name, lambda: operation(self.home)
                )
                commit(edit)
        except OutOfReach as error:
            raise Problem(403, "forbidden", str(error)) from None
        except StaleEdit:
            raise self._stale(name) from None
        except InvalidEdit as error:
            raise self._invalid(name, error) from None
        except FleetUnavailable:
            raise
        except WfqError as error:
            raise Problem(422, "invalid", self.home.shortened(str(error))) from None
        if edit.changed:
            who = self.token.signature()
            log.info("%s edited %s: %s. Its hash is %s.", who, name, deed, edit.hash)
        return edit

    def _stale(self, name: str) -> Problem:
        cause = f"{name} has changed since this page was loaded, so nothing was written."
        now = Original.find(self.home, name).content if self.home.has(name) else b""
        return Problem(
            409, "stale", f"{cause} What you typed is still here.", hash=content_hash(now)
        )

    def _invalid(self, name: str, error: InvalidEdit) -> Problem:
        issues = self.rows(name, error.issues)
        verdict = str(error).rpartition("\n")[2]
        if more := len(error.issues) - len(issues):
            verdict += f" There are {more:,} more issues."
        detail = "\n".join([*(f"{row['code']}: {row['message']}" for row in issues), verdict])
        if "(line " in detail:
            detail += " Lines are counted with your change."
        return Problem(422, "invalid", detail, issues=issues, verdict=verdict)
