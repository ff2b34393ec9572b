"""Metrics. Those of the store are read from SQL when scraped, so all API processes agree."""

import platform
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, get_args

import prometheus_client as prometheus
from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from db.connection import sql
from db.connection.database import Database
from db.errors import StoreUnavailable
from db.queue import fleet, jobs, shards, webhooks
from db.schema import OPEN_SHARD
from gridproof import __version__
from gridproof.catalogue import Catalogue
from gridproof.findings.findings import Outcome
from gridproof.puzzle import Puzzle
from gridproof.schemas.resources import JobState
from gridproof.settings.model import Settings
from services.api.store_status import last_audit, status_of
from workers.queue.scheduler import Scheduler

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_INSTANCE_STATES = ("solved", "impossible", "asserted", "failed", "unproven", "stale")
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)

prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]


class Metrics(Collector):
    def __init__(
        self, database: Database, settings: Settings, scheduler: Scheduler, catalogue: Catalogue
    ) -> None:
        self._database, self._settings = database, settings
        self._scheduler, self._catalogue = scheduler, catalogue
        self._registry = registry = prometheus.CollectorRegistry()
        registry.register(self)
        requests = prometheus.Counter(
            "gridproof_http_requests",
            "Requests that this API process has answered.",
            ["method", "route", "status"],
            registry=registry,
        )
        latency = prometheus.Histogram(
            "gridproof_http_request_duration_seconds",
            "Time until the reply began, so that a long stream does not count as slow.",
            ["method", "route"],
            buckets=_SECONDS,
            registry=registry,
        )
        # Finding a series by its labels takes longer than counting in it.
        self._requests, self._latency = cache(requests.labels), cache(latency.labels)
        about = "Lookups of single answers that this API process has served."
        lookups = prometheus.Counter("gridproof_lookups", about, ["result"], registry=registry)
        self.hits, self.misses = lookups.labels("hit"), lookups.labels("miss")

    def record(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._latency(method, route).observe(seconds)

    def scrape(self) -> bytes:
        return prometheus.generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        puzzles = self._catalogue.available()
        try:
            with self._database.read() as connection:
                stored = [*_of_queue(connection), *_of_verification(connection, puzzles)]
        except StoreUnavailable:
            stored = []
        yield from stored
        up = {
            "database": bool(stored),
            "database_writes": bool(stored) and self._database.can_write(),
            "broker": self._scheduler.broker_error is None,
        }
        yield _gauge("dependency_up", "Whether this API process can use it.", "dependency", up)
        yield from _of_process(self._settings, puzzles)


def _of_queue(connection: Connection) -> Iterator[Metric]:
    by_state = dict.fromkeys(get_args(JobState), 0) | jobs.count_by_state(connection)
    yield _gauge("jobs", "Jobs on record.", "state", by_state)
    failed = jobs.count_by_state(connection, needs_attention=True).get("failed", 0)
    about = "Jobs that could not finish, and that nobody has retried or dismissed."
    yield GaugeMetricFamily("gridproof_failed_jobs", about, failed)

    queue = Counter(dict.fromkeys(map(str, OPEN_SHARD), 0))
    for group in shards.open_counts(connection):
        queue[group.state] += group.number
    yield _gauge("shards", "Shards of open jobs.", "state", queue)
    yield GaugeMetricFamily("gridproof_workers", "Live workers.", len(fleet.alive(connection)))

    about = "1 while an admin has paused the queue."
    yield GaugeMetricFamily("gridproof_queue_paused", about, fleet.is_paused(connection))
    about = "Time since an open job last made progress; 0 if none is open or the queue is paused."
    stalled = jobs.seconds_without_progress(connection)
    yield GaugeMetricFamily("gridproof_queue_stalled_seconds", about, stalled)

    about = "Announcements on record. A failed one has run out of retries."
    yield _gauge("webhooks", about, "state", webhooks.count_by_state(connection))
    about = "Age of the oldest pending announcement; 0 if none is pending."
    delay = webhooks.delay_seconds(connection)
    yield GaugeMetricFamily("gridproof_webhook_delay_seconds", about, delay)


def _of_verification(connection: Connection, puzzles: Sequence[Puzzle]) -> Iterator[Metric]:
    stored = {p.id: status_of(connection, p) for p in puzzles}
    counts = {(p, state): getattr(stored[p], state) for p in stored for state in _INSTANCE_STATES}
    about = "Stored instances. Only solved, impossible and asserted ones are served."
    yield _gauge("instances", about, "puzzle state", counts)
    wrong = {p: held.failed - held.damaged for p, held in stored.items()}
    yield _gauge("wrong_instances", "Of the failed: those that are not damaged.", "puzzle", wrong)
    damage = {p: held.has_damage for p, held in stored.items()}
    yield _gauge("has_damage", "1 while any known damage remains.", "puzzle", damage)

    now, ended = sql.now(connection), ("succeeded", "failed")
    audits = {p: audit for p in stored if (audit := last_audit(connection, p, ended))}
    ages = {p: max(0, now - audit.finished_at) for p, audit in audits.items()}
    yield _gauge("last_audit_age_seconds", "Time since the last audit ended.", "puzzle", ages)
    verdicts = {(p, v): stored[p].status == v for p in stored for v in get_args(Outcome)}
    verdicts |= {(p, "error"): audit.state == "failed" for p, audit in audits.items()}
    about = "1 for the puzzle's status, and for error if its last audit could not finish."
    yield _gauge("last_audit_verdict", about, "puzzle verdict", verdicts)


def _of_process(settings: Settings, puzzles: Sequence[Puzzle]) -> Iterator[Metric]:
    build = {(__version__, platform.python_version()): 1}
    yield _gauge("build_info", "What this API process runs.", "version python", build)
    versions = {(p.id, str(p.solver_version), str(p.validator_version)): 1 for p in puzzles}
    labels = "puzzle solver_version validator_version"
    yield _gauge("puzzle_info", "The puzzles that this API process has.", labels, versions)

    about = "The period of automatic audits; 0 if they are off."
    period = settings.audit_every_seconds or 0
    yield GaugeMetricFamily("gridproof_audit_period_seconds", about, period)


def _gauge(name: str, about: str, labels: str, values: Mapping[Any, float]) -> Metric:
    """Each key of `values` is one label's value, or a tuple if `labels` names several."""
    family = GaugeMetricFamily(f"gridproof_{name}", about, labels=labels.split())
    for key, value in values.items():
        family.add_metric(key if isinstance(key, tuple) else [key], value)
    return family
