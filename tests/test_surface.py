"""Holds the public names to `surface.txt`, as docs/compatibility.md promises."""

import os
import textwrap
from collections import defaultdict
from itertools import chain
from pathlib import Path

from tests import surface
from tests.desk import desk_fixture  # noqa: F401
from wfq.model.settings import Settings
from wfq.web.app import make_app

LIST = Path(__file__).with_name("surface.txt")
UPDATE = "UPDATE_SURFACE=1 .venv/bin/pytest tests/test_surface.py"
HEADING = f"""\
# wfq's public names: see docs/compatibility.md. None of them may go or change.
# Under a Python call are its optional keywords. A flag that ends in = takes a value.
# To add new ones: {UPDATE}
"""


def read():
    names = defaultdict(set)
    for line in LIST.read_text().splitlines():
        if line.startswith(" "):
            names[next(reversed(names))].update(line.split())
        elif line and not line.startswith("#"):
            names[line] = set()
    return names


def write(names):
    wrap = textwrap.TextWrapper(100, "    ", "    ", break_on_hyphens=False).wrap
    lines = chain.from_iterable([key, *wrap(" ".join(sorted(names[key])))] for key in sorted(names))
    LIST.write_text("\n".join([HEADING, *lines, ""]))


def beyond(names, others):
    """A line for each subject that has something which the others lack."""
    return "\n".join(
        f"  {subject}  {' '.join(sorted(own - others.get(subject, set())))}"
        for subject, own in sorted(names.items())
        if subject not in others or own - others[subject]
    )


def test_the_public_names_are_those_on_the_list(fleet, desk):
    found = defaultdict(set)
    for subject, names in chain(
        *(surface.python(), surface.commands(), surface.variables(), surface.files()),
        surface.routes(make_app(fleet.store, Settings.read())),
        surface.replies(fleet, desk),
        surface.metrics(fleet.store),
    ):
        found[subject].update(names)
    gone = beyond(read(), found)
    assert not gone, f"These are promised to users, and have gone or changed:\n{gone}"
    if os.environ.get("UPDATE_SURFACE"):
        write(found)
    new = beyond(found, read())
    assert not new, f"These are new:\n{new}\nIf they are to be kept for good, run\n  {UPDATE}"
