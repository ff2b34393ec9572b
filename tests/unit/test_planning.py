from hypothesis import given
from hypothesis import strategies as st

from db.block_format import block_around
from gridproof import registry
from gridproof.space import Domain
from workers.kinds.sweep import planning

sides = st.tuples(st.integers(1, 100), st.integers(0, 4)).map(lambda s: (s[0], s[0] + s[1]))


@given(st.sampled_from(list(registry.BUILTIN.values())), sides, sides)
def test_shards_hold_every_block_once_and_in_order(puzzle, R, C):
    domain = Domain.checked(puzzle, R, C)
    shards = planning.plan(puzzle, domain.runs())
    planned = [
        block for shard in shards for run in shard.runs for block in planning.blocks_in(puzzle, run)
    ]
    assert planned == [block for run in domain.runs() for block in planning.blocks_in(puzzle, run)]
    assert all(block == block_around(puzzle, block[:3]) for block in planned)
    assert sum(shard.instances for shard in shards) == domain.instances


def test_shards_are_balanced_by_work_and_shrink_at_the_end():
    puzzle = registry.get("lilypads")
    costs = [shard.cost for shard in planning.plan(puzzle, Domain.standard(puzzle).runs())]
    assert max(costs) < 1.5 * min(costs[:-10])
    assert costs[-2] < costs[0] / 2
