"""The application: every router, over one fleet."""

from importlib.metadata import version

from fastapi import FastAPI

from wfq.client.starting import Starter
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.settings import Settings
from wfq.web.access_log import AccessLog
from wfq.web.document import Described
from wfq.web.fleet import Served
from wfq.web.pages.site import add_pages
from wfq.web.problems import explain_errors
from wfq.web.request_ids import RequestIds
from wfq.web.routes import (
    approvals,
    deployments,
    endings,
    events,
    holds,
    inventory,
    monitoring,
    progress,
    queues,
    runs,
    schedules,
    starts,
    timezone,
    webhooks,
)
from wfq.web.watch import Watch

_ROUTES = (
    *(starts, runs, endings, progress, approvals, events, queues, webhooks),
    *(deployments, schedules, timezone, holds, inventory, monitoring),
)


def make_app(store: Store, settings: Settings, owner_key: str | None = None) -> FastAPI:
    app = Described(
        title="wfq",
        version=version("wfq"),
        docs_url=None,  # These two would load scripts from the internet.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    bundles = Bundles(store)
    starter = Starter(store, bundles)
    app.state.served = Served(store, bundles, starter, settings, Watch(store), owner_key)
    explain_errors(app)
    app.add_middleware(RequestIds)
    app.add_middleware(AccessLog)
    for routes in _ROUTES:
        app.include_router(routes.router)
    add_pages(app)
    return app
