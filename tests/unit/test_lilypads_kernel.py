"""The kernel has two ways to see that a tour misses no cell. Neither may accept too much."""

from itertools import product

import numpy as np
import pytest

from gridproof import registry
from gridproof.engine.batch import Batch
from tests.support.kernels import kernel_accepts
from tests.support.wrong_answers import PADS

PUZZLE = registry.get(PADS)


@pytest.mark.parametrize(("R", "C"), [(1, 5), (5, 1), (2, 2), (2, 3), (3, 2)])
def test_every_sequence_of_cells_gets_the_plain_validators_verdict(R, C):
    assert_validators_agree(R, C, np.array(list(product(range(R * C), repeat=R * C))))


@pytest.mark.parametrize(("R", "C"), [(2, 4), (4, 2), (3, 3)])
def test_so_does_every_walk_that_never_leaves_a_row_and_a_column_at_once(R, C):
    """With a third column, the quick way takes its rows on trust if they equal the first's."""
    walks = np.zeros((1, 1), int)
    for _ in range(R * C - 1):
        rows, cols = np.divmod(walks[:, -1:], C)
        is_straight = (rows == np.arange(R * C) // C) != (cols == np.arange(R * C) % C)
        which, cell = np.nonzero(is_straight)
        walks = np.column_stack((walks[which], cell))
    assert_validators_agree(R, C, walks)


def assert_validators_agree(R, C, cells):
    tours = np.stack(np.divmod(cells, C), axis=1).astype(np.uint8)
    batch, valid = Batch.uniform(tours), np.zeros(len(tours), bool)
    replay = PUZZLE.part("kernel").replay
    replay(R, C, cells[:, 0].copy(), batch.numbers, batch.offsets, batch.picks, valid)
    answers = tours.transpose(0, 2, 1).reshape(len(tours), -1).tolist()
    assert valid.tolist() == [PUZZLE.validate(a, R, C, *a[:2]).valid for a in answers]


@pytest.mark.parametrize(("R", "C"), [(33, 33), (62, 62), (63, 5), (5, 63), (65, 65), (66, 67)])
@pytest.mark.parametrize("axis", [0, 1], ids=["row", "column"])
@pytest.mark.parametrize("transposed", [False, True], ids=["by columns", "by rows"])
def test_a_far_row_or_column_cannot_be_left_out(R, C, axis, transposed):
    """In a number of 32 or 64 bits, the last one could pass for the one that replaces it."""
    params = {"R": R, "C": C, "r0": 2, "c0": 2}
    replay, answer = PUZZLE.part("kernel").replay, PUZZLE.solve(**params)
    if transposed:
        R, C = params["R"], params["C"] = C, R
        answer[0::2], answer[1::2] = answer[1::2], answer[0::2]
    assert kernel_accepts(replay, PUZZLE, params, answer)
    last = (R, C)[axis] - 1
    for other in {last % 32, last % 64, last - 1} - {last}:
        wrong = answer.copy()
        wrong[axis::2] = [other if number == last else number for number in answer[axis::2]]
        assert not kernel_accepts(replay, PUZZLE, params, wrong)
