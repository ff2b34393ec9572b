"""Counts and latency of requests, by route.

Only the event loop records, so plain numbers do. prometheus_client's own histogram takes locks,
and would add several microseconds to every lookup.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily

from services.api.endpoints import Endpoint

_BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)


class Traffic:
    def __init__(self) -> None:
        self._counts: defaultdict[tuple[Endpoint, int, int], int] = defaultdict(int)
        self._seconds: defaultdict[Endpoint, float] = defaultdict(float)

    def record(self, endpoint: Endpoint, status: int, seconds: float) -> None:
        self._counts[endpoint, status, bisect_left(_BOUNDS, seconds)] += 1
        self._seconds[endpoint] += seconds

    def collect(self) -> Iterator[Metric]:
        by_status: Counter[tuple[str, str, str]] = Counter()
        by_bucket: defaultdict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        total_seconds: defaultdict[tuple[str, str], float] = defaultdict(float)
        # The copies are atomic, which matters because a scrape runs in a thread.
        for (endpoint, status, bucket), count in self._counts.copy().items():
            by_status[endpoint.method, endpoint.route, str(status)] += count
            by_bucket[endpoint.method, endpoint.route][bucket] += count
        for endpoint, seconds in self._seconds.copy().items():
            total_seconds[endpoint.method, endpoint.route] += seconds

        requests = CounterMetricFamily(
            "gridproof_http_requests",
            "Requests that this API process has answered.",
            labels=["method", "route", "status"],
        )
        for labels, count in sorted(by_status.items()):
            requests.add_metric(labels, count)
        yield requests

        latency = HistogramMetricFamily(
            "gridproof_http_request_duration_seconds",
            "Time until the reply began, so that a long stream does not count as slow.",
            labels=["method", "route"],
        )
        bounds = [*map(str, _BOUNDS), "+Inf"]
        for route, counts in sorted(by_bucket.items()):
            up_to = accumulate(counts[bucket] for bucket in range(len(bounds)))
            latency.add_metric(route, list(zip(bounds, up_to, strict=True)), total_seconds[route])
        yield latency
