"""A fault that did nothing would pass every check."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import hiredis
import pytest

from ops.faults.clocks import Clocks
from ops.faults.links import Link
from tests.waiting import wait_until
from wfq.ledger.store import Store
from wfq.model.errors import FleetUnavailable


@pytest.fixture
def link(fleet):
    with contextlib.closing(Link(fleet.url)) as link:
        yield link


@pytest.fixture
def store(fleet, link):
    with contextlib.closing(Store(link.url, fleet.prefix)) as store:
        store.call("PING")
        yield store


def test_a_cut_link_refuses_until_it_is_mended(link, store):
    link.refusing = True
    link.reset()
    with pytest.raises(FleetUnavailable):
        store.call("PING")
    link.refusing = False
    assert store.call("ECHO", "back") == b"back"


def test_a_slow_link_delays_both_ways(link, store):
    link.delay, began = 0.1, time.monotonic()
    store.call("PING")
    assert time.monotonic() - began >= 0.2


def test_a_script_whose_reply_is_lost_has_run_and_is_sent_again(link, store):
    losses = iter([True])
    link.loses_reply = lambda: next(losses, False)
    assert store.call("EVAL", "return redis.call('INCR', KEYS[1])", 1, store.key("count")) == 2


def test_a_script_that_follows_a_wait_loses_its_reply_too(link, store):
    link.loses_reply = lambda: True
    wait = ("BLPOP", store.key("bell"), 0.01)
    with pytest.raises(FleetUnavailable), store.one_connection(wait) as send:
        send("EVAL", "return 1", 0)


def test_a_script_whose_reply_is_withheld_leaves_its_caller_waiting(fleet, link):
    key, seen = f"{fleet.prefix}:tally".encode(), []
    link.withholds_reply = lambda script: seen.append(script) or key in script
    with socket.create_connection(("127.0.0.1", urlsplit(link.url).port)) as connection:
        connection.sendall(hiredis.pack_command(("EVAL", "return 1", 1, key)))
        wait_until(lambda: seen)
        connection.settimeout(0.1)
        with pytest.raises(TimeoutError):
            connection.recv(100)


def test_a_half_open_connection_stays_open_and_says_nothing(link):
    with socket.create_connection(("127.0.0.1", urlsplit(link.url).port)) as connection:
        connection.sendall(b"PING\r\n")
        assert connection.recv(100)
        link.deaden(silences := [])
        connection.sendall(b"PING\r\n")
        wait_until(lambda: silences)
        connection.settimeout(0.2)
        with pytest.raises(TimeoutError):
            connection.recv(100)


def test_a_process_sees_its_machines_clocks(tmp_path):
    clocks = Clocks(tmp_path / "clocks")
    clocks.shift_wall(3600)
    clocks.leave_out(1800)
    argv = [sys.executable, "-c", "import time; print(time.time(), time.monotonic())"]
    wall, monotonic = map(float, subprocess.check_output(argv, env=os.environ | clocks.env).split())
    assert wall - time.time() == pytest.approx(3600, abs=60)
    assert monotonic - time.monotonic() == pytest.approx(-1800, abs=60)
