"""Visiting the pages: over plain HTTP, which is quick, or in a browser."""

import contextlib
import html
import re

MARKUP = """<img src=x onerror="alert(1)"></textarea></script>'&amp;{{7*7}}"""
WIDE = {"width": 1360, "height": 860}
NARROW = {"width": 390, "height": 800}


class Site:
    def __init__(self, api):
        self.url = api.url
        self.api = api

    def visitor(self, *scopes, **about):
        """An HTTP client that has logged in, and posts as the pages' forms do."""
        return self.log_in(self.api.token(*scopes, **about))

    def log_in(self, secret):
        client = self.api.bearer(None)
        reply = client.post("/login", json={"token": secret}, headers={"X-CSRF-Token": "none"})
        assert reply.status_code == 200, reply.text
        found = re.search('name="csrf-token" content="(.*?)"', client.get("/login").text)
        client.headers["X-CSRF-Token"] = found[1]
        return client

    @contextlib.contextmanager
    def tab(self, chromium, *scopes, **options):
        """`options` are Playwright's, such as `viewport` and `color_scheme`."""
        cookies = self.visitor(*scopes).cookies
        with browsing(chromium, self.url, **options) as tab:
            tab.context.add_cookies(
                [{"name": name, "value": value, "url": self.url} for name, value in cookies.items()]
            )
            yield tab


@contextlib.contextmanager
def browsing(chromium, url, **options):
    """A tab that is not logged in. It must meet no fault of a script, and break no policy."""
    context = chromium.new_context(base_url=url, **{"viewport": WIDE, **options})
    tab, faults = context.new_page(), []

    def heard(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    tab.on("console", heard)
    tab.on("pageerror", lambda error: faults.append(error.stack))
    tab.on("response", lambda reply: reply.status == 500 and faults.append(f"500: {reply.url}"))
    tab.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
    try:
        yield tab
    finally:
        context.close()
    assert not faults, faults


def holds_markup_as_text(page):
    return "&lt;img src=x" in page and "<img src=x" not in page


def words_of(reply):
    """What a page says, with no tags and single spaces."""
    return " ".join(html.unescape(re.sub("<.*?>", " ", reply.text, flags=re.S)).split())
