"""Cut a job into shards of about equal cost.

Cost is counted in steps of the quickest kernel. Shards are short, so that a single answer never
waits long behind one, and get shorter towards the end, so that workers finish together.
"""

from collections.abc import Iterable, Iterator
from functools import partial

from db.block_format import instances_per_block
from gridproof.engine.sweeping import SEARCH_CELLS
from gridproof.puzzle import Puzzle
from gridproof.puzzles.builtin import BuiltinPuzzle
from gridproof.space import Portion, Run, cut, instance_count

_SHARD_COST = 160_000_000  # about a fifth of a second, against 25 ms to publish, claim and commit
_MAX_SHARDS = 20_000
_BLOCK_COST = 250_000
_SEARCH_STATE_COST = 250


def blocks_in(puzzle: Puzzle, run: Run) -> Iterator[Run]:
    step = instances_per_block(puzzle, run.R, run.C)
    for start in range(run.start, run.stop, step):
        yield Run(run.R, run.C, start, min(start + step, run.stop))


def plan(puzzle: Puzzle, runs: Iterable[Run]) -> list[Portion]:
    """Runs are cut only between blocks. There is always a shard, if only an empty one."""
    runs, price = list(runs), partial(_cost_per_instance, puzzle)
    largest = max(_SHARD_COST, sum(run.instances * price(run) for run in runs) // _MAX_SHARDS)
    shards = cut(
        runs,
        price,
        budget=lambda remaining: min(largest, max(largest, remaining) // 4),
        grain=lambda run: instances_per_block(puzzle, run.R, run.C),
    )
    return list(shards) or [Portion([], 0, 0)]


def _cost_per_instance(puzzle: Puzzle, run: Run) -> int:
    cells = run.R * run.C
    if not isinstance(puzzle, BuiltinPuzzle):
        return 500 * cells + 50_000  # plain Python, in another process
    overhead = _BLOCK_COST + (_SEARCH_STATE_COST << cells if cells <= SEARCH_CELLS else 0)
    if instance_count(puzzle, run.R, run.C) == 1:
        return 8 * cells + overhead  # a lone answer has no neighbours to be copied from
    per_block = min(cells, instances_per_block(puzzle, run.R, run.C))
    return (1 if per_block == cells else 3) * cells + overhead // per_block
