"""A block in the form in which a cache holds it: small, yet quick to read one answer from.

Decoding a whole block takes ten times as long as the rest of a lookup, and holding it decoded
fifty times the memory. So each strand is compressed by itself. Lookups are random, and wait for
memory at every object that they touch, so the strands lie in one string of bytes.
"""

from array import array
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from db.results import block_format, lookup
from db.results.block_format import Block, zstd
from gridproof.engine.batch import Batch, interleaved
from gridproof.space import Params

_BYTES_PER_BLOCK = 2000


class PackedBlock:
    __slots__ = (
        "_alike",
        "_bounds",
        "_contents",
        "_dtype",
        "_picks",
        "_strands",
        "_width",
        "block",
        "size",
    )

    def __init__(self, block: Block) -> None:
        """Only for a block that withholds nothing."""
        contents = block_format.decode(block.payload)
        batch, numbers = contents.batch, contents.batch.numbers.data
        strands = [zstd.compress(numbers[a:b]) for a, b in pairwise(batch.offsets.tolist())]
        self._strands = b"".join(strands)
        self._bounds = array("I", accumulate(map(len, strands), initial=0))
        picks = batch.picks.T.astype(np.min_scalar_type(len(strands)))
        self._picks = array(picks.dtype.char, picks.tobytes())
        self._width, self._dtype = batch.width, batch.numbers.dtype
        #: The block and its contents, with everything but the answers.
        self.block = block._replace(payload=b"")
        self._contents = replace(contents, batch=replace(Batch.of([[]], 1), claims=batch.claims))
        # In most blocks, all results have the same fields but for their instance and answer.
        are_alike = not (batch.claims or contents.solutions or contents.solvers)
        self._alike = are_alike and lookup.result_at(block, contents, 0, {}, np.empty(0, int))
        header = block.payload.index(b"\n")
        self.size = len(self._strands) + 4 * len(strands) + picks.nbytes + header + _BYTES_PER_BLOCK

    def result(self, i: int, params: Params) -> lookup.Result:
        unpack, strands, bounds = zstd.decompress, self._strands, self._bounds
        answer = interleaved(
            [
                np.frombuffer(unpack(strands[bounds[s] : bounds[s + 1]]), self._dtype)
                for s in self._picks[i * self._width : (i + 1) * self._width]
            ]
        )
        if self._alike:
            return {**self._alike, "params": params, "answer": answer}
        return lookup.result_at(self.block, self._contents, i, params, answer)
