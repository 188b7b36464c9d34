"""The fleet's Prometheus metrics. Every figure is read from Redis, so all exporters agree."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)

from wfq.client import limits
from wfq.ledger import (
    approvals,
    backlog,
    copy_facts,
    holds,
    intake,
    links,
    members,
    queues,
    receipts,
    server_facts,
    totals,
    waits,
)
from wfq.ledger.backlog import Backlog
from wfq.ledger.holds import Standing
from wfq.ledger.members import Sighting
from wfq.ledger.store import Store
from wfq.ledger.totals import Totals
from wfq.model.errors import FleetUnavailable, WfqError
from wfq.model.times import HOUR

log = logging.getLogger(__name__)

_REMOVED_FOR = HOUR  # after its last run, so that Prometheus sees how that one ended
_UP = "Whether the fleet's Redis answers, and takes writes."


@dataclass(frozen=True)
class Scrape:
    """All of the metrics at one time, or `wfq_up 0` alone and the reason."""

    metrics: list[Metric]
    error: str = ""

    def collect(self) -> list[Metric]:
        return self.metrics


class FleetCollector:
    """For `CollectorRegistry.register`, or any of prometheus_client's apps and encoders."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._down = False

    def collect(self) -> list[Metric]:
        scrape = self.scrape()
        if scrape.error and not self._down:
            log.warning("%s", scrape.error)
        elif self._down and not scrape.error:
            log.info("Redis answers again.")
        self._down = bool(scrape.error)
        return scrape.metrics

    def scrape(self) -> Scrape:
        try:
            return Scrape(self._read())
        except WfqError as error:
            return Scrape([_gauge("up", _UP, 0)], str(error))

    def _read(self) -> list[Metric]:
        store = self._store
        store.check_format()
        waiting, workers = backlog.read(store), members.sightings(store, "worker")
        shown = [
            w
            for w in totals.read(store)
            if w.deployed or w.active or w.queued or waiting.now - w.last_end < _REMOVED_FOR
        ]
        return [
            _gauge("up", _UP, 1),
            *_ended_runs(shown),
            *_live_runs(shown),
            *_queued_runs(holds.standings(store, [w.workflow for w in shown])),
            *_approvals(store, shown, waiting),
            *_waits(waiting, workers),
            *_limits(limits.listing(store)),
            *_messages(store),
            *_services(store, workers),
            *_notices(store, waiting),
            *_copies(store, waiting.now),
            *_memory(store),
        ]


def _ended_runs(workflows: list[Totals]) -> Iterator[Metric]:
    # Every status starts at 0, since `increase` cannot see the first run of a new series.
    ended = CounterMetricFamily("wfq_runs", "Runs that have ended.", labels=["workflow", "status"])
    durations = HistogramMetricFamily(
        "wfq_run_duration_seconds", "From a run's start to its end.", labels=["workflow"]
    )
    bounds = [*(str(bound / 1000) for bound in totals.BOUNDS), "+Inf"]
    for each in workflows:
        for status, count in each.ended.items():
            ended.add_metric([each.workflow, status], count)
        buckets = list(zip(bounds, each.within, strict=True))
        durations.add_metric([each.workflow], buckets, each.milliseconds / 1000)
    yield from (ended, durations)
    yield _gauges(
        "last_success_timestamp_seconds",
        "When a deployed workflow last succeeded, or 0.",
        workflow={w.workflow: w.last_success / 1000 for w in workflows if w.deployed},
    )


def _live_runs(workflows: list[Totals]) -> Iterator[Metric]:
    for name, field, meaning in (
        ("runs_active", "active", "Runs that hold a slot."),
        ("occurrences_waiting", "occurrences", "Due occurrences that are not yet runs."),
        ("workflow_paused", "paused", "Whether the workflow is paused or disabled."),
    ):
        yield _gauges(name, meaning, workflow={w.workflow: getattr(w, field) for w in workflows})


def _queued_runs(standings: Mapping[str, Standing]) -> Iterator[Metric]:
    found = standings.items()
    queued = {name: 0 if each.holds else each.in_line for name, each in found}
    held = {name: each.in_line - queued[name] for name, each in found}
    delayed = {name: each.delayed for name, each in found}
    by_hand = {name: any(h.by for h in each.holds) for name, each in found}
    yield _gauges("runs_queued", "Runs that wait for a slot.", workflow=queued)
    yield _gauges("runs_held", "Runs that wait under a hold, a window or a pause.", workflow=held)
    yield _gauges("runs_delayed", "Runs that wait for their start time.", workflow=delayed)
    yield _gauges("workflow_held", "Whether it is under `wfq hold`.", workflow=by_hand)


def _approvals(store: Store, workflows: list[Totals], waiting: Backlog) -> Iterator[Metric]:
    counts = {w.workflow: 0 for w in workflows} | approvals.counts(store)
    yield _gauges("approvals_waiting", "Steps that wait for a person.", workflow=counts)
    yield CounterMetricFamily("wfq_approvals_asked", "Human steps asked.", waiting.approvals_ever)
    awaited = waits.counts(store, [each.workflow for each in workflows])
    yield _gauges("events_awaited", "Steps that wait for an event.", workflow=awaited)


