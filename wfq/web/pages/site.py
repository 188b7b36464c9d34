"""Every router of the pages."""

from wfq.web.pages import assets, login, overview, scheduled

ROUTERS = (
    assets.router,
    login.public,
    login.router,
    overview.router,
    scheduled.router,
)
