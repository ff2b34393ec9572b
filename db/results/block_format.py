"""How results are stored: format 1.

A block holds a run of instances of one grid size, few enough that a lookup decodes little. Its
payload is a line of JSON followed by a zstd frame of the batch's numbers and then its picks,
little-endian. Everything here, the choice of runs included, is part of the stored format.
"""

import threading
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import orjson
import xxhash
import zstandard

from db.errors import DamagedBlock
from gridproof.engine.batch import Batch
from gridproof.puzzle import Impossible, Puzzle
from gridproof.space import Position, Run, instance_count
from gridproof.verdict import Verdict

FORMAT = 1

#: How many valid answers each instance has, where a complete search counted them.
Solutions: TypeAlias = list[int | None] | None

#: The puzzles whose sizes this format cuts into large blocks. Stored data relies on this list.
_LARGE_BLOCKS = ("collect-all-coins", "click-on-all", "lilypads")
_NUMBERS = 2**20
_SMALL_NUMBERS = 2**17  # for any other puzzle, since plain Python has to solve a block in one go
_PICK = np.dtype("<u4")
_DTYPES = {name: np.dtype(name) for name in ("|u1", "<u4", "<i8")}


def instances_per_block(puzzle: Puzzle, R: int, C: int) -> int:
    cells = R * C
    if puzzle.id not in _LARGE_BLOCKS:
        return max(1, _SMALL_NUMBERS // cells)
    # Shared strands, one for each row and column, let a small size fit into one block whole.
    return cells if (R + C) * cells <= _NUMBERS else max(1, _NUMBERS // cells)


def block_around(puzzle: Puzzle, position: Position) -> Run:
    """The run of instances that shares a block with the one at `position`."""
    R, C, number = position
    length = instances_per_block(puzzle, R, C)
    start = number - number % length
    return Run(R, C, start, min(start + length, instance_count(puzzle, R, C)))


class Block(NamedTuple):
    """A row of the `blocks` table. The checksum covers every field before it."""

    puzzle: str
    r: int
    c: int
    start: int
    format: int
    solver_version: int
    validator_version: int
    solved: int
    impossible: int
    failed: int
    unproven: int
    searched: int
    digest: bytes
    payload: bytes
    checksum: bytes = b""
    damaged: bool = False
    job_id: str = ""
    verified_at: float = 0

    def sealed(self) -> "Block":
        return self._replace(checksum=self._expected_checksum())

    def is_intact(self) -> bool:
        """A field is None if what the database holds for it has the wrong type."""
        return None not in self and not self.damaged and self.checksum == self._expected_checksum()

    def has_validator_of(self, puzzle: Puzzle) -> bool:
        """What today's validator has passed is served, whichever solver found it."""
        return (self.format, self.validator_version) == (FORMAT, puzzle.validator_version)

    def has_solver_of(self, puzzle: Puzzle) -> bool:
        return self.solver_version == puzzle.solver_version

    def _expected_checksum(self) -> bytes:
        return xxhash.xxh3_128_digest(orjson.dumps(self[:12]) + self.digest + self.payload)


@dataclass(frozen=True, slots=True)
class Contents:
    batch: Batch
    solutions: Solutions = None
    withheld: dict[int, Verdict] = field(default_factory=dict)  # why a result is not served
    solvers: dict[int, int] = field(default_factory=dict)  # versions other than the block's

    def without(self, rejections: dict[int, Verdict]) -> "Contents":
        return replace(self, batch=self.batch.without(rejections), withheld=rejections)

    def digest(self) -> bytes:
        """Covers every answer as decoded, whichever strands are shared and however compressed."""
        return xxhash.xxh3_128_digest(self.batch.strand_hashes().tobytes())


class _Zstd(threading.local):
    """Contexts are costly to make, and cannot be shared between threads."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=3).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


zstd = _Zstd()


def encode(contents: Contents) -> bytes:
    batch = contents.batch
    lengths = batch.lengths.tolist()
    header = {
        "dtype": batch.numbers.dtype.str,
        "picks": batch.picks.shape,
        "strands": len(lengths),
        "length": lengths[0] if len(set(lengths)) == 1 else lengths,
    }
    if batch.claims:
        header["claims"] = {str(i): vars(claim) for i, claim in batch.claims.items()}
    if contents.solutions:
        header["solutions"] = contents.solutions
    if contents.withheld:
        header["withheld"] = {
            str(i): {name: getattr(why, name) for name in ("valid", "code", "step", "message")}
            for i, why in sorted(contents.withheld.items())
        }
    if contents.solvers:
        header["solvers"] = {str(i): version for i, version in sorted(contents.solvers.items())}
    arrays = b"".join((batch.numbers.data, batch.picks.astype(_PICK, copy=False).data))
    return orjson.dumps(header) + b"\n" + zstd.compress(arrays)


def decode(payload: bytes) -> Contents:
    try:
        line, _, frame = payload.partition(b"\n")
        header = orjson.loads(line)
        return Contents(
            _batch(header, frame),
            solutions=header.get("solutions"),
            withheld={int(i): Verdict(**why) for i, why in header.get("withheld", {}).items()},
            solvers={int(i): version for i, version in header.get("solvers", {}).items()},
        )
    except (AttributeError, LookupError, TypeError, ValueError, zstandard.ZstdError) as error:
        raise DamagedBlock(f"The stored bytes cannot be decoded: {error}.") from None


def _batch(header: dict[str, Any], frame: bytes) -> Batch:
    """Kernels check no bounds, so every offset and pick is checked here."""
    dtype, length, (width, count) = _DTYPES[header["dtype"]], header["length"], header["picks"]
    if isinstance(length, int):
        shortest, offsets = length, np.arange(header["strands"] + 1) * length
    else:
        shortest, offsets = min(length), np.cumsum([0, *length])
    total = int(offsets[-1])
    size = total * dtype.itemsize + width * count * _PICK.itemsize
    if shortest < 0 or size != zstandard.frame_content_size(frame):
        raise ValueError("the lengths do not match the data")

    arrays = zstd.decompress(frame)
    picks = np.frombuffer(arrays, _PICK, offset=total * dtype.itemsize).reshape(width, count)
    if picks.max() >= len(offsets) - 1:
        raise ValueError("an answer picks a strand that is not there")
    claims = {int(i): Impossible(**claim) for i, claim in header.get("claims", {}).items()}
    return Batch(np.frombuffer(arrays, dtype, total), offsets, picks, claims)
