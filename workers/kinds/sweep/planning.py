"""Cut a job into shards of about equal cost.

Cost is counted in steps of the quickest kernel. Shards are short, so that a single answer never
waits long behind one, and get shorter towards the end, so that workers finish together.
"""

from collections.abc import Iterable, Iterator

from db.results.block_format import instances_per_block
from gridproof.engine.sweeping import engine_for
from gridproof.puzzle import Puzzle
from gridproof.space import Portion, Run, cut

_SHARD_COST = 320_000_000  # about a fifth of a second, against 25 ms to publish, claim and commit
_MAX_SHARDS = 20_000


def blocks_in(puzzle: Puzzle, run: Run) -> Iterator[Run]:
    step = instances_per_block(puzzle, run.R, run.C)
    for start in range(run.start, run.stop, step):
        yield Run(run.R, run.C, start, min(start + step, run.stop))


def plan(puzzle: Puzzle, runs: Iterable[Run]) -> list[Portion]:
    """Runs are cut only between blocks. There is always a shard, if only an empty one."""
    engine, runs = engine_for(puzzle), list(runs)

    def per_block(run: Run) -> int:
        return instances_per_block(puzzle, run.R, run.C)

    def price(run: Run) -> int:
        return engine.cost(run, per_block(run))

    largest = max(_SHARD_COST, sum(run.instances * price(run) for run in runs) // _MAX_SHARDS)
    shards = cut(
        runs,
        price,
        budget=lambda remaining: min(largest, max(largest, remaining) // 4),
        grain=per_block,
    )
    return list(shards) or [Portion([], 0, 0)]
