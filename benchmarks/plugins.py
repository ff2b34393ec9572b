"""A plug-in's sweep on one worker, against a plain loop over its own functions."""

import runpy
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.baseline import Reference
from benchmarks.measuring import Row, empty_stack, in_turns, time_row, timed
from gridproof import Impossible, Puzzle
from gridproof.domain import Domain
from tests.support.stack import Stack

EXAMPLES = Path(__file__).parents[1] / "examples/plugin"

#: For each example, the longest side of a domain that takes the plain loop over 10 s.
SIDES = {"distinct_jumps.py": 86, "lamps.py": 54}


def plain_loop(puzzle: Puzzle, side: int) -> None:
    for run in Domain.select(puzzle, puzzle.space.where_sides((1, side), (1, side))).runs():
        for params in puzzle.space.instances(run):
            result = puzzle.solve(**params)
            assert isinstance(result, Impossible) or puzzle.validate(result, **params).valid


def sweep(stack: Stack, puzzle: Puzzle, side: int) -> None:
    stack.sql("DELETE FROM blocks")
    job = stack.client.submit(puzzle.id, R=(1, side), C=(1, side))
    assert stack.finish(job).verdict == "passed"


def against_plain_loop(_: Reference) -> Iterator[Row]:
    with empty_stack() as stack:
        stack.settings["puzzle_path"] = str(EXAMPLES)
        stack.start_up(workers=1)
        for file, side in SIDES.items():
            puzzle = runpy.run_path(str(EXAMPLES / file))["PUZZLE"]
            sweep(stack, puzzle, 3)
            ways = partial(sweep, stack, puzzle, side), partial(plain_loop, puzzle, side)
            job, loop = in_turns(*(partial(timed, way) for way in ways), rounds=3)
            work = f"Plug-in {puzzle.id} 1..{side}, one worker"
            yield time_row(work, job, "plain loop", loop, "at most 1.6×")
