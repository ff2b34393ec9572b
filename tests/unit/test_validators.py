import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gridproof
from gridproof import registry
from gridproof.errors import VerificationFailed
from tests.support.kernels import fits_kernel, kernel_accepts, whole_size
from tests.support.wrong_answers import CLICKS, COINS, PADS, WRONG_ANSWERS

each_puzzle = pytest.mark.parametrize("puzzle", registry.BUILTIN.values(), ids=registry.BUILTIN)


@pytest.mark.parametrize(
    ("puzzle", "numbers", "answer"),
    [
        (COINS, (3, 3), "{0, 3, 4, 6, 5, 2, 8, 7, 1 }"),
        (COINS, (2, 3), "{0, 1, 2, 3, 5, 4 }"),
        (COINS, (14, 28), "{ }"),
        (CLICKS, (1, 7), "{0, 2, 0, 0, 0, 5, 0, 1, 0, 4, 0, 6, 0, 3 }"),
        (CLICKS, (7, 1), "{2, 0, 0, 0, 5, 0, 1, 0, 4, 0, 6, 0, 3, 0 }"),
        (CLICKS, (2, 2), "{ }"),
        (PADS, (2, 2, 0, 1), "{0, 1, 0, 0, 1, 0, 1, 1 }"),
        (PADS, (3, 3, 1, 2), "{1, 2, 1, 0, 0, 0, 0, 2, 2, 2, 2, 0, 2, 1, 0, 1, 1, 1 }"),
    ],
)
def test_answers_that_our_solvers_would_not_give_are_accepted(puzzle, numbers, answer):
    params = dict(zip(("R", "C", "r0", "c0"), numbers, strict=False))
    verdict = gridproof.check(puzzle, answer, **params)
    assert (verdict.valid, verdict.code, verdict.step) == (True, "ok", None)


@pytest.mark.parametrize("wrong", WRONG_ANSWERS, ids=lambda wrong: f"{wrong.puzzle}-{wrong.code}")
def test_both_validators_reject_each_wrong_answer(wrong):
    verdict = gridproof.check(wrong.puzzle, wrong.answer, **wrong.params)
    assert (verdict.valid, verdict.code, verdict.step) == (False, wrong.code, wrong.step)
    if fits_kernel(wrong.answer):
        puzzle = registry.get(wrong.puzzle)
        assert not kernel_accepts(puzzle.part("kernel").replay, puzzle, wrong.params, wrong.answer)


@st.composite
def attempts(draw, puzzle):
    """The solver's answer, mutations of it, shuffles of the grid, and noise."""
    R, C = draw(st.integers(1, 9)), draw(st.integers(1, 9))
    number = draw(st.integers(0, whole_size(puzzle, R, C).instances - 1))
    params = puzzle.space.instance_at((R, C, number))
    width = puzzle.numbers_per_move
    grid = [[n] if width == 1 else list(divmod(n, C)) for n in range(R * C)]
    solved = gridproof.solve(puzzle.id, **params)
    moves = [solved[n : n + width] for n in range(0, len(solved), width)] or grid
    place = st.integers(0, len(moves) - 1)
    i, j = sorted((draw(place), draw(place)))
    match draw(st.sampled_from(["same", "swap", "reverse", "change", "cut", "shuffle", "noise"])):
        case "swap":
            moves[i], moves[j] = moves[j], moves[i]
        case "reverse":
            moves[i:j] = reversed(moves[i:j])
        case "change":
            moves[i] = draw(st.lists(st.integers(0, 255), min_size=width, max_size=width))
        case "cut":
            moves[i] = moves[i][1:] + draw(st.sampled_from([[], [0, 0]]))
        case "shuffle":
            moves = moves[:1] + draw(st.permutations(moves[1:]))
        case "noise":
            moves = draw(st.lists(st.sampled_from(grid), min_size=R * C, max_size=R * C))
    return params, [number for move in moves for number in move]


@each_puzzle
@settings(max_examples=400)
@given(data=st.data(), dtype=st.sampled_from([np.uint8, np.uint32]))
def test_the_two_validators_agree(puzzle, data, dtype):
    params, answer = data.draw(attempts(puzzle))
    compiled = kernel_accepts(puzzle.part("kernel").replay, puzzle, params, answer, dtype)
    assert compiled == puzzle.validate(answer, **params).valid


def test_the_kernels_stay_in_bounds(tmp_path):
    """Numba checks no bounds unless asked to, and code compiled so must not reach the cache."""
    env = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    options = ["-q", "-p", "no:xdist", "-p", "no:cacheprovider", "-k", "agree or wrong_answer"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", __file__, *options],
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    "answer",
    [[0, 1.0, 2], [0, True, 2], [0, "1", 2], [0, None, 2], [0, [1], 2], {0, 1, 2}, 7, None],
)
def test_what_is_not_a_list_of_integers_is_malformed(answer):
    assert gridproof.check(COINS, answer, R=1, C=3).code == "malformed"


@pytest.mark.parametrize("answer", [(0, 1, 0, 0), [(0, 1), (0, 0)], np.array([0, 1, 0, 0])])
def test_any_sequence_of_integers_or_pairs_is_read(answer):
    assert gridproof.check(PADS, answer, R=1, C=2, r0=0, c0=1).valid


def test_a_number_too_long_to_print_gets_a_verdict():
    verdict = gridproof.check(COINS, [10**5000], R=1, C=1)
    assert (verdict.code, verdict.step) == ("out_of_range", 0)


@each_puzzle
def test_an_empty_answer_for_a_solvable_grid_is_wrong(puzzle):
    assert (
        gridproof.check(puzzle.id, [], **puzzle.space.instance_at((5, 4, 0))).code
        == "solution_exists"
    )


@pytest.mark.parametrize(
    ("puzzle", "answer", "illegal"),
    [
        (COINS, [0, 2], ("not_heads", 1)),
        (COINS, [0, 1], None),
        (COINS, [0, 1, 2, 3, 3], ("repeated_cell", 4)),
        (CLICKS, [0, 0, 0, 1, 0], ("adjacent_click", 1)),
        (PADS, [0, 0, 0, 1, 0, 2], ("same_direction", 2)),
    ],
)
def test_a_wrong_length_comes_with_the_first_illegal_move(puzzle, answer, illegal):
    verdict = gridproof.check(puzzle, answer, **registry.get(puzzle).space.instance_at((1, 4, 0)))
    move = verdict.first_illegal
    assert (verdict.code, verdict.step) == ("wrong_length", None)
    assert (move and (move.code, move.step)) == illegal


def test_an_empty_answer_is_only_accepted_on_a_checked_certificate(monkeypatch):
    assert gridproof.check(PADS, [], R=1000, C=1000, r0=0, c0=0).code == "solution_exists"
    coins = registry.get("collect-all-coins")
    assert gridproof.check(coins.id, [], R=98, C=98).proof == "certificate"
    monkeypatch.setattr(coins.part("construction"), "is_impossible", lambda R, C: True)
    with pytest.raises(VerificationFailed, match="certificate does not prove"):
        gridproof.check(coins.id, [], R=99, C=98)
