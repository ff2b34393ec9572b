"""The results that a block holds, and their bytes.

In format 2, a payload is one zstd frame: a line of JSON, the batch's numbers, and its picks. The
bytes of each array are sorted into planes, lowest first, since neighbours differ mostly in those.
Format 1 has its line before the frame, plain little-endian arrays, and an entry for each claim.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import xxhash
import zstandard
from pydantic_core import from_json, to_json

from db.errors import DamagedBlock
from gridproof.engine.batch import Batch, Numbers, renumbered
from gridproof.engine.checking import proof_of
from gridproof.engine.members import Places, as_array
from gridproof.engine.sweeping import Solutions
from gridproof.puzzle import Impossible, Puzzle
from gridproof.verdict import ASSERTED, Verdict

#: A result that is kept in case the edit is undone. It is neither served nor counted.
SET_ASIDE = Verdict.reject("set_aside", "What is stored is from before the puzzle was edited.")

_PICK = np.dtype("<u4")
_DTYPES = {name: np.dtype(name) for name in ("|u1", "<u4", "<i8")}


@dataclass(frozen=True, slots=True)
class Contents:
    batch: Batch
    solutions: Solutions = None
    withheld: dict[int, Verdict] = field(default_factory=dict)
    """Why a result is not served, by its place in the block."""
    solver: int = 0
    """The version of the solver, which the block's row holds."""
    solvers: dict[int, int] = field(default_factory=dict)
    """The version for each result that has another one."""
    numbering: list[int] | None = None
    """That of the space when they were stored. Format 1 does not have it."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        solver, solutions = parts[0].solver, list[int | None]()
        withheld, solvers = dict[int, Verdict](), dict[int, int]()
        for part in parts:
            start = len(solutions)
            withheld |= {start + i: why for i, why in part.withheld.items()}
            solvers |= {start + i: v for i, v in part.with_solver(solver).solvers.items()}
            solutions += part.solutions or [None] * len(part.batch)
        batch = Batch.joined([part.batch for part in parts])
        is_searched = any(part.solutions for part in parts)
        fields = solutions if is_searched else None, withheld, solver, solvers
        return cls(batch, *fields, parts[0].numbering)

    def take(self, places: Places) -> Self:
        """The results at these places, in that order."""
        if isinstance(places, range) and len(places) == len(self.batch):
            return self
        places = as_array(places)
        return replace(
            self,
            batch=self.batch.take(places),
            solutions=self.solutions and [self.solutions[place] for place in places],
            withheld=renumbered(self.withheld, places),
            solvers=renumbered(self.solvers, places),
        )

    def replacing(self, places: Places, others: Self) -> Self:
        """A copy with each of the others at its place."""
        if len(places) in (0, len(self.batch)):
            return others if len(places) else self
        sources = np.arange(len(self.batch))
        sources[as_array(places)] = len(self.batch) + np.arange(len(places))
        return self.joined([self, others]).take(sources)

    def gaps(self, reasons: Sequence[Verdict]) -> Self:
        """Contents like these, with no result but a reason at each place."""
        picks = np.zeros((self.batch.width, len(reasons)), np.uint32)
        nothing = Batch(self.batch.numbers[:0], np.zeros(2, np.int64), picks)
        withheld = dict(enumerate(reasons))
        return replace(self, batch=nothing, solutions=None, withheld=withheld, solvers={})

    def without(self, rejections: dict[int, Verdict]) -> Self:
        places = sorted(rejections)
        emptied = self.replacing(np.array(places), self.gaps([rejections[i] for i in places]))
        return replace(emptied, solutions=self.solutions)

    def with_solver(self, solver: int) -> Self:
        """The same, with `solvers` listing the results that are not by this one."""
        if solver == self.solver:
            return self
        versions = enumerate(map(self.solver_at, range(len(self.batch))))
        return replace(self, solver=solver, solvers={i: v for i, v in versions if v != solver})

    def solver_at(self, place: int) -> int:
        return self.solvers.get(place, self.solver)

    def solutions_at(self, place: int) -> int | None:
        return self.solutions[place] if self.solutions else None

    def method_at(self, puzzle: Puzzle, place: int) -> str:
        """What a result that is not withheld rests on: a replay, or the proof of its claim."""
        if (claim := self.batch.claims.get(place)) is None:
            return "replay"
        return proof_of(puzzle, claim, self.solutions_at(place)) or ASSERTED

    def digest(self) -> bytes:
        """Covers every answer as decoded, whichever strands are shared and however compressed."""
        return xxhash.xxh3_128_digest(self.batch.strand_hashes().tobytes())


class _Zstd(threading.local):
    """Contexts are costly to make, and cannot be shared between threads."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_zstd = _Zstd()


