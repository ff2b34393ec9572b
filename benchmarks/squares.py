"""A cheap plug-in on ten million instances: to precompute, to store and to read.

Each store is filled once, by the first benchmark that needs it.
"""

import random
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.baseline import Reference
from benchmarks.lookups import Load, cache_lilypads, lilypads_paths, under_wrk
from benchmarks.measuring import (
    Row,
    cpu_timed,
    in_turns,
    memory_rows,
    scaled,
    servers_cpu_seconds,
    watching_memory,
)
from benchmarks.squares_problems import Squares, busy_for
from gridproof import Client
from tests.support.servers import free_port
from tests.support.stack import Stack

MANY, FEWER = scaled(10**7), scaled(10**6)
_SQUARES = Squares()
_NARROW_LAST, _NARROW_FIRST = Squares(names=("N", "K")), Squares(names=("K", "N"))
_HUNDRED_ROWS = Squares(names=("K", "N"), narrow=100)
_READS = 20


class Precomputed(NamedTuple):
    folder: TemporaryDirectory[str]
    cpu_seconds: float
    peaks: dict[str, float]
    size: int


def one_parameter(_: Reference) -> Iterator[Row]:
    yield from _against_plain_loop("`squares`", _SQUARES, MANY, 5)
    more, fewer = (_precomputed(_SQUARES, count).peaks for count in (MANY, FEWER))
    yield from memory_rows("The same", more, f"{FEWER:,} instances", fewer)


def with_a_narrow_parameter(_: Reference) -> Iterator[Row]:
    yield from _against_plain_loop("`squares` with N and then K=1-4", _NARROW_LAST, MANY, 5)
    yield from _against_plain_loop("`squares` with K=1-4 and then N", _NARROW_FIRST, MANY, 5)


def with_a_slow_solver(_: Reference) -> Iterator[Row]:
    slow = Squares(delay=busy_for(20e-6))
    yield next(_against_plain_loop("A solver of 20 µs", slow, 2 * FEWER, 1.5))


def _against_plain_loop(work: str, problem: Squares, count: int, target: float) -> Iterator[Row]:
    """The whole command is timed, with the start of its workers."""
    _precomputed(_SQUARES, 1)  # This fills the kernel cache, if need be.
    empty = _precomputed(_SQUARES, 4)
    start = empty.cpu_seconds
    loop, done = problem.plain_loop(count), _precomputed(problem, count)
    assert done.cpu_seconds - start > loop / 2, "The CPU time of some process was not counted."
    yield Row(
        f"{work}, `precompute` of {count:,}, CPU time of all processes",
        f"{done.cpu_seconds:.1f} s, of which {start:.1f} s to start",
        f"plain loop: {loop:.1f} s",
        f"{done.cpu_seconds / loop:.2f}×, or {(done.cpu_seconds - start) / loop:.2f}× once started",
        f"at most {target}×",
    )
    each = (done.size - empty.size) / count
    yield Row("The same, bytes of SQLite for each instance", f"{each:.2f}", target="at most 16")


