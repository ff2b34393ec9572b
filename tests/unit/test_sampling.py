"""Spaces of a few integers, their samples, and shrinking."""

import math
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridproof import Impossible, Puzzle, Verdict, registry
from gridproof.domain import Domain
from gridproof.errors import InvalidInput
from gridproof.sampling import draw, shrink


def puzzle_of(parameters, impossible=lambda **_: False, **fields):
    return Puzzle(
        id="numbers",
        rules="",
        parameters=parameters,
        solve=lambda **params: Impossible() if impossible(**params) else [1],
        validate=lambda answer, **_: Verdict.accept(),
        **fields,
    )


def covered(domain):
    space = domain.puzzle.space
    return [tuple(p.values()) for run in domain.runs_smallest_first() for p in space.instances(run)]


SQUARES = puzzle_of(
    {"N": range(1, 10**12 + 1), "K": lambda N: range(1, min(N, 10**6) + 1)},
    allowed=lambda N, K: N <= 100 * K * K,
    samples=[(123_456, 789)],
)


def test_a_small_range_is_exhausted_smallest_first():
    signed = range(-2, 3)
    puzzle = puzzle_of({"X": signed, "Y": [1, -1, 0]}, allowed=lambda X, Y: math.gcd(X, Y) == 1)
    domain = Domain.select(puzzle, {"X": (0, 9)})
    assert covered(domain) == [(0, -1), (0, 1), (1, 0), (1, -1), (1, 1), (2, -1), (2, 1)]
    assert (domain.sampled, domain.describe()) == (False, "All 7 instances with X=0-9.")


@pytest.mark.parametrize(
    ("size", "words"),
    [
        (5, "the one in which each parameter has its smallest value"),
        (20, "all 4 in which each parameter is within a step of its smallest value"),
        (45, "all 9 in which each parameter is within 2 steps of its smallest value"),
    ],
)
def test_a_sample_says_which_small_instances_it_exhausts(size, words):
    puzzle = puzzle_of({"X": range(1, 10**9), "Y": range(5, 10**9)})
    assert f"The sample has {words};" in Domain.select(puzzle, {}, sample=size).describe()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"N": 0, "K": 1}, "N must be from 1 to 1000000000000, not 0"),
        ({"N": 5, "K": 6}, "K must be from 1 to 5 for N=5, not 6"),
        ({"N": 101, "K": 1}, "does not allow N=101, K=1"),
        ({"N": 5}, "K is missing"),
    ],
)
def test_what_is_no_instance_is_refused_with_the_reason(params, message):
    with pytest.raises(InvalidInput, match=message):
        SQUARES.space.check(params)


def test_a_huge_range_is_sampled_at_its_smallest_its_edges_and_every_magnitude():
    domain = Domain.standard(SQUARES)
    sample = covered(domain)
    assert (domain.sampled, domain.extent, len(set(sample))) == (True, None, 3000)
    assert all(1 <= K <= min(N, 10**6) and min(10**12, 100 * K * K) >= N for N, K in sample)
    assert {(N, K) for N in range(1, 21) for K in range(1, N + 1)} <= set(sample)
    assert {(123_456, 789), (10**12, 10**6), (10**12, 10**5)} <= set(sample)
    assert {2**31 - 1, 2**31, 2**32 + 1, 10**9, 10**12 - 1} <= {N for N, _ in sample}
    assert {N.bit_length() for N, _ in sample} == set(range(1, 41))
    assert domain.describe().startswith("Only a sample: 3,000 of the instances (seed 0).")


def test_a_sample_depends_only_on_its_seed():
    first, again, other = (draw(SQUARES, {}, 100, seed).instances for seed in (0, 0, 1))
    assert first == again != other


def test_a_sample_has_both_sides_of_a_border_that_is_no_round_number():
    border = 7**100
    sample = covered(Domain.standard(puzzle_of({"N": range(10**100)}, lambda N: border < N)))
    assert {(border,), (border + 1,)} <= set(sample)


