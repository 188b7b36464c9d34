"""Tests wait for a condition, never for a time."""

import time

import psutil


def wait_until(condition, seconds=45):
    """The condition's first true value."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, "the condition never held"
        time.sleep(min(0.05, 0.01 + waited / 20))  # Asking takes the CPU from what is waited for.
    return value


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
