"""A record of each request, in a JSON log. It names the route, and quotes nothing sent."""

import logging
import time

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger("wfq.successes")


class AccessLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.monotonic()

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("cache-control", "no-store")
                headers["x-content-type-options"] = "nosniff"
                _record(scope, message["status"], round((time.monotonic() - began) * 1000))
            await send(message)

        await self._app(scope, receive, noting)


def _record(scope: Scope, status: int, duration: int) -> None:
    """Anyone can be refused without end, so those who log a stranger's refusal limit how often."""
    route = getattr(scope.get("route"), "path_format", "/health")
    token = scope.get("state", {}).get("token")
    if token or (status < 400 and route != "/health"):
        by = token.signature() if token else "nobody"
        about = {"status": status, "duration_ms": duration}
        log.info("%s %s by %s: %d", scope["method"], route, by, status, extra=about)
