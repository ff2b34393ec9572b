"""A grid plug-in's sweep on one worker, against a plain loop over its own functions."""

import runpy
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from benchmarks.baseline import Reference
from benchmarks.measuring import (
    MOST_ROUNDS,
    Row,
    empty_stack,
    scaled_side,
    servers_cpu_seconds,
    time_row,
    timed,
)
from gridproof import Impossible, Puzzle
from tests.support.stack import Stack

EXAMPLES = Path(__file__).parents[1] / "examples/plugin"


def _sizes(side: int) -> Iterator[dict[str, int]]:
    return ({"R": R, "C": C} for R, C in product(range(1, side + 1), repeat=2))


def _lamps(side: int) -> Iterator[dict[str, int]]:
    return ({"N": N, "K": K} for N in range(1, side + 1) for K in range(1, N * N + 1))


#: Each example, its instances, a side that takes the plain loop about 10 s, and its ratio in 2.0.0.
_PLUGINS = (
    ("distinct_jumps.py", _sizes, scaled_side(86, 4), 1.5),
    ("lamps.py", _lamps, scaled_side(54, 5), 2.1),
)


def against_plain_loop(_: Reference) -> Iterator[Row]:
    with empty_stack() as stack:
        stack.settings["puzzle_path"] = str(EXAMPLES)
        stack.start_up(workers=1)
        for file, instances, side, target in _PLUGINS:
            puzzle = runpy.run_path(str(EXAMPLES / file))["PUZZLE"]
            _sweep(stack, puzzle, 3)
            plain = partial(_plain_loop, puzzle, partial(instances, side))
            turns = [
                (*_sweep(stack, puzzle, side), timed(plain)) for _ in range(min(3, MOST_ROUNDS))
            ]
            job, cpu, loop = map(median, zip(*turns, strict=True))
            work = f"Plug-in {puzzle.id} 1..{side}, one worker"
            yield time_row(work, job, "plain loop", loop, f"at most {target}×")
            yield time_row("The same, CPU time of all processes", cpu, "plain loop", loop)


def _plain_loop(puzzle: Puzzle, instances: Callable[[], Iterator[dict[str, int]]]) -> None:
    for params in instances():
        result = puzzle.solve(**params)
        assert isinstance(result, Impossible) or puzzle.validate(result, **params).valid


def _sweep(stack: Stack, puzzle: Puzzle, side: int) -> tuple[float, float]:
    """Seconds by the clock, and of CPU."""
    stack.sql("DELETE FROM blocks")
    began, before = time.perf_counter(), servers_cpu_seconds()
    job = stack.client.submit(puzzle.id, R=(1, side), C=(1, side))
    assert stack.finish(job).verdict == "passed"
    return time.perf_counter() - began, servers_cpu_seconds() - before
