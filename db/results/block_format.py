"""How results are stored: format 1.

A block holds a run of instances, few enough that a lookup decodes little. Its payload is a line of
JSON followed by a zstd frame of the batch's numbers and then its picks, little-endian.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import xxhash
import zstandard
from pydantic_core import from_json, to_json

from db.errors import DamagedBlock
from db.results.layout import numbers_in
from gridproof.engine.batch import Batch
from gridproof.engine.checking import proof_of
from gridproof.puzzle import Impossible, Puzzle
from gridproof.verdict import ASSERTED, Verdict

FORMAT = 1

#: What a block counts. Each of its instances is in exactly one of these.
COUNTS = ("solved", "impossible", "asserted", "failed", "unproven")

#: How many valid answers each instance has, where a complete search counted them.
Solutions: TypeAlias = list[int | None] | None

_counts_of: Callable[["Block"], tuple[int, ...]] = attrgetter(*COUNTS)
_PICK = np.dtype("<u4")
_DTYPES = {name: np.dtype(name) for name in ("|u1", "<u4", "<i8")}
_LAST_TIME = 2**37  # Later than this, a time cannot be written as a date.


class Block(NamedTuple):
    """A row of the `blocks` table. The checksum covers every field before it."""

    puzzle: str
    key: bytes
    format: int
    solver_version: int
    validator_version: int
    solved: int
    impossible: int
    failed: int
    unproven: int
    searched: int
    asserted: int
    digest: bytes
    payload: bytes
    checksum: bytes = b""
    # Counting what is stored reads no payloads, and so cannot check any checksums. With these
    # copies of the key, and of the puzzle and the counts, SQL can still leave damaged ones out.
    key_copy: bytes = b""
    counts_copy: str = ""
    damaged: bool = False
    job_id: str = ""
    verified_at: float = 0

    @property
    def instances(self) -> int:
        return sum(_counts_of(self))

    def sealed(self) -> "Block":
        """The same block with its checksum and its copies filled in."""
        described = [self.puzzle, *numbers_in(self.key), *self[2:10]]
        if self.asserted:  # Blocks are older than this count, and their checksums lack it.
            described.append(self.asserted)
        checksum = xxhash.xxh3_128_digest(to_json(described) + self.digest + self.payload)
        counts_copy = " ".join(map(str, (self.puzzle, *_counts_of(self))))
        return self._replace(checksum=checksum, key_copy=self.key, counts_copy=counts_copy)

    def is_intact(self) -> bool:
        """A field is None if what the database holds for it has the wrong type."""
        if None in self or self.damaged:
            return False
        return 0 <= self.verified_at < _LAST_TIME and self == self.sealed()

    def has_validator_of(self, puzzle: Puzzle) -> bool:
        """What today's validator has passed is served, whichever solver found it."""
        return (self.format, self.validator_version) == (FORMAT, puzzle.validator_version)


@dataclass(frozen=True, slots=True)
class Contents:
    batch: Batch
    solutions: Solutions = None
    withheld: dict[int, Verdict] = field(default_factory=dict)
    """Why a result is not served, by its place in the block."""
    solvers: dict[int, int] = field(default_factory=dict)
    """The solver's version, for each result that has another one than the block."""

    def without(self, rejections: dict[int, Verdict]) -> "Contents":
        return replace(self, batch=self.batch.without(rejections), withheld=rejections)

    def solutions_at(self, place: int) -> int | None:
        return self.solutions[place] if self.solutions else None

    def method_at(self, puzzle: Puzzle, place: int) -> str:
        """What a result that is not withheld rests on: a replay, or the proof of its claim."""
        if (claim := self.batch.claims.get(place)) is None:
            return "replay"
        # A plug-in may have dropped its proof and kept its version. Then claim the least.
        return proof_of(puzzle, claim, self.solutions_at(place)) or ASSERTED

    def digest(self) -> bytes:
        """Covers every answer as decoded, whichever strands are shared and however compressed."""
        return xxhash.xxh3_128_digest(self.batch.strand_hashes().tobytes())


class _Zstd(threading.local):
    """Contexts are costly to make, and cannot be shared between threads."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=3).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_zstd = _Zstd()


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
    return to_json(header) + b"\n" + _zstd.compress(arrays)


def decode(payload: bytes) -> Contents:
    try:
        line, _, frame = payload.partition(b"\n")
        header = from_json(line)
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

    arrays = _zstd.decompress(frame)
    picks = np.frombuffer(arrays, _PICK, offset=total * dtype.itemsize).reshape(width, count)
    if picks.max() >= len(offsets) - 1:
        raise ValueError("an answer picks a strand that is not there")
    claims = {int(i): Impossible(**claim) for i, claim in header.get("claims", {}).items()}
    return Batch(np.frombuffer(arrays, dtype, total), offsets, picks, claims)
