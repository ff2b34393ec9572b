"""What costly requests take from an API process, which is killed if it passes a cap on memory.

Each input meets a fresh process, so that the peak is its own.
"""

import json
import socket
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from benchmarks.baseline import Reference
from benchmarks.measuring import Row, empty_stack, in_turns, peak_megabytes, timed
from tests.support.stack import Process, Stack
from workers.queue.duties import Duty

CAP_MB, CAP_SECONDS = 1000, 120
COINS, LILYPADS = "/v1/puzzles/collect-all-coins", "/v1/puzzles/lilypads"
LARGEST = {"R": 1000, "C": 1000}
LARGEST_ANSWER = "/v1/puzzles/click-on-all/answer?R=1000&C=1000"
FULL = 16_000_000

#: Sends requests, and returns their statuses.
Load = Callable[[Stack], Iterable[int]]


def requests(_: Reference) -> Iterator[Row]:
    with empty_stack() as stack:
        up = stack.start_up()
        stack.finish(stack.client.submit("click-on-all", **LARGEST))
        stack.finish(stack.client.submit("lilypads", R=(1, 30), C=(1, 30)))
        up.terminate()
        for work, load in _loads():
            yield _measure(stack, work, load)
        yield from _growth(stack)


def _loads() -> Iterator[tuple[str, Load]]:
    bulk, check, in_check = (
        f"{COINS}/answers",
        f"{COINS}/check",
        '{"params":{"R":1,"C":3},"answer":',
    )
    zeros = _filled('{"instances":[', "0,", "0]}")
    yield "1.6 MB of `0` instances", _post(bulk, _filled('{"instances":[', "0,", "0]}", FULL // 10))
    yield "16 MB of `0` instances", _post(bulk, zeros)
    yield "16 MB of `0` instances, 30 at once", _post(bulk, zeros, 30)
    yield "16 MB of `{}` instances", _post(bulk, _filled('{"instances":[', "{},", "{}]}"))
    yield (
        "A 16 MB label with an emoji",
        _post("/v1/jobs", _filled('{"labels":{"a":"🙂', "a", '"}}')),
    )
    yield "A 16 MB `/check` of `[]`", _post(check, _filled(in_check + "[", "[],", "[]]}"))
    yield "A 16 MB `/check` of numbers", _post(check, _filled(in_check + "[", "300,", "0]}"))
    deepest = _filled(in_check + "[", "[" * 50 + "]" * 50 + ",", "0]}", 4_000_000)
    yield "A `/check` of as many lists as are allowed", _post(check, deepest)
    yield "16 MB `/check`s of text, 6 at once", _post(check, _filled(in_check + '"', "0 ", '"}'), 6)
    nested = _filled(in_check + "[", "[],", "[]]}", 250_000)
    yield "250 KB `/check`s of `[]`, 100 at once", _post(check, nested, 100)
    largest = json.dumps({"instances": [LARGEST] * 5}).encode()
    yield (
        "10 bulk lookups of 5 million cells",
        _post("/v1/puzzles/click-on-all/answers", largest, 10),
    )
    yield "50 largest answers, never read", _unread(LARGEST_ANSWER, 50)
    yield "50 exports, never read", _unread(f"{LILYPADS}/export?R=1-30&C=1-30", 50)
    yield "20 maps of 65,536 sizes", _unread(f"{COINS}/coverage?R=1-256&C=1-256", 20)
    yield "A query of 6,000 names", _unread("/v1/jobs?" + "&".join(f"k{n}" for n in range(6000)), 1)
    yield "1,100 event streams", _event_streams
    yield "16 MB of pipelined `GET /healthz`", _pipelined
    coins = {"puzzle": "collect-all-coins", "R": 1, "C": [1, 400_000]}
    yield "A job for coins 1×1..400,000", _post("/v1/jobs", json.dumps(coins).encode())


def _filled(start: str, item: str, end: str, size: int = FULL) -> bytes:
    return (start + item * (size // len(item)) + end).encode()


def _post(path: str, body: bytes, at_once: int = 1) -> Load:
    def load(stack: Stack) -> list[int]:
        options = {"headers": {"Content-Type": "application/json"}, "timeout": CAP_SECONDS}
        post = partial(stack.http.post, content=body, **options)
        with ThreadPoolExecutor(at_once) as pool:
            return list(pool.map(lambda _: post(path).status_code, range(at_once)))

    return load


def _unread(path: str, clients: int) -> Load:
    """Clients that read the status and nothing more, and all stay connected."""

    def load(stack: Stack) -> list[int]:
        with ExitStack() as opened:
            connect = partial(socket.create_connection, ("127.0.0.1", stack.port), CAP_SECONDS)
            connections = [opened.enter_context(connect()) for _ in range(clients)]
            for connection in connections:
                connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            return [int(connection.recv(12).split()[1]) for connection in connections]

    return load


def _pipelined(stack: Stack) -> Iterable[int]:
    """The sender gives up once the server has stopped taking its requests in."""
    requests = _filled("", "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", "")
    with socket.create_connection(("127.0.0.1", stack.port), timeout=3) as connection:
        with suppress(TimeoutError):
            connection.sendall(requests)
        return [int(connection.recv(12).split()[1])]


def _event_streams(stack: Stack) -> Iterable[int]:
    return _unread(f"/v1/jobs/{stack.client.submit('click-on-all').id}/events", 1100)(stack)


def _measure(stack: Stack, work: str, load: Load) -> Row:
    statuses: Counter[int] = Counter()
    with _capped_api(stack) as api:
        idle = peak_megabytes(api.popen.pid)
        seconds = timed(lambda: statuses.update(load(stack)))
        peak = peak_megabytes(api.popen.pid)
    replies = ", ".join(f"{count} × {status}" for status, count in sorted(statuses.items()))
    measured = f"{peak:.0f} MB, {seconds:.2f} s; {replies}"
    is_one_refusal = statuses.total() == 1 and min(statuses) >= 400
    target = f"under {300 if is_one_refusal else 500} MB"
    return Row(work, measured, f"idle: {idle:.0f} MB", f"{peak / idle:.2f}×", target)


def _growth(stack: Stack) -> Iterator[Row]:
    """Below the limits, ten times the size should take at most ten times as much."""

    def check(cells: int) -> Load:
        body = {"params": {"R": 1, "C": cells}, "answer": list(range(cells))}
        return _post(f"{COINS}/check", json.dumps(body).encode())

    def bulk(count: int) -> Load:
        instances = [{"R": 30, "C": 30, "r0": n % 30, "c0": n // 30 % 30} for n in range(count)]
        return _post(f"{LILYPADS}/answers", json.dumps({"instances": instances}).encode())

    for work, loads in (
        ("`/check` of a million moves, against a tenth", (check(10**5), check(10**6))),
        ("Bulk lookup of 1,000, against a tenth", (bulk(100), bulk(1000))),
    ):
        with _capped_api(stack) as api:
            idle, grown = peak_megabytes(api.popen.pid), []
            for load in loads:
                assert list(load(stack)) == [200]
                grown.append(peak_megabytes(api.popen.pid) - idle)
            small, large = in_turns(*(partial(timed, partial(load, stack)) for load in loads))
        measured, tenth = f"{large:.3f} s, +{grown[1]:.0f} MB", f"{small:.3f} s, +{grown[0]:.0f} MB"
        yield Row(work, measured, tenth, f"{large / small:.1f}×", "about 10×")


@contextmanager
def _capped_api(stack: Stack) -> Iterator[Process]:
    api = stack.start_api()

    def kill_if_past_the_cap() -> None:
        if api.popen.poll() is None and peak_megabytes(api.popen.pid) > CAP_MB:
            api.kill()

    try:
        with Duty("cap", 0.05, kill_if_past_the_cap):
            yield api
    finally:
        api.kill()
