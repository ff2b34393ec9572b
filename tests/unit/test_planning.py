import pytest
from hypothesis import given
from hypothesis import strategies as st

from db.results.addressing import block_around
from gridproof import registry
from gridproof.domain import Domain
from gridproof.errors import LimitExceeded
from gridproof.settings.model import Settings
from gridproof.space import Portion, Run
from workers.kinds.sweep import planning

PADS = registry.get("lilypads")

sides = st.tuples(st.integers(1, 100), st.integers(0, 2)).map(lambda s: (s[0], s[0] + s[1]))


def planned(name, max_store_bytes=4 * 2**30, **where):
    domain = Domain.select(registry.get(name), where)
    return [
        Portion([Run(a[:-1], a[-1], b[-1] + 1) for a, b in shard.work], shard.instances, shard.cost)
        for shard in planning.shards(
            planning.of_range(domain, Settings(max_store_bytes=max_store_bytes))
        )
    ]


@pytest.mark.parametrize(
    ("size", "number", "start", "stop"),
    [
        ((80, 80), 6399, 0, 6400),
        ((81, 81), 0, 0, 159),
        ((81, 81), 6560, 6519, 6561),
        ((1000, 600), 599_405, 599_405, 599_406),
    ],
)
def test_sizes_are_cut_into_the_blocks_that_stores_already_hold(size, number, start, stop):
    assert block_around(PADS.space, (*size, number)) == Run(size, start, stop)


@given(sides, sides)
def test_shards_hold_every_instance_once_and_in_order_and_divide_no_block(R, C):
    shards = planned("lilypads", R=R, C=C)
    runs = [run for shard in shards for run in shard.runs]
    sizes = [(r, c) for r in range(R[0], R[1] + 1) for c in range(C[0], C[1] + 1)]
    assert [(run.group, n) for run in runs for n in run.numbers] == [
        ((r, c), n) for r, c in sizes for n in range(r * c)
    ]
    assert sum(shard.instances for shard in shards) == sum(r * c for r, c in sizes)
    for run in runs:
        cells = run.group[0] * run.group[1]
        per_block = cells if sum(run.group) * cells <= 2**20 else 2**20 // cells
        assert run.start % per_block == 0


def test_shards_replay_about_equally_many_moves_and_shrink_at_the_end():
    moves = [
        sum(run.instances * run.group[0] * run.group[1] for run in shard.runs)
        for shard in planned("lilypads")
    ]
    assert sum(moves) == 1_842_555_625
    assert max(moves) < 320_000_000
    assert moves[-2] < max(moves) / 2


def test_a_part_of_each_size_costs_as_much_as_the_whole():
    part, whole = planned("lilypads", r0=(0, 0), c0=(0, 0)), planned("lilypads")
    assert sum(shard.instances for shard in part) == 2500
    assert [shard.cost for shard in part] == [shard.cost for shard in whole]


@pytest.mark.parametrize(
    ("name", "where", "limit"),
    [
        ("collect-all-coins", {"R": (1, 1), "C": (1, 400_000)}, "MAX_SIZES"),
        ("collect-all-coins", {"R": (1, 1), "C": (300_001, 302_000)}, "MAX_STORE_BYTES"),
        ("collect-all-coins", {"R": (301, 400), "C": (201, 250)}, "MAX_STORE_BYTES"),
        ("lilypads", {"R": (1, 98), "C": (1, 98)}, "MAX_STEPS"),
    ],
)
def test_an_oversized_sweep_is_refused(name, where, limit):
    with pytest.raises(LimitExceeded, match=limit):
        planned(name, max_store_bytes=10**6, **where)


def test_the_limit_on_steps_counts_the_whole_blocks_that_a_range_touches():
    domain = Domain.select(PADS, {"r0": (0, 0), "c0": (0, 0)})
    with pytest.raises(LimitExceeded, match="MAX_STEPS"):
        planning.of_range(domain, Settings(max_steps=10**8))


@pytest.mark.parametrize(("name", "side"), [("lilypads", 97), ("collect-all-coins", 200)])
def test_a_large_sweep_that_compresses_well_fits(name, side):
    assert planned(name, R=(1, side), C=(1, side))[-1].runs[-1].group == (side, side)


@given(st.integers(1, 29))
def test_a_portion_splits_without_losing_anything(count):
    first, rest = Portion([Run((2, 5), 0, 10), Run((4, 5), 0, 20)], 30, 500).split(count)
    numbers = [(run.group, n) for part in (first, rest) for run in part.runs for n in run.numbers]
    assert numbers == [((R, 5), n) for R in (2, 4) for n in range(5 * R)]
    assert sum(run.instances for run in first.runs) == first.instances == count
    assert (first.instances + rest.instances, first.cost + rest.cost) == (30, 500)
