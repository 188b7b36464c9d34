"""A new workflow, from a name and a template."""

from fastapi import Request, Response
from pydantic import BaseModel

from wfq.definition.editing.creating import create
from wfq.definition.editing.templates import DEFAULT, TEMPLATES
from wfq.model.errors import WfqError
from wfq.web.access import Deployer
from wfq.web.fleet import Fleet
from wfq.web.pages.editing.desk import Desk
from wfq.web.pages.rendering import done, link, page
from wfq.web.pages.routing import page_router

router = page_router()


class Wanted(BaseModel):
    name: str
    template: str = DEFAULT
    after: str = ""


@router.get("/new")
def show_new(fleet: Fleet, token: Deployer, request: Request, after: str = "") -> Response:
    desk = Desk(fleet, token)
    names = desk.home.names()
    chosen = "after-chain" if after in names else DEFAULT
    # What follows the semicolon is for the command line.
    abouts = {name: about.partition(";")[0] for name, about in TEMPLATES.items()}
    shown = {"templates": abouts, "chosen": chosen, "names": names, "after": after}
    return page(request, "new.html", 200, desk=desk, **shown)


@router.post("/new")
def create_workflow(fleet: Fleet, token: Deployer, request: Request, body: Wanted) -> Response:
    desk, name = Desk(fleet, token), body.name.strip()
    after = body.after if body.template == "after-chain" else None
    if after == "":
        raise WfqError("Choose the workflow that the new one runs after.")
    if after:
        desk.require(after)
    desk.create(name, lambda home: create(home, name, body.template, after))
    return done(f"Created {name}. {desk.effect(name)}", link(request, "/canvas", workflow=name))
