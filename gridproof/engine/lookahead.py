"""Keep a plug-in's process at work on the next runs while this one packs and stores the last.

The process validates each answer as soon as it has solved it. That verdict is used only for a batch
that is equal, number for number, to the one that it was given on.
"""

from collections.abc import Collection, Generator
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gridproof.engine.batch import Batch
from gridproof.plugins.proxy import solve_and_verify
from gridproof.puzzle import Puzzle
from gridproof.space import Run
from gridproof.verdict import Verdict


class Prepared(NamedTuple):
    run: Run
    results: tuple[Any, ...]
    verdicts: tuple[Verdict | None, ...]
    """None for a claim that no certificate proves."""
    counts: tuple[int | None, ...]


def prepare(puzzle: Puzzle, runs: Collection[Run]) -> Generator[Prepared, None, None]:
    """All runs are asked for at once, and each is handed out as soon as it is complete."""
    cases = [case for run in runs for case in run.cases(puzzle)]
    with closing(solve_and_verify(puzzle, cases)) as rows:
        for count, run in enumerate(runs, 1):
            # The last run reads on to the end of the reply, or its process would count as busy.
            own = rows if count == len(runs) else islice(rows, run.instances)
            yield Prepared(run, *zip(*own, strict=True))


def is_same(a: Batch, b: Batch) -> bool:
    arrays = ((a.numbers, b.numbers), (a.offsets, b.offsets), (a.picks, b.picks))
    return a.claims == b.claims and all(np.array_equal(*pair) for pair in arrays)
