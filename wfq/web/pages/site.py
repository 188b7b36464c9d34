"""Every router of the pages."""

from wfq.web.pages import assets, login, overview

ROUTERS = (
    assets.router,
    login.public,
    login.router,
    overview.router,
)
