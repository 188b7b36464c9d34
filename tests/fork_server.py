"""The program behind `tests.forking`. It imports its arguments, and forks a `wfq` for each call.

A call comes on stdin, a socket, as five open files: the new process's three streams, its words,
environment and folder as JSON, and a pipe that is told its pid and then its exit code.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import runpy
import socket
import sys


def next_call():
    """Returns only in a fork."""
    with socket.socket(fileno=os.dup(0)) as calls:
        while files := socket.recv_fds(calls, 1, 5)[1]:
            if not os.fork():
                return files
            for file in files:
                os.close(file)
            with contextlib.suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
    os._exit(0)


def become_wfq(streams, call, news):
    """Forks again, so that there is a parent to wait for the exit code."""
    if pid := os.fork():
        for stream in streams:
            os.close(stream)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with contextlib.suppress(BrokenPipeError):
            os.write(news, b"%d\n" % code)
        os._exit(0)
    os.setsid()
    os.write(news, b"%d\n" % os.getpid())
    os.close(news)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with os.fdopen(call) as file:
        sys.argv[1:], env, folder = json.load(file)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)


def leave(codes):
    """Taking the modules apart would copy all their memory, and double the cost of a command."""
    if codes:
        with contextlib.suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(codes[0])


if __name__ == "__main__":
    codes = []
    atexit.register(leave, codes)  # The first to be registered is the last to run.
    gc.disable()
    for name in sys.argv[1:]:
        with contextlib.suppress(Exception):  # The command that needs it will say why.
            importlib.import_module(name)
    gc.freeze()
    gc.enable()
    *streams, call, news = next_call()
    become_wfq(streams, call, news)
    was_loaded = "wfq" in sys.modules
    try:
        runpy.run_module("wfq", run_name="__main__", alter_sys=True)
    except SystemExit as end:
        if was_loaded and isinstance(end.code, int):
            codes.append(end.code)
        raise