def encode(contents: Contents) -> bytes:
    batch = contents.batch
    lengths = batch.lengths.tolist()
    claims: dict[int, tuple[dict[str, Any], list[int]]] = {}
    for i, claim in sorted(batch.claims.items()):
        claims.setdefault(id(claim), (vars(claim), []))[1].append(i)
    header = {
        "dtype": batch.numbers.dtype.str,
        "picks": batch.picks.shape,
        "strands": len(lengths),
        "length": lengths[0] if len(set(lengths)) == 1 else lengths,
        "numbering": contents.numbering,
        "claims": list(claims.values()),
        "solutions": contents.solutions,
        "withheld": {
            i: {name: getattr(why, name) for name in ("valid", "code", "step", "message")}
            for i, why in sorted(contents.withheld.items())
        },
        "solvers": dict(sorted(contents.solvers.items())),
    }
    arrays = map(_planes, (batch.numbers, batch.picks.astype(_PICK, copy=False)))
    return _zstd.compress(b"".join((to_json(header), b"\n", *arrays)))


def decode(payload: bytes, solver: int = 0) -> Contents:
    try:
        if is_format_1 := payload.startswith(b"{"):
            line, _, frame = payload.partition(b"\n")
            header, arrays = from_json(line), memoryview(_zstd.decompress(frame))
            header["claims"] = [(claim, [int(i)]) for i, claim in header.get("claims", {}).items()]
        else:
            end = (whole := _zstd.decompress(payload)).index(b"\n")
            header, arrays = from_json(whole[:end]), memoryview(whole)[end + 1 :]
        return Contents(
            _batch(header, arrays, in_planes=not is_format_1),
            solutions=header.get("solutions"),
            withheld={int(i): Verdict(**why) for i, why in header.get("withheld", {}).items()},
            solver=solver,
            solvers={int(i): version for i, version in header.get("solvers", {}).items()},
            numbering=header.get("numbering"),
        )
    except (AttributeError, LookupError, TypeError, ValueError, zstandard.ZstdError) as error:
        raise DamagedBlock(f"The stored bytes cannot be decoded: {error}.") from None


def _batch(header: dict[str, Any], arrays: memoryview, in_planes: bool) -> Batch:
    """Kernels check no bounds, so every offset and pick is checked here."""
    dtype, length, (width, count) = _DTYPES[header["dtype"]], header["length"], header["picks"]
    if isinstance(length, int):
        shortest, offsets = length, np.arange(header["strands"] + 1) * length
    else:
        shortest, offsets = min(length), np.cumsum([0, *length])
    middle = int(offsets[-1]) * dtype.itemsize
    if shortest < 0 or middle + width * count * _PICK.itemsize != len(arrays):
        raise ValueError("the lengths do not match the data")

    read = _from_planes if in_planes else np.frombuffer
    picks: Any = read(arrays[middle:], _PICK).reshape(width, count)
    if picks.max() >= len(offsets) - 1:
        raise ValueError("an answer picks a strand that is not there")
    claims: dict[int, Impossible] = {}
    for claim, places in header["claims"]:
        claims |= dict.fromkeys(places, Impossible(**claim))
    return Batch(read(arrays[:middle], dtype), offsets, picks, claims)


def _planes(array: Numbers) -> bytes:
    return array.reshape(-1, 1).view(np.uint8).tobytes(order="F")


def _from_planes(data: memoryview, dtype: np.dtype[Any]) -> Numbers:
    planes = np.frombuffer(data, np.uint8).reshape(dtype.itemsize, -1)
    return np.ascontiguousarray(planes.T).view(dtype).ravel()
