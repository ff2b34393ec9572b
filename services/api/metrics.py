"""Metrics. Those of the store are read from SQL when scraped, so all API processes agree."""

import platform
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from db.errors import StoreUnavailable
from db.queue import fleet, health, jobs, shards
from db.results import coverage
from db.schema import OPEN_SHARD
from gridproof import __version__
from gridproof.findings.untyped import Outcome
from gridproof.puzzle import Puzzle
from gridproof.schemas.resources import JobState
from services.api.context import Context

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_INSTANCE_STATES = ("solved", "impossible", "failed", "unproven", "stale")


def scrape(context: Context) -> bytes:
    return generate_latest(_Snapshot(context))


class _Snapshot(Collector):
    def __init__(self, context: Context) -> None:
        self._context = context

    def collect(self) -> Iterator[Metric]:
        context, puzzles = self._context, self._context.catalogue.available()
        try:
            with context.database.read() as connection:
                stored = [*_of_queue(connection), *_of_verification(connection, puzzles)]
        except StoreUnavailable:
            stored = []
        yield from stored
        up = {
            "database": bool(stored),
            "database_writes": bool(stored) and context.can_write(),
            "broker": context.scheduler.broker_error is None,
        }
        yield _gauge("dependency_up", "Whether this API process can use it.", "dependency", up)
        yield from _of_process(context, puzzles)


def _of_queue(connection: Connection) -> Iterator[Metric]:
    by_state = dict.fromkeys(get_args(JobState), 0) | jobs.count_by_state(connection)
    yield _gauge("jobs", "Jobs on record.", "state", by_state)

    queue = Counter(dict.fromkeys(map(str, OPEN_SHARD), 0))
    for group in shards.open_counts(connection):
        queue[group.state] += group.number
    yield _gauge("shards", "Shards of open jobs.", "state", queue)
    yield GaugeMetricFamily("gridproof_workers", "Live workers.", len(fleet.alive(connection)))

    about = "Time since an open job last made progress; 0 if none is open."
    stalled = jobs.seconds_without_progress(connection)
    yield GaugeMetricFamily("gridproof_queue_stalled_seconds", about, stalled)

    about = "Announcements on record. A failed one has run out of retries."
    yield _gauge("webhooks", about, "state", health.webhooks_by_state(connection))
    about = "Age of the oldest pending announcement; 0 if none is pending."
    delay = health.webhook_delay_seconds(connection)
    yield GaugeMetricFamily("gridproof_webhook_delay_seconds", about, delay)


def _of_verification(connection: Connection, puzzles: Sequence[Puzzle]) -> Iterator[Metric]:
    stored = {puzzle.id: coverage.of_puzzle(connection, puzzle) for puzzle in puzzles}
    counts = {(p, state): getattr(stored[p], state) for p in stored for state in _INSTANCE_STATES}
    about = "Stored instances. Only solved and impossible ones are served."
    yield _gauge("instances", about, "puzzle state", counts)

    audits = {p: audit for p in stored if (audit := health.last_audit(connection, p))}
    ages = {p: audit.age_seconds for p, audit in audits.items()}
    yield _gauge("last_audit_age_seconds", "Time since the last audit ended.", "puzzle", ages)
    verdicts = {
        (p, verdict): verdict == audit.verdict
        for p, audit in audits.items()
        for verdict in (*get_args(Outcome), "error")
    }
    yield _gauge("last_audit_verdict", "1 for what it found.", "puzzle verdict", verdicts)


def _of_process(context: Context, puzzles: Sequence[Puzzle]) -> Iterator[Metric]:
    build = {(__version__, platform.python_version()): 1}
    yield _gauge("build_info", "What this API process runs.", "version python", build)
    versions = {(p.id, str(p.solver_version), str(p.validator_version)): 1 for p in puzzles}
    labels = "puzzle solver_version validator_version"
    yield _gauge("puzzle_info", "The puzzles that this API process has.", labels, versions)

    about = "The period of automatic audits; 0 if they are off."
    period = context.settings.audit_every_seconds or 0
    yield GaugeMetricFamily("gridproof_audit_period_seconds", about, period)

    about = "Lookups of single answers that this API process has served."
    lookups = CounterMetricFamily("gridproof_lookups", about, labels=["result"])
    for result in ("hit", "miss"):
        lookups.add_metric([result], context.lookups[result])
    yield lookups
    yield from context.traffic.collect()


def _gauge(name: str, about: str, labels: str, values: Mapping[Any, float]) -> Metric:
    """Each key of `values` is one label's value, or a tuple if `labels` names several."""
    family = GaugeMetricFamily(f"gridproof_{name}", about, labels=labels.split())
    for key, value in values.items():
        family.add_metric(key if isinstance(key, tuple) else [key], value)
    return family
