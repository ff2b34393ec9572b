"""Walking, counting and describing a range, against a plain list of its instances."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridproof import Puzzle
from gridproof.domain import SWEPT, Domain
from gridproof.engine.members import Members
from gridproof.errors import LimitExceeded
from gridproof.space import counting


def puzzle_with(**fields):
    return Puzzle(id="a", rules="", solve=list, validate=list, **fields)


SIDES = {"rows": range(1, 4), "cols": range(1, 4)}
SHAPES = [
    puzzle_with(parameters={"A": range(-6, 7, 3), "B": [5, -1, 2], "C": range(2)}),
    puzzle_with(parameters={"A": range(-2, 5), "B": lambda A: range(A), "C": lambda B: [B, 4]}),
    puzzle_with(parameters=dict.fromkeys("ABC", range(5)), allowed=lambda A, B, C: A * B % 3 == C),
    puzzle_with(parameters=("R", "C", "r0", "c0"), **SIDES),
    puzzle_with(
        parameters=("N", "A", "B"),
        ranges=lambda N: {"A": range(-1, N), "B": range(0, 2 * N, 2)},
        **SIDES,
    ),
]


def listed(space, where, earlier=()):
    params = dict(zip(space.names, earlier, strict=False))
    if len(earlier) == len(space.names):
        return [earlier] if space.allows(params) else []
    return [row for v in space.values(params, where) for row in listed(space, where, (*earlier, v))]


@st.composite
def ranges(draw):
    puzzle = draw(st.sampled_from(SHAPES))
    bounds = st.tuples(st.integers(1, 3), st.integers(0, 3)).map(lambda b: (b[0], sum(b)))
    where = draw(st.dictionaries(st.sampled_from(puzzle.space.names), bounds))
    return puzzle.space, {**puzzle.space.standard, **where}


@given(ranges(), st.data())
def test_every_way_through_a_range_meets_the_same_instances(chosen, data):
    space, where = chosen
    rows = listed(space, where)
    addresses = list(map(space.address, rows))
    assert list(space.addresses(where)) == addresses == sorted(addresses)
    assert [tuple(p.values()) for run in space.runs(where) for p in space.instances(run)] == rows
    assert all(map(space.holds, addresses))
    if rows:
        ends = st.integers(0, len(rows) - 1)
        first, last = sorted(data.draw(st.tuples(ends, ends)))
        span = addresses[first], addresses[last]
        assert list(space.addresses(where, span)) == addresses[first : last + 1]

        block = [a for a in space.addresses({}) if space.may_share_a_block(addresses[0], a)]
        if block:
            members = Members.of(block)
            found = [members[place] for place in members.matching(space, where)]
            assert found == [address for address in block if address in addresses]


@given(ranges())
def test_a_count_and_its_stretches_hold_the_same_instances(chosen):
    space, where = chosen
    rows = listed(space, where)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(counting, "_STRETCH", 5)
        monkeypatch.setattr(counting, "_MOST_STRETCHES", 10**9)
        extent, stretches = counting.walk(space, where, 10**6, 10**6)
    assert extent.instances == len(rows)
    assert [*extent.bounds.values()] == [(min(c), max(c)) for c in zip(*rows, strict=True)]
    walked = [list(space.addresses(where, stretch.span)) for stretch in stretches]
    assert list(map(len, walked)) == [stretch.instances for stretch in stretches]
    assert [a for part in walked for a in part] == list(map(space.address, rows))


def test_real_instances_are_counted_against_the_threshold():
    thin = puzzle_with(
        parameters=dict.fromkeys("AB", range(1, 1101)), allowed=lambda A, B: (A * A + B) % 1009 == 0
    )
    domain = Domain.select(thin, {"A": (-5, 5000)})
    assert (domain.sampled, domain.describe()) == (False, "All 1,210 instances with A=1-1100.")


@pytest.mark.parametrize(
    ("instances", "asked", "is_sampled"),
    [
        (10**5, {}, False),
        (10**5 + 1, {}, True),
        (10**7, {"threshold": SWEPT}, False),
        (10**7 + 1, {"threshold": SWEPT}, True),
        (10**9, {"all": True}, False),
        (50, {"sample": 50}, False),
        (51, {"sample": 50}, True),
    ],
)
def test_what_is_sampled(instances, asked, is_sampled):
    domain = Domain.select(puzzle_with(parameters={"N": range(instances)}), {}, **asked)
    assert domain.sampled == domain.looks_sampled == is_sampled


@pytest.mark.parametrize("more", [{}, {"allowed": lambda N: 1 / 0}])
def test_all_is_refused_past_the_limit_without_a_walk(more):
    domain = Domain.select(puzzle_with(parameters={"N": range(10**9 + 1)}, **more), {}, all=True)
    with pytest.raises(LimitExceeded, match=r"1,000,000,000 instances.*GRIDPROOF_MAX_INSTANCES"):
        domain.require_within_limits()


def test_a_sample_says_how_many_there_are_and_how_to_get_them_all():
    puzzle = replace(puzzle_with(parameters={"N": range(10**40)}), solve=lambda N: [1])
    assert Domain.select(puzzle, {"N": (-7, 1999)}, sample=9).describe() == (
        "Only a sample: 9 of the 2,000 instances with N=0-1999 (seed 0). --all tries every one."
    )
    assert "of the 1.0×10^40 instances" in Domain.select(puzzle, {}, sample=9).describe()


def test_very_many_instances_are_put_in_order_by_runs():
    space = puzzle_with(parameters={"N": range(-(10**8), 10**8)}).space
    ordered = space.smallest_first(space.runs({}))
    assert sum(run.instances for run in ordered) == 2 * 10**8
    assert max(map(abs, (ordered[0].start, ordered[0].stop))) <= 4000
