from itertools import permutations

import pytest

from gridproof import registry
from gridproof.engine.members import Members
from gridproof.engine.sweeping import engine_for
from tests.support.kernels import whole_size
from tests.support.wrong_answers import CLICKS, COINS, PADS


def counts(name, R, C):
    puzzle = registry.get(name)
    return engine_for(puzzle).count(Members.of_run(whole_size(puzzle, R, C)))


def test_clicks_on_a_line_follow_oeis_a002464():
    known = [1, 0, 0, 2, 14, 90, 646, 5242, 47622, 479306, 5296790, 63779034, 831283558]
    known += [11661506218, 175203184374, 2806878055610]
    assert [counts(CLICKS, 1, n)[0] for n in range(1, 17)] == known


def test_tours_of_a_line_follow_oeis_a000111_and_a001250():
    lines = [counts(PADS, 1, n) for n in range(1, 11)]
    assert [line[0] for line in lines] == [1, 1, 1, 2, 5, 16, 61, 272, 1385, 7936]
    assert [sum(line) for line in lines] == [1, 2, 4, 10, 32, 122, 544, 2770, 15872, 101042]


def test_counts_from_a_separate_search():
    assert counts(COINS, 2, 3) + counts(COINS, 3, 3) + counts(CLICKS, 2, 4) == [5, 144, 32]
    assert counts(PADS, 3, 3)[1 * 3 + 2] == 62


@pytest.mark.parametrize("name", registry.BUILTIN)
@pytest.mark.parametrize(("R", "C"), [(2, 2), (3, 2), (2, 3), (5, 1)])
def test_the_search_counts_what_the_validator_accepts(name, R, C):
    puzzle = registry.get(name)
    grid = [(n,) if puzzle.numbers_per_move == 1 else divmod(n, C) for n in range(R * C)]
    orders = [[number for move in order for number in move] for order in permutations(grid)]
    accepted = [
        sum(
            puzzle.validate(order, **puzzle.space.instance_at((R, C, index))).valid
            for order in orders
        )
        for index in range(whole_size(puzzle, R, C).instances)
    ]
    assert counts(name, R, C) == accepted


def test_the_search_reaches_sixteen_cells():
    assert counts(COINS, 4, 4) == [0]
    assert counts(COINS, 1, 17) is None
