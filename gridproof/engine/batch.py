"""The results of a run of instances, as arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np
import xxhash
from numpy.typing import ArrayLike, NDArray

from gridproof.puzzle import Answer, Impossible

Indices: TypeAlias = NDArray[np.int64]
Numbers: TypeAlias = NDArray[np.integer[Any]]
Picks: TypeAlias = NDArray[np.uint32]
Flags: TypeAlias = NDArray[np.bool_]


def narrowest(low: int, high: int) -> np.dtype[np.integer[Any]]:
    """The first of three types that holds `low..high`. Few types mean few compiled kernels."""
    if low >= 0 and high < 2**32:
        return np.dtype(np.uint8 if high < 2**8 else np.uint32)
    return np.dtype(np.int64)


@dataclass(frozen=True, slots=True)
class Batch:
    """Answers as strands of numbers.

    An answer of pairs is two strands, its rows and its columns, which lets validators vectorise.
    Strand `s` is `numbers[offsets[s]:offsets[s + 1]]`, and answer `i` has the strands
    `picks[:, i]`. Answers may share a strand, which is then held and stored once.

    An instance claimed impossible has empty strands and an entry in `claims`. An answer that is
    text is one strand: its UTF-8 bytes and a line end, so that an empty text is still an answer.
    """

    numbers: Numbers
    offsets: Indices
    picks: Picks
    claims: dict[int, Impossible] = field(default_factory=dict)

    @classmethod
    def sharing(cls, strands: Numbers, picks: ArrayLike) -> Self:
        """Answers picked from the rows of `strands`."""
        offsets = np.arange(len(strands) + 1) * strands.shape[1]
        return cls(strands.ravel(), offsets, np.ascontiguousarray(picks, np.uint32))

    @classmethod
    def uniform(cls, answers: Numbers) -> Self:
        """Answers of equal length, from an array indexed by answer, coordinate and move."""
        count, width, moves = answers.shape
        return cls.sharing(answers.reshape(-1, moves), _unshared(count, width))

    @classmethod
    def of(cls, results: Sequence[Sequence[int] | str | Impossible], width: int) -> Self:
        """Pack flat answers of `width` numbers a move. Numbers past 64 bits raise OverflowError."""
        answers = map(_flat, results)
        strands = [answer[n::width] for answer in answers for n in range(width)]
        numbers = np.concatenate(strands)
        return cls(
            numbers.astype(narrowest(numbers.min(initial=0), numbers.max(initial=0))),
            offsets=np.cumsum([0, *map(len, strands)]),
            picks=_unshared(len(results), width),
            claims={i: claim for i, claim in enumerate(results) if isinstance(claim, Impossible)},
        )

    def __len__(self) -> int:
        return int(self.picks.shape[1])

    @property
    def width(self) -> int:
        return len(self.picks)

    @property
    def lengths(self) -> Indices:
        """How many numbers each strand has."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def moves(self) -> int:
        """The number of moves in all answers together."""
        return int(self.lengths.take(self.picks[0]).sum())

    def answer(self, i: int) -> Numbers:
        """Answer `i` as the flat list that users see."""
        ends = self.offsets
        return interleaved([self.numbers[ends[s] : ends[s + 1]] for s in self.picks[:, i].tolist()])

    def result(self, i: int, text: bool = False) -> Answer | Impossible:
        """`text` says whether the puzzle's answers are text."""
        if i in self.claims or not self.holds(i):
            return self.claims.get(i, Impossible())
        return as_text(self.answer(i)) if text else self.answer(i).tolist()

    def holds(self, i: int) -> bool:
        """Whether there is an answer or a claim at this position."""
        strand = self.picks[0, i]
        return i in self.claims or bool(self.offsets[strand + 1] > self.offsets[strand])

    def strand_hashes(self, dtype: np.dtype[Any] | None = None) -> NDArray[np.void]:
        """A hash of each strand of each answer, arranged like `picks`."""
        numbers = self.numbers.astype(dtype or self.numbers.dtype, copy=False).data
        ends, digest = pairwise(self.offsets.tolist()), xxhash.xxh3_128_digest
        hashes = b"".join([digest(numbers[a:b]) for a, b in ends])
        return np.frombuffer(hashes, "V16").take(self.picks)

    def without(self, dropped: Collection[int]) -> "Batch":
        """A copy with these results emptied."""
        nothing = np.zeros_like(self.picks)
        return self.taking(dropped, Batch(self.numbers[:0], np.zeros(2, np.int64), nothing))

    def taking(self, positions: Collection[int], other: "Batch") -> "Batch":
        """A copy with the other's results at these positions, and no strand that is left unused."""
        picks, chosen = self.picks.copy(), list(positions)
        picks[:, chosen] = other.picks[:, chosen] + len(self.lengths)
        used, renumbered = np.unique(picks, return_inverse=True)
        numbers = np.concatenate((self.numbers, other.numbers))
        ends = np.concatenate((self.offsets, self.offsets[-1] + other.offsets[1:]))
        strands = [numbers[ends[s] : ends[s + 1]] for s in used]
        return Batch(
            np.concatenate(strands),
            offsets=np.cumsum([0, *map(len, strands)]),
            picks=renumbered.astype(np.uint32).reshape(picks.shape),
            claims={i: claim for i, claim in self.claims.items() if i not in positions}
            | {i: claim for i, claim in other.claims.items() if i in positions},
        )


def interleaved(strands: Sequence[Numbers]) -> Numbers:
    """An answer's strands as the flat list that users see."""
    flat = np.empty(sum(map(len, strands)), strands[0].dtype)
    for n, strand in enumerate(strands):
        flat[n :: len(strands)] = strand
    return flat


def as_text(strand: Numbers) -> str:
    """The text that a strand holds. One from before a plug-in was edited may hold anything."""
    return strand[:-1].astype(np.uint8).tobytes().decode(errors="replace")


def _flat(result: Sequence[int] | str | Impossible) -> Numbers:
    if isinstance(result, str):
        return np.frombuffer(f"{result}\n".encode(), np.uint8)
    return np.array(() if isinstance(result, Impossible) else result, np.int64)


def _unshared(count: int, width: int) -> Picks:
    return np.arange(count * width, dtype=np.uint32).reshape(count, width).T.copy()
