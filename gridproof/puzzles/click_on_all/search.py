"""Count every order in which a small grid can be clicked."""

import numpy as np

from gridproof.engine.batch import Indices
from gridproof.engine.kernels import search_kernel


@search_kernel
def count(R: int, C: int) -> Indices:
    n = R * C
    apart = np.zeros((n, n), np.int64)
    for a in range(n):
        for b in range(n):
            apart[a, b] = abs(a // C - b // C) > 1 or abs(a % C - b % C) > 1

    # orders[cells, last]: ways to click exactly `cells`, ending on `last`.
    orders = np.zeros((1 << n, n), np.int64)
    for cells in range(1, 1 << n):
        for last in range(n):
            if cells >> last & 1:
                rest = cells ^ (1 << last)
                ways = 0 if rest else 1
                for before in range(n):
                    ways += orders[rest, before] * apart[last, before]
                orders[cells, last] = ways

    total = np.zeros(1, np.int64)
    total[0] = orders[-1].sum()
    return total
