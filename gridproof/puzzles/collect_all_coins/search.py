"""Count every order in which the coins of a small grid can be taken."""

import numpy as np

from gridproof.engine.batch import Indices
from gridproof.engine.kernels import search_kernel


@search_kernel
def count(R: int, C: int) -> Indices:
    # orders[taken]: ways to take exactly that set. The set alone decides what each coin shows.
    orders = np.zeros(1 << (R * C), np.int64)
    orders[0] = 1
    for taken in range(len(orders)):
        if orders[taken] == 0:
            continue
        for coin in range(R * C):
            r, c = divmod(coin, C)
            heads = int(coin == 0)
            for row, col in ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)):
                if 0 <= row < R and 0 <= col < C:
                    heads ^= taken >> (row * C + col) & 1
            if heads and not taken >> coin & 1:
                orders[taken | 1 << coin] += orders[taken]
    return orders[-1:].copy()
