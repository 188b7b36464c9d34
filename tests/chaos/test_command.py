import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ops.faults import recovery, sabotage
from ops.faults.losses import time_recovery
from ops.faults.main import KINDS
from wfq.model.config import Config, Periods

pytestmark = pytest.mark.timeout(400)


@pytest.fixture
def chaos(tmp_path):
    def run(*words):
        done = subprocess.run(
            [sys.executable, "-m", "ops.faults.main", "--json", *words],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"TMPDIR": str(tmp_path)},
            stdout=subprocess.PIPE,
        )
        return done.returncode, json.loads(done.stdout)

    return run


def test_the_guarantees_hold_through_every_kind_of_fault(chaos, tmp_path):
    faults = str(len(KINDS))
    status, reply = chaos("--seeds", "1", "--steps", "300", "--faults", faults, "--gap", "0.3")
    assert (status, reply.get("breaches")) == (0, {}), reply
    assert reply["totals"]["steps"] >= 300
    assert reply["totals"]["faults"] >= len(KINDS)
    assert all(reply["totals"][each] for each in ("events", "links", "messages", "dead_letters"))
    built = ("items", "undos", "limited_steps", "waits_ended", "increments", "runs_replayed")
    assert all(reply["totals"][each] for each in built)
    # One that found no message or reply to act on is not counted.
    missed = KINDS.keys() - reply["faults"].keys()
    assert all(each.endswith(("-replies", "-hints", "-handoffs")) for each in missed)
    assert not list(tmp_path.iterdir())


def test_the_checker_fails_when_the_claim_is_broken(chaos):
    status, reply = chaos("--break", "claim", "--faults", "10", "--gap", "0.2")
    assert status == 1
    assert "an_attempt_starts_once" in reply["breaches"]
    assert chaos("--check", reply["kept"])[1]["breaches"] == reply["breaches"]


@pytest.mark.parametrize("name", sabotage.PATCHES)
def test_each_break_still_fits_the_source(tmp_path, name):
    sabotage.broken_copy(name, tmp_path)
    patch = sabotage.PATCHES[name]
    assert patch.sound not in (tmp_path / "wfq" / patch.file).read_text().replace(patch.broken, "")


def test_the_recovery_from_a_frozen_coordinator_is_timed(tmp_path):
    config = Config(Periods(service_lease=1500))
    assert time_recovery("freeze-coordinator", tmp_path, config) > 0


@pytest.mark.parametrize(("seconds", "ok"), [([4, 10], True), ([4, 10.1], False), ([None], False)])
def test_the_worst_recovery_is_held_to_its_target(tmp_path, seconds, ok):
    reply = recovery.verdict({"kill-worker": [16], "kill-clock": seconds}, tmp_path)
    assert (reply.ok, "MISSED" in reply.text) == (ok, not ok)
