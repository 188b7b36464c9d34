"""The fleet's configuration, as `wfq.toml` gives it. Durations are in milliseconds."""

from dataclasses import dataclass, field

from wfq.model.artifacts import Artifacts
from wfq.model.lanes import Caller, Lane
from wfq.model.limits import Limit
from wfq.model.schedules import Schedules
from wfq.model.severities import SEVERITIES
from wfq.model.times import DAY, HOUR, MINUTE, SECOND
from wfq.model.webhooks import Webhook
from wfq.model.windows import Window

GATED_EFFECTS = ("outbound", "money", "deploy")
FROM_ENVIRONMENT = "env:"


@dataclass(frozen=True)
class Periods:
    attempt_lease: int = 15 * SECOND
    service_lease: int = 5 * SECOND  # a coordinator's on a partition, and the active clock's
    occurrence_lease: int = 5 * MINUTE
    resend_after: int = 2 * SECOND  # how long a hint may be out of its queue and unclaimed
    on_time: int = 90 * SECOND
    silent_after: int = 10 * MINUTE
    max_wait: int = 24 * HOUR  # for a step that has worker needs and sets none
    redeliver_after: int = 30 * SECOND  # a queue's failed batch; it doubles
    inventory: int = MINUTE  # between looks for late workflows


@dataclass(frozen=True)
class Retention:
    keys: int = 90 * DAY
    values: int = 7 * DAY
    failed_values: int = 14 * DAY
    confidential_values: int = 5 * MINUTE
    ledger: int = 30 * DAY  # lines that a runs.jsonl has, skip rows and alerts
    message_ids: int = 7 * DAY
    dead_letters: int = 30 * DAY
    events: int = DAY  # for steps that are yet to wait for them


@dataclass(frozen=True)
class Ceilings:
    concurrency: int = 64
    max_concurrent_runs: int = 10
    keyed_runs: int = 1000  # at once, over all the keys of a workflow with a concurrency_key
    queue_size: int = 10_000
    queue_messages: int = 100_000
    deliveries: int = 5
    kept_events: int = 10_000  # of one name
    held_runs: int = 100_000  # of one workflow
    delayed_runs: int = 100_000  # the same
    delay_days: int = 366
    requests_per_minute: int = 60_000  # for a token. Each web process counts these three itself.
    failed_logins_per_minute: int = 60  # from an address
    waits_per_token: int = 5000


@dataclass(frozen=True)
class Alerts:
    """Where alerts go. A destination is `env:NAME`, or a URL with no credential in it."""

    normal: tuple[str, ...] = ()
    high: tuple[str, ...] = ()
    critical: tuple[str, ...] = ()
    heartbeat: str | None = None
    heartbeat_every: int = MINUTE
    group_for: int = MINUTE  # after a message, how long further alerts gather
    longest_retry: int = 5 * MINUTE
    no_service_after: int = MINUTE
    no_redis_after: int = MINUTE

    def destinations(self) -> dict[str, str]:
        """Each destination, once, with the least severity that it gets."""
        least: dict[str, str] = {}
        for severity in SEVERITIES:
            for destination in getattr(self, severity):
                least.setdefault(destination, severity)
        return least

    def name_of(self, destination: str) -> str:
        """What to call it in logs and listings, which show no URL."""
        if destination.startswith(FROM_ENVIRONMENT):
            return destination
        if not (least := self.destinations().get(destination)):
            return "alerts.heartbeat"
        return f"alerts.{least}#{getattr(self, least).index(destination) + 1}"


@dataclass(frozen=True)
class Authority:
    """A standing approval for these effects in these workflows."""

    workflows: tuple[str, ...]
    effects: tuple[str, ...]


@dataclass(frozen=True)
class Principal:
    """The fleet's owner. A destination is written as one of the alerts' is."""

    destinations: tuple[str, ...] = ()


@dataclass(frozen=True)
class Links:
    """Where people's browsers reach these."""

    pages: str | None = None
    flower: str | None = None


@dataclass(frozen=True)
class Config:
    periods: Periods = Periods()
    retention: Retention = Retention()
    ceilings: Ceilings = Ceilings()
    authorities: dict[str, Authority] = field(default_factory=dict)
    lanes: dict[str, Lane] = field(default_factory=dict)
    callers: dict[str, Caller] = field(default_factory=dict)
    limits: dict[str, Limit] = field(default_factory=dict)
    alerts: Alerts = Alerts()
    schedules: Schedules = field(default_factory=Schedules)
    principal: Principal = Principal()
    artifacts: Artifacts = field(default_factory=Artifacts)
    maintenance: dict[str, Window] = field(default_factory=dict)
    webhooks: dict[str, Webhook] = field(default_factory=dict)
    links: Links = Links()
