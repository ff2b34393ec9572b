"""Spaces of a few integers, their samples, and shrinking."""

import math
import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridproof import Impossible, Puzzle, Verdict, registry
from gridproof.domain import Domain
from gridproof.errors import InvalidInput
from gridproof.space.sampling import chosen, draw, drawing, shrink, small_instance
from services.cli.reports.sample import lines

BILLION = range(1, 10**9 + 1)


@pytest.fixture(autouse=True)
def _shorter_searches(monkeypatch):
    monkeypatch.setattr(drawing, "_THOROUGH", 400)


def is_cube(A, B):
    return pow(A, 3, 10**9 - 63) == B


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
    assert (domain.sampled, domain.describe()) == (False, "All 7 instances with X=0-2.")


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
    puzzle = puzzle_of({"N": range(10**100)}, lambda N: border < N)
    sample = covered(Domain.select(puzzle, {}, sample=400))
    assert {(border,), (border + 1,)} <= set(sample)


def test_a_sample_follows_a_curved_border_at_every_magnitude():
    side = range(1, 10**18 + 1)
    puzzle = puzzle_of({"A": side, "B": side}, lambda A, B: A > 7 * B)
    sample = set(covered(Domain.standard(puzzle)))
    on_border = {A.bit_length() // 10 for A, B in sample if A == 7 * B and (A + 1, B) in sample}
    assert on_border >= {0, 1, 2, 3, 4, 5}


def test_seven_parameters_with_a_bounded_sum_reach_that_bound():
    puzzle = puzzle_of(
        dict.fromkeys("ABCDEFG", range(1001)),
        allowed=lambda **given: 3 <= sum(given.values()) <= 1000,
    )
    sample = draw(puzzle, {}, 500, 0)
    sums = {sum(params.values()) for params in sample.instances}
    assert (min(sums), max(sums), sample.summary.shortfall) == (3, 1000, None)


def test_a_border_is_hit_exactly_where_one_parameter_moves_it_by_leaps():
    parameters = {"N": range(1, 10**18), "K": range(1, 10**9)}
    sample = covered(Domain.standard(puzzle_of(parameters, lambda N, K: K * K < N)))
    assert sum(K > 1000 and N == K * K for N, K in sample) > 20


def test_a_parameter_that_is_the_sum_of_the_others_is_sampled_at_full_size():
    puzzle = puzzle_of(
        dict.fromkeys("NABCDE", BILLION), allowed=lambda N, **parts: sum(parts.values()) == N
    )
    sample = draw(puzzle, {}, 300, 0)
    assert any(len(set(p.values())) == 6 and min(p.values()) > 10**6 for p in sample.instances)
    assert sample.summary.shortfall is None


def test_rare_solvable_instances_are_found_up_to_the_limits_in_few_calls():
    calls = []

    def impossible(A, B, C, D, E):
        calls.append(A)
        near = abs(A - C) * 50 <= A and abs(2 * B - D) * 50 <= B and abs(3 * A - E) * 50 <= A
        return not (near and min(A, B) >= 3)

    parameters = dict.fromkeys("ABCDE", range(1, 10**6 + 1))
    sample = draw(puzzle_of(parameters, impossible, samples=[(3, 4, 3, 8, 9)]), {}, 1000, 0)
    assert len(calls) <= 6 * 1000 + 200
    assert all(row.solvable >= 5 <= row.impossible for row in sample.summary.magnitudes[1:])
    assert max(sample.summary.largest_solvable.values()) > 800_000
    assert sample.summary.shortfall is None


def test_rare_impossible_instances_on_a_line_are_found_at_every_magnitude():
    puzzle = puzzle_of(dict.fromkeys("AB", BILLION), lambda A, B: A == 2 * B + 1)
    assert all(row.impossible for row in draw(puzzle, {}, 1000, 0).summary.magnitudes)


def test_an_example_is_found_where_few_combinations_are_allowed():
    parameters = dict.fromkeys("AB", range(1, 1101))
    puzzle = puzzle_of(parameters, allowed=lambda A, B: (A * A + B) % 1009 == 0)
    assert puzzle.allowed(**small_instance(puzzle, {}))


@pytest.mark.parametrize(
    ("parameters", "fields"),
    [
        ("AB", {"allowed": lambda A, B: A <= B and math.gcd(A, B) == 1}),
        ("AB", {"allowed": lambda A, B: A * B <= 10**9}),
        ("AB", {"impossible": lambda A, B: B > 2}),
        ("A", {"impossible": lambda A: A & (A - 1)}),
    ],
    ids=["coprime", "bounded product", "solvable below a bound", "powers of two"],
)
def test_an_ordinary_condition_has_no_shortfall_even_in_a_sample_of_three(parameters, fields):
    sample = draw(puzzle_of(dict.fromkeys(parameters, BILLION), **fields), {}, 3, 0)
    assert (len(sample.instances), sample.summary.shortfall) == (3, None)
    assert sample.summary.largest_solvable in sample.instances


@pytest.mark.parametrize(
    ("parameters", "fields", "lack"),
    [
        ("AB", {"allowed": is_cube}, "few instances with a large A"),
        ("ABC", {"allowed": lambda A, B, C: A * C == B * B}, "small or special ones"),
        ("A", {"impossible": lambda A: True}, "few solvable instances"),
        (
            "NAB",
            {"impossible": lambda N, A, B: pow(A, 9, 10**9 - 63) != B},
            "few solvable instances with a large [AB]",
        ),
    ],
    ids=["sparse", "degenerate", "never solvable", "hardly solvable"],
)
def test_a_sample_that_misses_most_of_its_range_names_generate(parameters, fields, lack):
    summary = draw(puzzle_of(dict.fromkeys(parameters, BILLION), **fields), {}, 50, 0).summary
    assert re.search(f"{lack}.*`generate`", summary.shortfall)


def test_digits_with_a_given_sum_have_no_shortfall():
    puzzle = puzzle_of(dict.fromkeys("ABCDEF", range(10)), allowed=lambda **p: sum(p.values()) == 9)
    assert draw(puzzle, {}, 3, 0).summary.shortfall is None


def test_a_range_that_was_searched_whole_has_no_shortfall():
    summary = draw(puzzle_of({"N": range(400)}, lambda N: N != 234), {}, 3, 0).summary
    assert (summary.largest_solvable, summary.shortfall) == ({"N": 234}, None)


def cubes(limit):
    def generate(random):
        yield from [(2, 8), {"A": 77, "B": 77**3}]
        while True:
            A = random.randrange(1, limit)
            yield A, pow(A, 3, 10**9 - 63)

    return puzzle_of(dict.fromkeys("AB", BILLION), allowed=is_cube, generate=generate)


@pytest.mark.parametrize(("limit", "reaches"), [(10**8, True), (1000, False)])
def test_generate_ends_a_shortfall_only_if_it_reaches_the_limits(limit, reaches):
    sample = draw(cubes(limit), {}, 20, 0)
    assert (len(sample.instances), sample.summary.shortfall is None) == (20, reaches)
    assert all(params in sample.instances for params in chosen(cubes(limit), {})[:3])


def test_what_a_setter_chose_is_in_every_sample_whose_range_holds_it():
    def generate(random):
        yield from [404, 505, 505, 606]
        while True:
            yield random.randrange(10**6, 10**9)

    puzzle, where = puzzle_of({"N": BILLION}, samples=[707], generate=generate), {"N": (500, 10**9)}
    assert [params["N"] for params in draw(puzzle, where, 1, 5).instances[:-1]] == [505, 606, 707]
    assert chosen(puzzle, {"N": (500, 999)}) == [{"N": 707}, {"N": 505}, {"N": 606}]


@pytest.mark.parametrize("value", [(0, 1), (1, 2, 3), (1.5, 2), None, {"A": 1}])
def test_a_generated_value_that_is_no_instance_is_named(value):
    puzzle = puzzle_of(dict.fromkeys("AB", BILLION), generate=lambda random: [(1, 1), value])
    with pytest.raises(InvalidInput, match=re.escape(f"`generate` yielded {value!r}, which is no")):
        draw(puzzle, {}, 10, 0)


def test_a_sample_that_is_cut_from_a_longer_search_keeps_the_smallest_instances():
    sample = draw(puzzle_of({"N": BILLION}, lambda N: N > 1000), {}, 50, 0)
    assert [params["N"] for params in sample.instances[:10]] == [*range(1, 11)]


def test_a_small_sample_of_a_costly_solver_makes_few_calls():
    calls = []
    puzzle = puzzle_of(dict.fromkeys("AB", BILLION), lambda A, B: calls.append(A) or A % 2)
    assert draw(puzzle, {}, 3, 0).summary.largest_solvable == {"A": 10**9, "B": 10**9}
    assert len(calls) <= 25


def test_the_table_counts_each_instance_once_by_magnitude_and_outcome():
    values = [-7, 10, 11, 1000, 10**4, 10**4 + 1, 10**12]
    summary = draw(puzzle_of({"N": values}, lambda N: N % 2), {}, 7, 0).summary
    assert list(lines(summary)) == [
        "  Largest parameter  Solvable  Impossible",
        "  up to 100                 1           2",
        "  up to 10^4                2           0",
        "  up to 10^6                0           1",
        "  up to 10^8                0           0",
        "  up to 10^10               0           0",
        "  up to 10^12               1           0",
        "  Largest solvable instance: N=1000000000000",
    ]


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


def test_parameters_that_bound_each_other_shrink_past_instances_that_pass():
    space = puzzle_of(
        dict.fromkeys("NK", range(10**99)), allowed=lambda N, K: K <= N <= 2 * K
    ).space
    start = {"N": 2 * 3**100, "K": 3**100}
    assert shrink(space, {}, start, lambda p: p["N"] > 999 and p["N"] % 2 == 0)["N"] < 1100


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
