"""Starts `wfq` as a fork of an interpreter that has done the imports, which are most of its cost.

The first time that a command is used, only libraries are loaded for it, so that a mistake in its
own imports or in its exit still shows. One whose environment would alter what is loaded gets a new
interpreter, and so do the services that `wfq up` starts.
"""

import atexit
import contextlib
import functools
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import wfq.cli
from wfq.local.parts import Part

WFQ = [sys.executable, "-P", "-m", "wfq"]

_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "CELERY_")
_LIBRARIES = ("jsonschema", "psutil", "pydantic.fields", "pydantic.main", "redis", "regex", "yaml")
_EVERYTHING = (
    *_LIBRARIES,
    *(module.name for module in pkgutil.iter_modules(wfq.cli.__path__, "wfq.cli.")),
    *("wfq.engine.service", "wfq.monitor.alerter", "wfq.scheduler.clock", "wfq.tasks.worker"),
    *("croniter", "wfq.client.redis_channel", "wfq.definition.config_file", "wfq.model.cron"),
)
_first_env = dict(os.environ)
_used = set()
_lock = threading.Lock()


class Fork:
    """What tests use of a `subprocess.Popen`. It has a session of its own."""

    def __init__(self, argv, env, cwd, stdin, stdout, stderr):
        self.args, self.returncode, self.stdout = argv, None, None
        words = argv[len(WFQ) :]
        with contextlib.ExitStack() as handed:
            if stdout == subprocess.PIPE:
                self.stdout, stdout = _pipe(handed)
            null = handed.enter_context(Path(os.devnull).open("r+b"))
            streams = [null if s == subprocess.DEVNULL else s for s in (stdin, stdout, stderr)]
            call = handed.enter_context(_holding(json.dumps([words, env, cwd], default=os.fspath)))
            news, tell = _pipe(handed)
            self._news = news.detach()  # A buffer would hide the exit code from `select`.
            with _lock:
                server = _server(_EVERYTHING if words[0] in _used else _LIBRARIES)
                _used.add(words[0])
                socket.send_fds(server, [b"."], [f.fileno() for f in (*streams, call, tell)])
        self.pid = int(self._news.readline())

    def poll(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            ended = select.poll()
            ended.register(self._news, select.POLLIN)
            if not ended.poll(timeout and timeout * 1000):
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._news:
                self.returncode = int(self._news.readline())
        return self.returncode

    def communicate(self, timeout=None):
        said = self.stdout and self.stdout.read()
        self.wait(timeout)
        return said, None

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


class ForkedPart(Part):
    def start(self):
        if not _can_fork(self.env) or self.stdout not in (subprocess.DEVNULL, subprocess.PIPE):
            return super().start()
        streams = (subprocess.DEVNULL, self.stdout, self.stderr)
        self.process = Fork(self.argv, self.env, self.cwd, *streams)
        self.watcher.watch(self.process.pid)
        return self


def run_wfq(words, env, cwd, stdin, seconds):
    argv = [*WFQ, *map(os.fspath, words)]
    if not (words and _can_fork(env)):
        how = {"env": env, "cwd": cwd, "input": stdin, "timeout": seconds}
        return subprocess.run(argv, capture_output=True, text=True, **how)
    with _holding(stdin) as given, _holding("") as stdout, _holding("") as stderr:
        process = Fork(argv, env, cwd, given, stdout, stderr)
        try:
            code = process.wait(seconds)
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(argv, code, stdout.read(), stderr.read())


def _can_fork(env):
    return _settings(env) == _settings(_first_env)


def _settings(env):
    return {name: value for name, value in env.items() if name.startswith(_READ_AT_START)}


@contextlib.contextmanager
def _holding(text):
    with tempfile.TemporaryFile("a+") as file:
        file.write(text)
        file.seek(0)
        yield file


def _pipe(handed):
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), handed.enter_context(os.fdopen(writing, "wb"))


@functools.cache
def _server(modules):
    ours, theirs = socket.socketpair()
    with theirs:
        argv = [sys.executable, "-P", Path(__file__).with_name("fork_server.py"), *modules]
        # Python sets up its streams by what they are at its start, and these suit a file or a pipe.
        quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        server = subprocess.Popen(argv, env=_first_env, stdin=theirs, **quiet)
    atexit.register(server.communicate)
    atexit.register(ours.close)
    return ours
