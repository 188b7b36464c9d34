"""Celery's side: the project's own copy of it, on the Redis that wfq uses."""

from argparse import Namespace

from ops.benchmarks.peers.side import PROGRAMS, Side
from ops.benchmarks.rig import Rig


def start_celery(rig: Rig, args: Namespace, client: str = "canvas") -> Side:
    env = {"BENCH_URL": rig.url, "C_FORCE_ROOT": "1", "TMPDIR": str(rig.folder)}
    side = Side("Celery", rig, env=env, stores=[rig.server])
    worker = [side.python, "-m", "celery", "-q", "-A", f"{PROGRAMS}.on_celery", "worker"]
    worker += ["-l", "ERROR", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    worker += ["--pool", args.celery_pool, "--concurrency", str(args.celery_concurrency)]
    worker += ["--prefetch-multiplier", str(args.celery_prefetch)]
    side.workers += [side.spawn(*worker, "-n", f"w{n}@bench") for n in range(args.celery_workers)]
    return side.connect("on_celery", client)
