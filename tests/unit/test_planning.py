import pytest
from hypothesis import given
from hypothesis import strategies as st

from db.results.block_format import block_around
from gridproof import registry
from gridproof.errors import LimitExceeded
from gridproof.settings import Settings
from gridproof.space import Domain, Portion, Run
from workers.kinds.sweep import limits, planning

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


@pytest.mark.parametrize(
    ("name", "R", "C", "limit"),
    [
        ("collect-all-coins", 1, (1, 400_000), "MAX_SIZES"),
        ("collect-all-coins", 1, (300_001, 400_000), "MAX_STORE_BYTES"),
        ("collect-all-coins", (2, 400), (2, 250), "MAX_STORE_BYTES"),
        ("lilypads", (1, 98), (1, 98), "MAX_STEPS"),
    ],
)
def test_an_oversized_sweep_is_refused(name, R, C, limit):
    with pytest.raises(LimitExceeded, match=limit):
        limits.check(Domain.checked(registry.get(name), R, C), Settings())


@pytest.mark.parametrize(("name", "side"), [("lilypads", 97), ("collect-all-coins", 200)])
def test_a_large_sweep_that_compresses_well_fits(name, side):
    limits.check(Domain.checked(registry.get(name), (1, side), (1, side)), Settings())


@given(st.integers(1, 29))
def test_a_portion_splits_without_losing_anything(count):
    first, rest = Portion([Run(2, 5, 0, 10), Run(4, 5, 0, 20)], 30, 500).split(count)
    numbers = [(run.R, n) for part in (first, rest) for run in part.runs for n in run.numbers]
    assert numbers == [(R, n) for R in (2, 4) for n in range(5 * R)]
    assert sum(run.instances for run in first.runs) == first.instances == count
    assert (first.instances + rest.instances, first.cost + rest.cost) == (30, 500)
