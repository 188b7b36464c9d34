"""Every router of the pages."""

from wfq.web.pages import (
    activity,
    approval,
    approvals,
    assets,
    canvas,
    login,
    overview,
    retry_form,
    run_page,
    scheduled,
    start,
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
    start.router,
    approvals.router,
    approval.router,
    overview.router,
    workflows.router,
    activity.router,
    run_page.router,
    retry_form.router,
    scheduled.router,
)
