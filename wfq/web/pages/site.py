"""Every router of the pages."""

from wfq.web.pages import assets, canvas, login, overview, scheduled, workflows

ROUTERS = (
    assets.router,
    canvas.router,
    login.public,
    login.router,
    overview.router,
    workflows.router,
    scheduled.router,
)
