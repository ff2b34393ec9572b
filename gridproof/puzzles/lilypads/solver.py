"""Lay out the construction's tours with NumPy, for many starts at once.

The sequence of rows depends on r0 alone and the sequence of columns on c0 alone, so each is built
once and shared. Only the first line's rows are evaluated: the proofs show that each later line
has the rows of the line before it, backwards.
"""

import threading
from collections.abc import Callable

import numpy as np
from cachetools import LRUCache, cached

from gridproof.engine.batch import Batch, Numbers, narrowest
from gridproof.puzzles.arrays import count_to
from gridproof.puzzles.lilypads import construction

#: A side's table serves every grid with that side, so the recent ones are kept, up to a megabyte.
_tables: LRUCache[object, Numbers] = LRUCache(2**20, getsizeof=lambda table: table.nbytes)


def solve(R: int, C: int, indices: range) -> Batch:
    start_rows = range(indices[0] // C, indices[-1] // C + 1)
    start_cols = indices[:C]  # modulo C

    # Indexed by strand, column visited, and move within that column.
    strands = np.empty((len(start_rows) + len(start_cols), C, R), narrowest(0, max(R, C) - 1))
    rows, cols = strands[: len(start_rows)], strands[len(start_rows) :]
    tours = _table(construction.row, R, start_rows, 0)[:, None]
    rows[:, 0::2] = tours
    rows[:, 1::2] = tours[:, :, ::-1].copy()
    cols[:] = _table(construction.column_order(R), C, start_cols)[:, :, None]

    answers = np.arange(len(indices), dtype=np.uint32)
    picks = ((answers + indices[0] % C) // C, answers % C + len(start_rows))
    return Batch.sharing(strands.reshape(len(strands), R * C), picks)


@cached(_tables, lock=threading.Lock())
def _table(form: Callable[..., Numbers], n: int, starts: range, *fixed: int) -> Numbers:
    """`form(n, start, *fixed, p)` for each start and each position `p` along a side of `n`."""
    start, dtype = np.array(starts, np.int32)[:, None] % n, narrowest(0, n - 1)
    return np.concatenate([form(n, start, *fixed, p).astype(dtype) for p in count_to(n)], axis=1)
