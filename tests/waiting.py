"""Tests wait for a condition, never for a time."""

import time

import psutil


def wait_until(condition, seconds=45):
    """The condition's first true value."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.01)
    return value


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
