"""Metrics, derived from SQL when scraped, so that every API process reports the same."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import get_args

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from db import coverage, fleet, jobs, shards
from db.errors import StoreUnavailable
from db.schema import OPEN_SHARD
from gridproof.client.resources import JobState
from services.api.context import Context

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def scrape(context: Context) -> bytes:
    return generate_latest(_Snapshot(context))


class _Snapshot(Collector):
    def __init__(self, context: Context) -> None:
        self._context = context

    def collect(self) -> Iterator[Metric]:
        try:
            stored = list(self._from_database())
        except StoreUnavailable:
            stored = []
        yield from stored
        up = {"database": bool(stored), "broker": self._context.scheduler.broker_error is None}
        yield _gauge("dependency_up", "Whether this API process reaches it.", "dependency", up)

        about = "Lookups of single answers that this API process has served."
        lookups = CounterMetricFamily("gridproof_lookups", about, labels=["result"])
        for result in ("hit", "miss"):
            lookups.add_metric([result], self._context.lookups[result])
        yield lookups

    def _from_database(self) -> Iterator[Metric]:
        puzzles = self._context.catalogue.available()
        with self._context.database.read() as connection:
            by_state = dict.fromkeys(get_args(JobState), 0) | jobs.count_by_state(connection)
            yield _gauge("jobs", "Jobs on record.", "state", by_state)

            queue = Counter(dict.fromkeys(map(str, OPEN_SHARD), 0))
            for group in shards.open_counts(connection):
                queue[group.state] += group.number
            yield _gauge("shards", "Shards of open jobs.", "state", queue)

            workers = len(fleet.alive(connection))
            yield GaugeMetricFamily("gridproof_workers", "Live workers.", workers)

            about = "Time since an open job last made progress; 0 if none is open."
            stalled = jobs.seconds_without_progress(connection)
            yield GaugeMetricFamily("gridproof_queue_stalled_seconds", about, stalled)

            about = "Stored instances. Only solved and impossible ones are served."
            instances = GaugeMetricFamily("gridproof_instances", about, labels=["puzzle", "state"])
            for puzzle in puzzles:
                for state, count in coverage.of_puzzle(connection, puzzle)._asdict().items():
                    instances.add_metric([puzzle.id, state], count)
            yield instances


def _gauge(name: str, about: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"gridproof_{name}", about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
