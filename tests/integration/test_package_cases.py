"""The cases that a package tests, whatever solutions it has."""

import pytest

from gridproof import registry
from gridproof.domain import Domain
from gridproof.package.cases import standard_tests
from gridproof.package.jury import verify_solver
from tests.support.plugins import LAMPS, pairs

EXAMPLES = LAMPS.parent
RARELY_SOLVABLE = """
from gridproof import Impossible, Layout, Puzzle, Verdict

def solve(A, B, C, D, E):
    fits = abs(A - C) * 50 <= A and abs(2 * B - D) * 50 <= B and abs(3 * A - E) * 50 <= A
    return [A + B] if fits and min(A, B) >= 3 else Impossible()

PUZZLE = Puzzle(
    id="rare", rules="", parameters=dict.fromkeys("ABCDE", range(1, 10**6 + 1)), solve=solve,
    validate=lambda a, **p: Verdict.accept() if a == solve(**p) else Verdict.reject("no", "No."),
    trust_impossible=True, samples=[(3, 4, 3, 8, 9)], layout=Layout(cases=100),
)
"""


def test_a_grids_tests_cover_its_corners_and_impossible_sizes():
    tests = standard_tests(Domain.standard(registry.get("collect-all-coins")), [])
    sizes = {(group, case["R"], case["C"]) for group, (case,) in tests}
    assert sizes >= {
        *(("sample", 2, 3), ("sample", 2, 2), ("small", 1, 1), ("edge", 1, 30), ("edge", 30, 1)),
        *(("impossible", 2, 2), ("largest-impossible", 30, 30), ("largest", 29, 30)),
    }


def test_the_tests_have_the_samples_and_full_files_of_different_large_cases(domain_of):
    tests = standard_tests(domain_of((EXAMPLES / "weights.py").read_text("utf-8")), [])
    assert all(len({str(case) for case in cases}) == len(cases) for _, cases in tests)
    groups = dict(tests)
    assert groups["sample"] == [{"N": 11, "K": 5}, {"N": 7, "K": 3}]
    assert len(groups["largest"]) == 1000
    assert len({case["N"] for case in groups["large"]}) > 500
    assert all(10**17 < c["N"] <= c["K"] * (c["K"] + 1) // 2 for c in groups["largest"])
    assert max(case["N"] for case in groups["largest"]) == 10**18


@pytest.mark.parametrize("values", ["range(40)", "range(10**9)"])
def test_what_generate_yields_first_is_tested_if_the_range_holds_it(domain_of, values):
    text = pairs(values, "generate=lambda random: [(17, 23), (31, 5), (19, 11)]")
    tests = standard_tests(domain_of(text, {"A": (0, 30)}), [])
    chosen = [cases for group, cases in tests if group == "chosen"]
    assert chosen == [[{"A": 17, "B": 23}], [{"A": 19, "B": 11}]]


def test_the_tests_have_large_solvable_cases_where_those_are_rare(domain_of):
    groups = dict(standard_tests(domain_of(RARELY_SOLVABLE), []))
    assert len(groups["largest"]) == 100
    assert all(case["A"] + case["B"] > 2**16 for case in groups["large"] + groups["largest"])


def test_the_tests_of_an_exhausted_range_have_what_no_sample_finds(domain_of):
    thin = "allowed=lambda A, B: (A * A + B) % 1009 == 0"
    rare = "lambda A, B: [A] if (A, B) == (777, 662) else [], trust_impossible=True"
    domain = domain_of(pairs("range(1, 1101)", thin).replace("lambda A, B: [A]", rare))
    tests = standard_tests(domain, verify_solver(domain).of_both_outcomes)
    assert ("largest", [{"A": 777, "B": 662}]) in tests
