"""Keep a plug-in's process at work on the next runs while this one packs and stores the last.

The process validates each answer as soon as it has solved it. That verdict is used only for a batch
that is equal, number for number, to the one that it was given on.
"""

from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gridproof.engine.batch import Batch
from gridproof.engine.plugin import solve_and_verify
from gridproof.puzzle import Puzzle
from gridproof.space import Run
from gridproof.verdict import Verdict


class Prepared(NamedTuple):
    run: Run
    results: tuple[Any, ...]
    verdicts: tuple[Verdict | None, ...]
    """None for a claim that no certificate proves."""
    counts: tuple[int | None, ...]


def prepare(puzzle: Puzzle, groups: Iterable[list[Run]]) -> Generator[Prepared, None, None]:
    """Each group is one exchange, which begins before the group before it is handed out."""

    def exchange(runs: list[Run]) -> list[Prepared]:
        rows = solve_and_verify(puzzle, [case for run in runs for case in run.cases(puzzle)])
        return [Prepared(run, *zip(*islice(rows, run.instances), strict=True)) for run in runs]

    with ThreadPoolExecutor(1) as thread:
        ready: list[Prepared] = []
        for runs in groups:
            pending = thread.submit(exchange, runs)
            yield from ready
            ready = pending.result()
        yield from ready


def is_same(a: Batch, b: Batch) -> bool:
    arrays = ((a.numbers, b.numbers), (a.offsets, b.offsets), (a.picks, b.picks))
    return a.claims == b.claims and all(np.array_equal(*pair) for pair in arrays)
