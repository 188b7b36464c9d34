"""Deploying: the fleet's half of `wfq deploy`, `rollback`, `undeploy`, `pull` and the history."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Query

from wfq.client import history
from wfq.client.confinement import OutOfReach
from wfq.client.depot import Recalled, Standing, Survey
from wfq.client.redis_depot import RedisDepot
from wfq.client.unpacking import require_workflow_names, unpack
from wfq.definition.shipping import MAX_MEGABYTES
from wfq.ledger import uploads, versions
from wfq.ledger.switching import Overtaken
from wfq.model.bundle import with_pinned
from wfq.model.times import parse_instant
from wfq.model.tokens import Token
from wfq.web import deploy_shapes as shapes
from wfq.web.access import Deployer, Needs, require_workflow
from wfq.web.bodies import MEGABYTE
from wfq.web.fleet import Fleet
from wfq.web.problems import Problem
from wfq.web.routing import router_for
from wfq.web.shapes import Instant, Limit, checked_cursor

router = router_for("deployments")

Historian = Annotated[Token, Depends(Needs("read", "deploy"))]

_LARGEST_UPLOAD = (MAX_MEGABYTES * 4 // 3 + 1) * MEGABYTE  # any one file, in base64


@router.post("/deployments/files/missing")
def find_missing_files(fleet: Fleet, token: Deployer, body: shapes.Hashes) -> shapes.Hashes:
    """Say which of these files the fleet lacks, or has only a damaged copy of."""
    found = uploads.find(fleet.store, body.hashes)
    return shapes.Hashes(hashes=[name for name in body.hashes if name not in found])


@router.post("/deployments/files", max_body_size=_LARGEST_UPLOAD)
def upload_files(fleet: Fleet, token: Deployer, body: shapes.Files) -> shapes.Hashes:
    """Keep files and manifests for an hour, each under its SHA-256."""
    try:
        contents = [base64.b64decode(file, validate=True) for file in body.files]
    except ValueError:
        raise Problem(422, "invalid", "body.files holds something that is not base64.") from None
    return shapes.Hashes(hashes=uploads.keep(fleet.store, token.name, contents))


@router.post("/deployments/preflight")
def survey_deploy(fleet: Fleet, token: Deployer, body: shapes.Offered) -> Survey:
    """Check uploaded bundles against the fleet, and say what deploying them would change."""
    bundles = unpack(fleet.store, body.bundles, for_a_survey=True)
    require_workflow_names([bundle.plan.name for bundle in bundles])
    with _refusals():
        return RedisDepot(fleet.store, token).survey(body.offer, bundles)


@router.post("/deployments")
def deploy(fleet: Fleet, token: Deployer, body: shapes.Released) -> shapes.Numbered:
    """Switch to uploaded bundles, all or none. A repeat of `id` gives the first one's number."""
    release, bundles = body.release, unpack(fleet.store, body.bundles)
    require_workflow_names([*release.pruned, *(bundle.plan.name for bundle in bundles)])
    for move in release.moves:
        require_workflow_names([move.old, move.new])
    with _refusals():
        number = RedisDepot(fleet.store, token).release(release, bundles)
    uploads.discard(fleet.store, {n for b in with_pinned(bundles) for n in (b.hash, *b.contents)})
    return shapes.Numbered(number=number)


@router.post("/deployments/reversals")
def reverse_deploy(fleet: Fleet, token: Deployer, body: shapes.Recalling) -> Recalled:
    """Roll back or undeploy, as of the change `since`. A repeat of `id` changes nothing more."""
    with _refusals():
        return RedisDepot(fleet.store, token).recall(body.recall)


@router.get("/deployments/last")
def get_last_change(fleet: Fleet, token: Historian) -> shapes.Numbered:
    """The number of the fleet's last change, or 0."""
    return shapes.Numbered(number=versions.last_change(fleet.store))


@router.get("/deployments/edits")
def list_edited_workflows(fleet: Fleet, token: Deployer) -> shapes.Edited:
    """The workflows whose schedules were edited on the fleet, for `wfq pull`."""
    return shapes.Edited(workflows=RedisDepot(fleet.store, token).edited())


@router.get("/deployments/definition")
def get_deployed_definition(
    fleet: Fleet, token: Deployer, workflow: Annotated[str, Query(min_length=1, max_length=600)]
) -> Standing:
    """A workflow's deployed text and the edits to its schedules, for `wfq pull`."""
    require_workflow(token, workflow)
    return RedisDepot(fleet.store, token).standing(workflow)


@router.get("/deployments")
def list_deployments(
    fleet: Fleet,
    token: Historian,
    workflow: Annotated[str | None, Query(min_length=1, max_length=600)] = None,
    since: Instant | None = None,
    limit: Limit = 50,
    cursor: str | None = None,
) -> shapes.Deployments:
    """What was deployed, when and by whom, newest first."""
    if workflow:
        require_workflow(token, workflow)
    number, _, name = (checked_cursor(cursor, r"[0-9]{1,15}:.+") or "").partition(":")
    after = (int(number), name) if cursor else None
    start = parse_instant(since) if since else 0
    rows = history.listing(fleet.store, workflow, start, limit + 1, token.covers, after)
    page = [shapes.Deployment(**row) for row in rows[:limit]]
    more = f"{page[-1].number}:{page[-1].name}" if len(rows) > limit else None
    return shapes.Deployments(deployments=page, next=more)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except OutOfReach as error:
        raise Problem(403, "forbidden", str(error)) from None
    except Overtaken as error:
        raise Problem(409, "overtaken", str(error)) from None
