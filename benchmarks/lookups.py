"""GET …/answer for uniformly random Lilypads instances: one API process, 16 connections of wrk."""

import random
import secrets
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice, product
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlencode

import httpx
import orjson

from benchmarks.baseline import Reference
from benchmarks.measuring import MOST_ROUNDS, ROUNDS, STACKS, Row, empty_stack, in_turns, timed
from gridproof import Client
from tests.support.programs import need
from tests.support.servers import free_port
from tests.support.stack import Stack
from tests.support.waiting import eventually

_BULK = 1000
_SIDES = range(1, 51)


class Load(NamedTuple):
    per_second: float
    p99_ms: float
    errors: float


def throughput(_: Reference) -> Iterator[Row]:
    for kind in STACKS:
        with empty_stack(kind) as stack, _bare_app() as bare_url:
            stack.settings["token"] = secrets.token_hex()
            stack.start_api()
            stack.start_workers(2)
            stack.finish(stack.client.submit("lilypads"))
            created = stack.http.post("/v1/tokens", json={"name": "reader", "role": "read"})
            paths = lilypads_paths()
            load_of, token = partial(under_wrk, stack.folder), stack.settings["token"]
            load = partial(load_of, stack.url, paths, token)
            measures = (
                load,
                partial(load_of, stack.url, paths, created.json()["token"]),
                partial(load_of, bare_url, ["/"], token),
                partial(load_of, bare_url, ["/constant"], token),
            )

            cold = load()
            cache_lilypads(stack.client)
            rounds = range(min(ROUNDS, MOST_ROUNDS))
            turns = [[measure() for measure in measures] for _ in rounds]
            ours, named, bare, constant = map(_medians, zip(*turns, strict=True))
            bulk, by_client = _in_bulk(stack), _through_the_client(stack)
            busy = _during_a_sweep(stack, load)
        assert not cold.errors + sum(load.errors for turn in turns for load in turn)

        yield _rate_row(f"Lookups, {kind}", ours, bare, "at least 0.7×")
        yield _rate_row("Lookups with a named token", named, bare, "at least 0.7×")
        yield _rate_row("A bare route with a constant reply of that size", constant, bare)
        yield _rate_row("Lookups in the first 3 s, with an empty cache", cold, bare)
        yield _p99_row("Lookups' p99", ours, "empty route", bare, "at most 4×")
        work = f"Lookups' p99 during a forced sweep ({busy.errors:.0f} errors)"
        yield _p99_row(work, busy, "idle", ours, "no errors")
        for work, (many, one) in {
            f"Lookups of {_BULK:,} to a call": (bulk, ours.per_second),
            f"`Client.lookup` of {_BULK:,}, against `Client.answer`": by_client,
        }.items():
            yield Row(work, f"{many:,.0f}/s", f"single: {one:,.0f}/s", f"{many / one:.2f}×")


def lilypads_paths() -> list[str]:
    queries = map(urlencode, islice(_random_instances(), 200_000))
    return [f"/v1/puzzles/lilypads/answer?{query}" for query in queries]


def cache_lilypads(client: Client) -> None:
    sizes = product(_SIDES, _SIDES)
    client.lookup("lilypads", [{"R": R, "C": C, "r0": 0, "c0": 0} for R, C in sizes])


def _through_the_client(stack: Stack) -> tuple[float, float]:
    """Answers a second for one program, which parses them: in bulk, and one at a time."""
    instances, client = list(islice(_random_instances(), _BULK)), stack.client
    many, one = in_turns(
        partial(timed, lambda: client.lookup("lilypads", instances)),
        partial(timed, lambda: [client.answer("lilypads", **params) for params in instances]),
        rounds=3,
    )
    return _BULK / many, _BULK / one


def _in_bulk(stack: Stack) -> float:
    """Answers a second. As with wrk, the replies are received but not parsed."""
    instances = _random_instances()
    bodies = [orjson.dumps({"instances": list(islice(instances, _BULK))}) for _ in range(50)]

    def post(body: bytes) -> None:
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        reply = stack.http.post("/v1/puzzles/lilypads/answers", content=body, headers=headers)
        assert reply.is_success
        assert b'"error":null' in reply.content[-100:]

    with ThreadPoolExecutor(2) as pool:
        return _BULK * len(bodies) / timed(lambda: list(pool.map(post, bodies)))


def _during_a_sweep(stack: Stack, measure: Callable[[], Load]) -> Load:
    sweeps = [stack.client.submit("lilypads", force=True) for _ in range(6)]
    load = measure()
    assert any(stack.client.job(job.id).state == "running" for job in sweeps)
    return load


def _random_instances() -> Iterator[dict[str, int]]:
    chance = random.Random(1)
    while True:
        R, C = chance.choices(_SIDES, weights=_SIDES, k=2)  # a size has R * C instances
        yield {"R": R, "C": C, "r0": chance.randrange(R), "c0": chance.randrange(C)}


def _medians(loads: Sequence[Load]) -> Load:
    return Load(*map(median, zip(*loads, strict=True)))


def under_wrk(folder: Path, url: str, paths: list[str], token: str) -> Load:
    (listed := folder / "paths").write_text("\n".join(paths))
    script = Path(__file__).with_name("paths.lua")
    header = f"Authorization: Bearer {token}"
    command = [need("wrk"), "-t1", "-c16", "-d3s", "-H", header, "-s", script, url, "--", listed]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return Load(*map(float, output.splitlines()[-1].split()))


@contextmanager
def _bare_app() -> Iterator[str]:
    port = free_port()
    options = ["--port", str(port), "--no-access-log", "--no-server-header", "--no-proxy-headers"]
    options += ["--http", "h11"]  # The API runs on this too.
    command = [sys.executable, "-m", "uvicorn", "benchmarks.bare_app:app", *options]
    url = f"http://127.0.0.1:{port}"

    def answers() -> bool:
        with suppress(httpx.TransportError):
            return httpx.get(url, trust_env=False).is_success
        return False

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(answers)
            yield url
        finally:
            server.kill()


def _rate_row(work: str, ours: Load, bare: Load, target: str = "") -> Row:
    rates = f"{ours.per_second:,.0f}/s", f"empty route: {bare.per_second:,.0f}/s"
    return Row(work, *rates, f"{ours.per_second / bare.per_second:.2f}×", target)


def _p99_row(work: str, ours: Load, against: str, other: Load, target: str) -> Row:
    times = f"{ours.p99_ms:.1f} ms", f"{against}: {other.p99_ms:.1f} ms"
    return Row(work, *times, f"{ours.p99_ms / other.p99_ms:.2f}×", target)
