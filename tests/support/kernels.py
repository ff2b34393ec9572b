"""Ask a compiled validator directly, with no plain one behind it."""

import numpy as np

from gridproof.engine.batch import Batch
from gridproof.space import Run


def fits_kernel(answer):
    return all(0 <= number < 2**32 for number in answer)


def kernel_accepts(replay, puzzle, params, answer, dtype=None):
    batch = Batch.of([answer], puzzle.numbers_per_move)
    numbers = batch.numbers.astype(dtype or batch.numbers.dtype)
    indices, valid = np.array([puzzle.space.locate(params)[-1]]), np.zeros(1, bool)
    replay(params["R"], params["C"], indices, numbers, batch.offsets, batch.picks, valid)
    return bool(valid[0])


def whole_size(puzzle, R, C):
    return Run((R, C), 0, puzzle.space.instances_in((R, C)))
