"""The compiled replay of the coins."""

import numpy as np

from gridproof.engine.batch import Flags, Indices, Numbers, Picks
from gridproof.engine.kernels import helper, replay_kernel


@helper
def _is_legal(R: int, C: int, coins: Numbers) -> bool:
    if len(coins) != R * C:
        return False
    taken = np.zeros(R * C, np.bool_)
    flips = np.zeros((R + 2, C + 2), np.uint8)  # the border spares checks at the edges
    flips[1, 1] = 1  # an odd count means heads up
    for i in range(len(coins)):
        coin = int(np.int64(coins[i]))
        if coin >= R * C:
            return False
        if taken[coin]:
            return False
        r, c = coin // C + 1, coin % C + 1
        if flips[r, c] % 2 == 0:
            return False
        taken[coin] = True
        flips[r - 1, c] += 1
        flips[r + 1, c] += 1
        flips[r, c - 1] += 1
        flips[r, c + 1] += 1
    return True


@replay_kernel
def replay(
    R: int, C: int, indices: Indices, numbers: Numbers, offsets: Indices, picks: Picks, valid: Flags
) -> None:
    for i in range(len(indices)):
        valid[i] = _is_legal(R, C, numbers[offsets[picks[0, i]] : offsets[picks[0, i] + 1]])