def test_a_sample_follows_a_curved_border_at_every_magnitude():
    side = range(1, 10**18 + 1)
    sample = set(
        covered(Domain.standard(puzzle_of({"A": side, "B": side}, lambda A, B: A > 7 * B)))
    )
    on_border = {A.bit_length() // 10 for A, B in sample if A == 7 * B and (A + 1, B) in sample}
    assert on_border >= {0, 1, 2, 3, 4, 5}


def test_seven_parameters_with_a_bounded_sum_reach_that_bound():
    puzzle = puzzle_of(
        dict.fromkeys("ABCDEFG", range(1001)),
        allowed=lambda **given: 3 <= sum(given.values()) <= 1000,
    )
    sums = {sum(values) for values in covered(Domain.select(puzzle, {}, sample=500))}
    assert (min(sums), max(sums)) == (3, 1000)


def test_a_border_is_hit_exactly_where_one_parameter_moves_it_by_leaps():
    parameters = {"N": range(1, 10**18), "K": range(1, 10**9)}
    sample = covered(Domain.standard(puzzle_of(parameters, lambda N, K: K * K < N)))
    assert sum(K > 1000 and N == K * K for N, K in sample) > 20


def test_a_parameter_that_is_the_sum_of_the_others_is_sampled_at_full_size():
    puzzle = puzzle_of(
        dict.fromkeys("NABCDEF", range(1001)), allowed=lambda N, **parts: sum(parts.values()) == N
    )
    sample = covered(Domain.select(puzzle, {}, sample=300))
    assert any(N > 400 and min(parts) > 10 for N, *parts in sample)


def test_a_rare_condition_ends_in_an_error_and_not_in_a_hang():
    puzzle = puzzle_of({"N": range(10**18)}, allowed=lambda N: N == 123_456_789_123_456)
    with pytest.raises(InvalidInput, match="No instance of numbers was found"):
        Domain.select(puzzle, {}, sample=100).runs()


@pytest.mark.parametrize(
    ("fails", "smallest"),
    [
        (lambda N, K: N >= 2**31, {"N": 2**31, "K": 4635}),
        (lambda N, K: K > 1000, {"N": 1001, "K": 1001}),
    ],
)
def test_a_failure_is_shrunk_to_an_instance_that_still_fails(fails, smallest):
    start = {"N": 987_654_321_012, "K": 765_432}
    assert shrink(SQUARES.space, {}, start, lambda params: fails(**params)) == smallest


def test_negative_parameters_shrink_towards_zero():
    space = puzzle_of({"X": range(-(10**9), 10**9), "Y": range(-(10**9), 10**9)}).space
    shrunk = shrink(space, {}, {"X": -(10**8), "Y": 999}, lambda params: params["X"] < -5000)
    assert shrunk == {"X": -5001, "Y": 0}


bounds = st.tuples(st.integers(0, 4), st.integers(0, 4)).map(lambda ends: tuple(sorted(ends)))


@given(r0=bounds, c0=bounds)
def test_a_grid_is_narrowed_by_any_parameter(r0, c0):
    domain = Domain.select(registry.get("lilypads"), {"R": (2, 4), "C": (3, 3), "r0": r0, "c0": c0})
    starts = product(range(2, 5), range(r0[0], r0[1] + 1), range(c0[0], c0[1] + 1))
    expected = [(R, 3, r, c) for R, r, c in starts if r < R and c < 3]
    assert (covered(domain), domain.instances) == (expected, len(expected))


def test_a_grid_is_sampled_only_on_request():
    lilypads = registry.get("lilypads")
    assert not Domain.select(lilypads, {"R": (1, 1000), "C": (1, 1000)}).sampled
    sample = covered(Domain.select(lilypads, {}, sample=300))
    assert len(sample) == 300
    assert {(1, 1, 0, 0), (1, 50, 0, 49), (50, 50, 49, 49)} <= set(sample)
