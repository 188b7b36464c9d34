"""A webhook on loopback, and alerters whose passes the test makes."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.waiting import wait_until
from wfq.ledger import deployments
from wfq.model.config import Alerts, Config, Periods
from wfq.monitor import sending
from wfq.monitor.alerter import Alerter

TOKEN = "t0ken-in-the-url"


class Hook(ThreadingHTTPServer):
    """Answers with `status` once `open` is set. `got` has what it accepted, `tries` all it saw."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status, self.got, self.tries = 200, [], 0
        self.open = threading.Event()
        self.open.set()
        self.url = f"json://127.0.0.1:{self.server_port}/{TOKEN}"
        self.http_url = self.url.replace("json", "http", 1)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def titles(self):
        return [message["title"] for message in self.got]

    def close(self):
        self.open.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A sender that was ended has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        hook, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hook.tries += 1
        hook.open.wait()
        if (status := hook.status) == 200:
            hook.got.append(json.loads(body or "{}"))
        self.send_response(status)
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


def configure(fleet, lease=5000, **alerts):
    """Periods are in milliseconds, and may be shorter than wfq.toml allows."""
    alerts = {"normal": ("env:CHAT",), "group_for": 1, "longest_retry": 1} | alerts
    periods = Periods(attempt_lease=500, service_lease=lease, silent_after=100)
    deployments.deploy(fleet.store, [], config=Config(periods, alerts=Alerts(**alerts)))


def alerter(fleet, cache="cache", **urls):
    """One that has checked in. It gives up on Redis at once, as a stopping service does."""
    stop = threading.Event()
    stop.set()
    made = Alerter(fleet.store, fleet.folder / cache, stop, urls, sending.send_from_this_process)
    return work(made)


def work(*alerters):
    for each in alerters:
        each.work()
    for each in alerters:
        each.finish(45)
    return alerters[0]


def work_until(condition, *alerters):
    return wait_until(lambda: work(*alerters) and condition())


def sound(fleet, message="It broke", severity="normal", workflow="w", kind="run_failed"):
    about = ("workflow", workflow or "", "run_id", "r-1" if workflow else "")
    said = ("kind", kind, "severity", severity, "message", message, *about)
    fleet.store.call("XADD", fleet.store.key("alerts"), "*", *said)
