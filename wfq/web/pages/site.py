"""Every router of the pages."""

from wfq.web.pages import assets, canvas, login, overview, scheduled, workflows
from wfq.web.pages.editing import changing, creating

ROUTERS = (
    assets.router,
    canvas.router,
    changing.router,
    creating.router,
    login.public,
    login.router,
    overview.router,
    workflows.router,
    scheduled.router,
)
