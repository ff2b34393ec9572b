"""A block in the form in which a cache holds it: small, yet quick to read one answer from.

Decoding a whole block takes ten times as long as the rest of a lookup, and holding it decoded
fifty times the memory. So each strand is compressed by itself.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from db import block_format
from db.block_format import Block, zstd
from gridproof.engine.batch import Batch, Numbers, interleaved

_BYTES_PER_OBJECT = 41
_BYTES_PER_BLOCK = 2000


class PackedBlock:
    def __init__(self, block: Block) -> None:
        contents = block_format.decode(block.payload)
        batch, numbers = contents.batch, contents.batch.numbers.data
        self._strands = [zstd.compress(numbers[a:b]) for a, b in pairwise(batch.offsets.tolist())]
        self._picks = [
            row.data for row in batch.picks.astype(np.min_scalar_type(len(self._strands)))
        ]
        self._dtype = batch.numbers.dtype
        #: The block and its contents, with everything but the answers.
        self.block = block._replace(payload=b"")
        self.contents = replace(contents, batch=replace(Batch.of([[]], 1), claims=batch.claims))
        self.size = (
            sum(len(strand) + _BYTES_PER_OBJECT for strand in self._strands)
            + sum(row.nbytes for row in self._picks)
            + block.payload.index(b"\n")
            + _BYTES_PER_BLOCK
        )

    def answer(self, i: int) -> Numbers:
        unpack, strands, dtype = zstd.decompress, self._strands, self._dtype
        return interleaved([np.frombuffer(unpack(strands[row[i]]), dtype) for row in self._picks])