def _waits(waiting: Backlog, workers: list[Sighting]) -> Iterator[Metric]:
    queues, alive = waiting.queues, [seen.member for seen in workers if seen.alive]
    yield _gauges(
        "queue_steps", "Steps that wait for a worker.", queue={q.name: q.depth for q in queues}
    )
    yield _gauges(
        "queue_wait_seconds",
        "How long the oldest step in the queue has waited.",
        queue={q.name: q.waited / 1000 for q in queues},
    )
    yield _gauges(
        "queue_workers",
        "Live workers that take the queue's steps.",
        queue={q.name: sum(worker.takes(q.name) for worker in alive) for q in queues},
    )
    yield _gauge("fleet_paused", "Whether the whole fleet is paused.", waiting.all_paused)
    yield _gauge("partitions_unheld", "Partitions with no coordinator.", waiting.unheld_partitions)
    yield _gauge("inbox_events", "Events that wait for a coordinator.", waiting.inbox_events)
    yield _gauge("inbox_lag_seconds", "The oldest such event's age.", waiting.inbox_lag / 1000)
    yield _gauge("clock_lag_seconds", "How overdue any trigger is.", waiting.clock_lag / 1000)


def _limits(rows: list[limits.LimitRow]) -> Iterator[Metric]:
    most = {row["name"]: row["concurrency"] for row in rows if row["concurrency"]}
    running = {row["name"]: row["running"] for row in rows}
    waiting = {row["name"]: row["waiting"] for row in rows}
    waited = {row["name"]: row["waited_ms"] / 1000 for row in rows}
    yield _gauges("limit_concurrency", "The places that the limit has.", limit=most)
    yield _gauges("limit_steps_running", "Steps that hold a place at it.", limit=running)
    yield _gauges("limit_steps_waiting", "Steps that wait for their turn at it.", limit=waiting)
    yield _gauges("limit_wait_seconds", "How long the next such step has waited.", limit=waited)


def _messages(store: Store) -> Iterator[Metric]:
    found = {row["name"]: row for row in queues.depths(store)}.items()
    waiting = {name: row["waiting"] for name, row in found}
    waited = {name: row["waited_ms"] / 1000 for name, row in found}
    dead = {name: row["dead"] for name, row in found}
    yield _gauges("messages_waiting", "Messages that are in no batch yet.", queue=waiting)
    yield _gauges("messages_wait_seconds", "The oldest such message's age.", queue=waited)
    yield _gauges("dead_letters", "Batches that were given up.", queue=dead)
    tasks = intake.unread(store) + sum(intake.waiting(store).values())
    yield _gauge("intake_tasks", "Celery producers' tasks that are not yet runs.", tasks)
    oldest = max((each["waited_ms"] for each in links.owed(store)), default=0) / 1000
    yield _gauge("links_wait_seconds", "The age of the oldest link that is not yet a run.", oldest)


def _services(store: Store, workers: list[Sighting]) -> Iterator[Metric]:
    alive = [seen.member for seen in workers if seen.alive]
    counts = {
        "coordinator": len(members.living(store, "coordinator")),
        "clock": len(members.living(store, "clock")),
        "worker": len(alive),
    }
    yield _gauges("services", "Live services.", role=counts)
    yield _gauge(
        "worker_slots",
        "Steps that live workers can run at once.",
        sum(w.concurrency for w in alive),
    )
    yield _gauges(
        "worker_up",
        "Whether a worker with offers is alive.",
        worker={seen.member.name: seen.alive for seen in workers if seen.member.offers},
    )


def _notices(store: Store, waiting: Backlog) -> Iterator[Metric]:
    yield CounterMetricFamily("wfq_alerts", "Alerts of trouble raised.", waiting.alerts_ever)
    yield CounterMetricFamily("wfq_skips", "Skip rows written.", waiting.skip_rows_ever)
    places = [row for row in receipts.destinations(store) if row["severity"] != "heartbeat"]
    yield _gauges(
        "alerts_waiting",
        "Alerts that the destination has yet to get.",
        destination={row["destination"]: row["waiting"] for row in places},
    )
    yield _gauges(
        "destination_up",
        "Whether a live service has its URL, and its last try did not fail.",
        destination={r["destination"]: bool(r["senders"] and not r["failure"]) for r in places},
    )


def _copies(store: Store, now: int) -> Iterator[Metric]:
    names = (member.name for member in members.living(store, "coordinator"))
    lag = max(copy_facts.lags(store, names, now).values(), default=0)
    yield _gauge("ledger_copy_lag_seconds", "How far behind any runs.jsonl is.", lag / 1000)
    yield _gauge(
        "data_loss_timestamp_seconds",
        "When Redis was last found wiped or rolled back, or 0.",
        copy_facts.lost_at(store) / 1000,
    )


def _memory(store: Store) -> Iterable[Metric]:
    try:
        info = server_facts.info(store, "memory")
    except FleetUnavailable:  # An ACL may forbid INFO, and that is no outage.
        return []
    amount = server_facts.memory_used(info)
    used = _gauge("redis_memory_used_bytes", "Memory that counts toward maxmemory.", amount)
    if limit := int(info.get("maxmemory", 0)):
        return [used, _gauge("redis_memory_max_bytes", "Redis's maxmemory.", limit)]
    return [used]


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"wfq_{name}", meaning, value)


def _gauges(name: str, meaning: str, **by_label: Mapping[str, float]) -> Metric:
    [(label, values)] = by_label.items()
    family = GaugeMetricFamily(f"wfq_{name}", meaning, labels=[label])
    for text, value in values.items():
        family.add_metric([text], float(value))
    return family
