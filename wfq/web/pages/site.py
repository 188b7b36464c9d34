"""Every router of the pages."""

from wfq.web.pages import (
    activity,
    assets,
    canvas,
    login,
    overview,
    retry_form,
    run_page,
    scheduled,
    workflows,
)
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
    activity.router,
    run_page.router,
    retry_form.router,
    scheduled.router,
)
