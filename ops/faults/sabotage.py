"""A copy of wfq with one safeguard broken, to show that the checker can fail."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import wfq
from ops.faults.rig import HarnessError


class Patch(NamedTuple):
    file: str
    sound: str
    broken: str
    faults: tuple[str, ...]  # those that the safeguard is there for


PATCHES = {
    # A second worker can claim an attempt that is held.
    "claim": Patch(
        "ledger/lua/shared/claiming.lua",
        "attempt.state == 'pending'",
        "(attempt.state == 'pending' or attempt.held)",
        ("double-hints", "double-handoffs"),
    ),
    # A coordinator can commit to a partition that has moved on without it.
    "fence": Patch(
        "ledger/lua/commit_batch.lua",
        "stored.holder ~= token or (stored.commit or '') ~= previous",
        "false",
        ("freeze-coordinator",),
    ),
    # A slot that asks again, having had no reply, is not told what it claimed.
    "seat": Patch(
        "ledger/lua/take_attempt.lua",
        "noted_id ~= '' and noted_id or stand_up(seat, queues)",
        "(stand_up(seat, queues))",
        ("lose-replies",),
    ),
}


def broken_copy(name: str, folder: Path, patches: Mapping[str, Patch] = PATCHES) -> dict[str, str]:
    """Gives the environment in which a service runs the copy."""
    patch = patches[name]
    copy = shutil.copytree(Path(wfq.__file__).parent, folder / "wfq")
    text = (copy / patch.file).read_text()
    if (found := text.count(patch.sound)) != 1:
        raise HarnessError(
            f"--break {name} expects `{patch.sound}` once in wfq/{patch.file}, and found it "
            f"{found} times. Bring PATCHES in ops/faults/ up to date."
        )
    (copy / patch.file).write_text(text.replace(patch.sound, patch.broken))
    return {"PYTHONPATH": str(folder)}
