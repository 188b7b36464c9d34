"""A fleet of real processes on a real Redis, for one test."""

import contextlib
import json
import os
import secrets
import signal
import subprocess
import textwrap
from functools import cached_property

import psutil

from tests.forking import WFQ, ForkedPart, run_wfq
from tests.waiting import is_alive, wait_until
from wfq import Client
from wfq.definition.bundling import build_bundle
from wfq.definition.home import Home
from wfq.definition.validate import validate
from wfq.ledger import deployments, lines, members, notices
from wfq.ledger.store import Store
from wfq.local.parts import Part


def step_is(run, step, status):
    return lambda: run.inspect()["steps"][step]["status"] == status


def shell(script="echo '{}'", **fields):
    return {"kind": "command", "side_effects": ["none"], "argv": ["sh", "-c", script], **fields}


class Fleet:
    def __init__(self, url, folder, watcher):
        self.url = url
        self.prefix = f"test-{secrets.token_hex(4)}:"
        self.folder = folder
        self.home = Home(folder / "workflows")
        self.home.root.mkdir()
        self.journal = folder / "journal"
        self.gate = folder / "gate"
        self.env = os.environ | {"WFQ_PREFIX": self.prefix, "WFQ_CACHE_DIR": str(folder / "cache")}
        if url:
            self.env["WFQ_REDIS_URL"] = url
        self.forks = True  # A fork's memory and command line are not those of a user's process.
        self._watcher = watcher
        self._parts = []

    @cached_property
    def store(self):
        return Store(self.url, self.prefix)

    @cached_property
    def client(self):
        return Client(self.url, prefix=self.prefix)

    def write(self, name, text):
        path = self.home.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def define(self, name, steps=None, **fields):
        top = {"version": 2, "name": name, "runs_on": "local", **fields}
        text = json.dumps(top | {"steps": steps or {"only": shell()}}, indent=1)
        return self.write(f"{name}.workflow.yaml", text)

    def action(self, name, code, **manifest):
        contract = {"name": name, "input": {}, "output": {}, **manifest}
        self.write(f"actions/{name}/action.json", json.dumps(contract))
        self.write(f"actions/{name}/action.py", code)

    def periods(self, **periods):
        self.write(
            "wfq.toml", "[periods]\n" + "".join(f'{k} = "{v}"\n' for k, v in periods.items())
        )
        deployments.deploy(self.store, [], config=self.home.config())

    def configure(self, toml):
        self.write("wfq.toml", toml)
        deployments.deploy(self.store, [], config=self.home.config())

    def deploy(self, name, steps=None, **fields):
        config = self.home.config()
        bundle = build_bundle(
            validate(self.home, self.define(name, steps, **fields), config), config
        )
        deployments.deploy(self.store, [bundle])
        return bundle

    def noted(self, gated=False, **fields):
        """A step that adds a line to the journal and, if gated, then waits for `open_gate`."""
        note = f'echo "$WFQ_WORKER $WFQ_ATTEMPT $WFQ_IDEMPOTENCY_KEY $$" >> "{self.journal}"'
        wait = f'until [ -e "{self.gate}" ]; do sleep 0.05; done' if gated else ":"
        return shell(f"{note}; {wait}; echo '\"done\"'", **fields)

    def notes(self):
        """The journal: a worker, an attempt, an idempotency key and a pid for each start."""
        text = self.journal.read_text() if self.journal.exists() else ""
        return [line.split() for line in text.splitlines()]

    def open_gate(self):
        self.gate.touch()

    def spawn(self, *words, cwd=None, env=None, stdout=subprocess.DEVNULL):
        with (self.folder / "log").open("ab") as log:
            env = self.env | (env or {})
            part = (ForkedPart if self.forks else Part)(
                words[0], [*WFQ, *words], self._watcher, env, cwd or self.folder, stdout, log
            )
            self._parts.append(part.start())
        return part.process

    def start(self, role, *options, **how):
        """A service, once it has joined the fleet."""
        process = self.spawn(role, *options, **how)

        def joined():
            assert process.poll() is None, self.log()
            return any(member.pid == process.pid for member in members.living(self.store, role))

        wait_until(joined)
        return process

    def serve(self, *worker_options):
        """A coordinator and one worker. Gives the worker."""
        self.coordinator = self.spawn("coordinator")
        worker = self.start("worker", *worker_options)
        wait_until(lambda: members.living(self.store, "coordinator"))
        return worker

    def up(self, *options):
        """`wfq up`, once it is ready, and what it printed."""
        process = self.spawn("up", "--json", *options, stdout=subprocess.PIPE)
        reply = json.loads(process.stdout.readline() or "{}")
        assert reply.get("ok"), (reply, self.log())
        self.url = reply["redis_url"]
        return process, reply

    def wfq(self, *words, env=None, stdin=""):
        done = run_wfq(words, self.env | (env or {}), self.folder, stdin, 90)
        assert "cli/main.py" not in done.stderr, "wfq printed a traceback of its own"
        return done

    def json(self, *words, exits=0, **how):
        done = self.wfq(*words, "--json", **how)
        assert done.returncode == exits, done.stdout + done.stderr
        reply = json.loads(done.stdout)
        assert reply["ok"] is (exits == 0)
        return reply

    def log(self):
        return (self.folder / "log").read_text()

    def ledger(self):
        return list(lines.newest_first(self.store))[::-1]

    def alerts(self):
        return list(notices.alerts(self.store))[::-1]

    def skips(self):
        return list(notices.skips(self.store))[::-1]

    def keys(self, pattern="*"):
        found = self.store.call("KEYS", self.prefix + pattern)
        return sorted(key.decode().removeprefix(self.prefix) for key in found)

    def hints(self, queue="general"):
        return self.store.call("LRANGE", self.store.key("queue", queue), 0, -1)

    def close(self):
        """Kill the services, and see that whatever they started goes with them."""
        descendants = []
        for part in self._parts:
            with contextlib.suppress(psutil.NoSuchProcess):
                if part.running:
                    descendants += psutil.Process(part.process.pid).children(recursive=True)
            part.process.send_signal(signal.SIGKILL)
            part.end(10)
        wait_until(lambda: not any(is_alive(process.pid) for process in descendants))
        if self._parts:
            print(self.log())
        for opened in ("store", "client"):
            if opened in vars(self):
                getattr(self, opened).close()
