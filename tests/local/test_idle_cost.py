"""What an idle `wfq up` asks of Redis. Each call wakes two processes, which is most of its CPU."""

import redis

from wfq.ledger import scripts

BEATS = 6


def test_an_idle_fleet_makes_few_calls_in_a_beat(offline):
    offline.define("w")
    offline.up("--no-flower", "--no-web")
    beat, beats, calls = scripts.load("hold_clock").sha, 0, []
    with redis.from_url(offline.url) as server, server.monitor() as monitor:
        while beats <= BEATS:
            seen = monitor.next_command()
            beats += beat in seen["command"]
            if beats > 1 and seen["client_type"] != "lua":
                calls.append(seen["command"][:60])
    assert len(calls) / (BEATS - 1) < 42, sorted(calls)
