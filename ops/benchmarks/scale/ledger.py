"""The cost of a step, and the time of `wfq runs`, with a million runs in the ledger."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence

from ops.benchmarks.rig import Rig, rigged
from ops.benchmarks.scale.backlog import WORKFLOW, Backlog
from ops.benchmarks.scale.costs import compare, ended
from ops.benchmarks.scale.rows import Row, Sizes, Tables, verdict
from wfq.ledger import lines, scripts
from wfq.ledger.pruning import Pruner
from wfq.model.effects import LedgerLine

MOST = 1.5  # times what `wfq runs` takes with a short ledger

_FEW = 2000
_PAGE = 2000
_OLDEST, _RARE = 20, "rare"  # The oldest runs alone are of this workflow, and alone timed out.
_FAILS_EVERY = 100
# It writes with the functions that real runs are written with.
FILL = (
    scripts.joined("shared/names")
    + """
local line, first, last, workflow, status = unpack(ARGV)
local function swap(text, old, new)
  local from, to = string.find(text, old, 1, true)
  return string.sub(text, 1, from - 1) .. new .. string.sub(text, to + 1)
end
line = swap(line, '<workflow>', workflow)
for n = tonumber(first), tonumber(last) do
  local hash = redis.sha1hex(n)
  local run = string.format('%s-%s-4%s-8%s-%s', string.sub(hash, 1, 8), string.sub(hash, 9, 12),
    string.sub(hash, 13, 15), string.sub(hash, 16, 18), string.sub(hash, 19, 30))
  local own = swap(swap(line, '<run>', run), '<key>', 'manual:' .. n)
  use_key(workflow, 'manual:' .. n, run, hash, setting('retention.keys'))
  append_line(workflow, run, swap(own, '<status>', n % FAILS_EVERY == 0 and 'failed' or status))
end
""".replace("FAILS_EVERY", str(_FAILS_EVERY))
)
# The arguments, and how many ended runs they must list.
_LISTINGS = (
    ("", 20),
    (WORKFLOW, 20),
    (_RARE, _OLDEST),
    ("--since 1h", 20),
    ("--key manual:1", 1),
    ("--status succeeded", 20),
    ("--status failed", 20),
    ("--status timed_out", _OLDEST),
    ("--status stopped", 0),
    (f"{WORKFLOW} --status timed_out", 0),
    ("--unrecovered", 20),
    ("--unrecovered --status timed_out", _OLDEST),
    ("--active", 0),
)


def long_ledger(sizes: Sizes) -> Tables:
    many = sizes.of(1_000_000)
    with rigged() as rig:
        Backlog(rig, 0, 0)
        model = next(lines.newest_first(rig.store))
    with rigged() as one, rigged() as other:
        _fill(other, model, many)
        # As if the coordinator had made these runs, so that it has none left to copy.
        copy = other.folder / "state-0" / "runs.jsonl"
        copy.parent.mkdir()
        copy.write_text(json.dumps(next(lines.newest_first(other.store))) + "\n")
        short, long = (Backlog(rig, sizes.rounds, 0) for rig in (one, other))
        heading = ("A STEP", "A NEW LEDGER", f"{many:,} RUNS", "RATIO", "")
        yield heading, compare(short.round, long.round, sizes.rounds)

        _fill(one, model, _FEW)
        heading = ("LEAST MS OF wfq runs", f"{ended(one):,} RUNS", f"{ended(other):,}", "RATIO", "")
        yield heading, [_listing((one, other), *each, sizes.rounds) for each in _LISTINGS]


def with_holes(model: LedgerLine) -> str:
    """For `FILL`."""
    holes = {"run_id": "<run>", "occurrence_key": "<key>"}
    holes |= {"workflow": "<workflow>", "status": "<status>"}
    return json.dumps({**model, **holes}, separators=(",", ":"))


def _fill(rig: Rig, model: LedgerLine, runs: int) -> None:
    """With copies of a real run's line, as when its values have expired."""
    line = with_holes(model)
    pages = [(1, _OLDEST, _RARE, "timed_out")]
    for first in range(_OLDEST + 1, runs + 1, _PAGE):
        pages.append((first, min(runs, first + _PAGE - 1), WORKFLOW, "succeeded"))
    rig.store.call("CONFIG", "SET", "auto-aof-rewrite-percentage", 0)
    for page in pages:
        rig.store.call("EVAL", FILL, 1, rig.store.prefix, line, *page)
    rig.store.call("SADD", rig.store.key("workflows"), _RARE)
    while Pruner(rig.store, "").prune():
        pass


def _listing(rigs: Sequence[Rig], words: str, count: int, rounds: int) -> Row:
    def milliseconds(rig: Rig) -> float:
        argv = [sys.executable, "-m", "wfq", "runs", "--json", "--limit=20", *words.split()]
        began = time.perf_counter()
        output = subprocess.check_output(argv, env={"WFQ_REDIS_URL": rig.url}, cwd=rig.folder)
        took = (time.perf_counter() - began) * 1000
        if (found := len(json.loads(output).get("runs", ()))) != count:
            rig.give_up(f"`wfq runs {words}` listed {found} runs, and should list {count}.")
        return took

    times = [list(map(milliseconds, rigs)) for _ in range(rounds)]
    less, more = map(min, zip(*times, strict=True))
    judged = verdict(more <= MOST * less, f"at most {MOST}x")
    return words or "No filter", f"{less:,.0f}", f"{more:,.0f}", f"{more / less:.2f}x", judged