def cached_lookups(_: Reference) -> Iterator[Row]:
    """Each puzzle has an API process of its own, so that neither empties the other's cache."""
    chance = random.Random(1)
    with _serving(_SQUARES, MANY) as stack:
        token = stack.settings["token"]
        cache_lilypads(stack.client)
        lilypads = partial(under_wrk, stack.folder, stack.url, lilypads_paths(), token)
        for count, megabytes in ((MANY // 100, 128), (MANY, 512), (MANY, 128)):
            stack.settings["cache_bytes"], port = megabytes * 2**20, free_port()
            api = stack.start_api(port)
            with Client(url := f"http://127.0.0.1:{port}", token) as client:
                client.lookup("squares", [{"N": N} for N in range(1, count, 50)])
            numbers = chance.choices(range(1, count + 1), k=200_000)
            paths = [f"/v1/puzzles/squares/answer?N={N}" for N in numbers]
            squares = partial(under_wrk, stack.folder, url, paths, token)
            ours, theirs = in_turns(partial(_rate, squares), partial(_rate, lilypads), rounds=3)
            api.terminate()
            work = f"Lookups of any of {count:,} of {MANY:,} `squares`, cache of {megabytes} MB"
            rates = f"{ours:,.0f}/s", f"Lilypads: {theirs:,.0f}/s"
            yield Row(work, *rates, f"{theirs / ours:.2f}× the time", "at most 1.5×, once cached")


def _rate(measure: Callable[[], Load]) -> float:
    load = measure()
    assert not load.errors
    return load.per_second


def short_reads(_: Reference) -> Iterator[Row]:
    """Where the rows lie far apart, each is in a block of its own."""
    with _serving(_SQUARES, MANY) as stack:
        yield _export(stack, f"100 neighbours of {MANY:,}", lambda n: [f"N={n}-{n + 99}"], MANY)
        yield _listing(stack, f"the first 10 of {MANY:,}", lambda n: [f"N=1-{MANY - n}"])
    with _serving(_NARROW_LAST, MANY) as stack:
        last, what = MANY // 4, f"with K=2, of {MANY:,}"
        yield _export(stack, f"100 {what}", lambda n: [f"N={n}-{n + 99}", "K=2"], last)
        yield _listing(stack, f"10 {what}", lambda n: [f"N=1-{last - n}", "K=2"])
    with _serving(_HUNDRED_ROWS, FEWER) as stack:
        last, what = FEWER // 100, f"with one value of the last parameter, of {FEWER:,}"
        yield _export(stack, f"100 {what}", lambda n: [f"N={n}"], last + 100)
        yield _listing(stack, f"10 {what}", lambda n: [f"N={n + 1}"])


def _export(stack: Stack, what: str, where: Callable[[int], list[str]], last: int) -> Row:
    starts = random.Random(1).choices(range(1, last - 99), k=_READS)

    def export(puzzle: str, where: list[str]) -> None:
        reply = stack.http.get(f"/v1/puzzles/{puzzle}/export", params={"where": where})
        assert len(reply.text.splitlines()) == 100, reply.text

    return _read_row(f"Exporting {what}", export, list(map(where, starts)))


def _listing(stack: Stack, what: str, where: Callable[[int], list[str]]) -> Row:
    def listing(puzzle: str, where: list[str]) -> None:
        query = {"where": where, "limit": 10}
        reply = stack.http.get(f"/v1/puzzles/{puzzle}/results", params=query)
        assert len(reply.json().get("items", ())) == 10, reply.text

    return _read_row(f"Listing {what}", listing, list(map(where, range(_READS))))


def _read_row(work: str, read: Callable[[str, list[str]], None], ranges: list[list[str]]) -> Row:
    """Each range is new to the server. The baseline is one block of 100 Lilypads answers."""

    def milliseconds(puzzle: str, ranges: list[list[str]]) -> float:
        read(puzzle, ranges[0])
        before = servers_cpu_seconds()
        for where in ranges[1:]:
            read(puzzle, where)
        return 1000 * (servers_cpu_seconds() - before) / len(ranges[1:])

    ours, base = milliseconds("squares", ranges), milliseconds("lilypads", [["R=10", "C=10"]] * 50)
    figures = f"{ours:.0f} ms", f"Lilypads 10×10: {base:.0f} ms", f"{ours / base:.1f}×"
    return Row(f"{work}, CPU time", *figures, "no more for a larger store")


@cache
def _precomputed(problem: Squares, count: int) -> Precomputed:
    folder = TemporaryDirectory()
    bounds = [f"--where={name}={low}-{high}" for name, (low, high) in problem.where(count).items()]
    with _stack(folder, problem) as stack, watching_memory() as peaks:

        def precompute() -> None:
            (report,) = stack.run_json("precompute", problem.id, "--all", *bounds, timeout=None)
            assert (report["verdict"], report["expected"]) == ("passed", count), report

        seconds = cpu_timed(precompute)
    return Precomputed(folder, seconds, peaks, (stack.home / "gridproof.db").stat().st_size)


@contextmanager
def _serving(problem: Squares, count: int) -> Iterator[Stack]:
    """An API on that store, to which Lilypads is added as the baseline."""
    with _stack(_precomputed(problem, count).folder, problem) as stack:
        sides = [] if problem == _SQUARES else ["--rows=10", "--cols=10"]
        stack.run("precompute", "lilypads", *sides)
        stack.settings["token"] = secrets.token_hex()
        stack.start_api()
        yield stack


def _stack(folder: TemporaryDirectory[str], problem: Squares) -> Stack:
    stack = Stack(folder.name)
    stack.settings["puzzle_path"] = problem.save(stack.folder / "plugins")
    return stack
