"""From a template to a reply. Every value is escaped, and the policy forbids inline code."""

from functools import partial
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from wfq.ledger.store import Store
from wfq.model.times import local_now
from wfq.web.pages import assets, filters, visitors
from wfq.web.problems import Problem

_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types own-pages",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}

templates = Environment(
    loader=PackageLoader("wfq.web.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= filters.FILTERS
templates.globals |= filters.GLOBALS


def link(request: Request, path: str, /, **query: object) -> str:
    """`path` may hold users' text. Parameters that are None or empty are left out."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return quote(request.scope.get("root_path", "") + path) + (f"?{given}" if given else "")


def page(request: Request, template: str, /, status_code: int = 200, **values: object) -> Response:
    """Templates also get `token`, `link(path, **query)` and `asset(name)`."""
    html = templates.get_template(template).render(
        token=getattr(request.state, "token", None),
        link=partial(link, request),
        asset=lambda name: link(request, f"/static/{assets.digest()}/{name}"),
        csrf_token=visitors.csrf_token(request),
        served_at=local_now(),
        **values,
    )
    # Users' JSON can spell half of a surrogate pair, which UTF-8 cannot.
    return HTMLResponse(html.encode(errors="replace"), status_code, _HEADERS)


def done(said: str, go: str | None = None) -> Response:
    """A form has been acted on. The browser says so, and goes to a `link` or renews the page."""
    return JSONResponse({"said": said, "go": go})


def problem_page(request: Request, problem: Problem) -> Response:
    store: Store = request.app.state.served.store
    response = page(request, "problem.html", problem.status, problem=problem.told(store))
    response.headers.update(problem.headers)
    return response
