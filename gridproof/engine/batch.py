"""The results of some instances, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
import xxhash
from numpy.typing import ArrayLike, NDArray

from gridproof.puzzle import Answer, Impossible

Indices: TypeAlias = NDArray[np.int64]
Numbers: TypeAlias = NDArray[np.integer[Any]]
Picks: TypeAlias = NDArray[np.uint32]
Flags: TypeAlias = NDArray[np.bool_]
Note = TypeVar("Note")

_UNPROVEN = Impossible()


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
        claims = {i: claim for i, claim in enumerate(results) if isinstance(claim, Impossible)}
        strands: list[Sequence[int]] = [
            () if isinstance(r, Impossible) else f"{r}\n".encode() if isinstance(r, str) else r
            for r in results
        ]
        if width > 1:
            strands = [answer[n::width] for answer in strands for n in range(width)]
        offsets = np.fromiter(chain([0], map(len, strands)), np.int64).cumsum()
        numbers = np.fromiter(chain.from_iterable(strands), np.int64, offsets[-1])
        dtype = narrowest(numbers.min(initial=0), numbers.max(initial=0))
        return cls(numbers.astype(dtype), offsets, _unshared(len(results), width), claims)

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> Self:
        """The results of each batch in turn."""
        picks, claims, strands, count = [], dict[int, Impossible](), 0, 0
        for batch in batches:
            picks.append(batch.picks + strands)
            claims |= {count + i: claim for i, claim in batch.claims.items()}
            strands, count = strands + len(batch.offsets) - 1, count + len(batch)
        offsets = np.concatenate([[0], *(batch.lengths for batch in batches)]).cumsum()
        numbers = np.concatenate([batch.numbers for batch in batches])
        return cls(numbers, offsets, np.concatenate(picks, axis=1), claims)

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

    def results(self, text: bool = False) -> list[Answer | Impossible]:
        """Every `result`, at a fraction of the cost. Each list is a new one."""
        if text or self.width > 1:
            return [self.result(i, text) for i in range(len(self))]
        numbers, starts = self.numbers.tolist(), self.offsets[self.picks[0]].tolist()
        stops = self.offsets[self.picks[0] + 1].tolist()
        results = [numbers[a:b] or _UNPROVEN for a, b in zip(starts, stops, strict=True)]
        for i, claim in self.claims.items():
            results[i] = claim
        return results

    def holds(self, i: int) -> bool:
        """Whether there is an answer or a claim at this position."""
        strand = self.picks[0, i]
        return i in self.claims or bool(self.offsets[strand + 1] > self.offsets[strand])

    def strand_hashes(self, dtype: np.dtype[Any] | None = None) -> NDArray[np.void]:
        """A hash of each strand of each answer, arranged like `picks`."""
        numbers = self.numbers.astype(dtype or self.numbers.dtype, copy=False)
        data, ends = numbers.tobytes(), pairwise((self.offsets * numbers.itemsize).tolist())
        digest = xxhash.xxh3_128_digest
        hashes = b"".join([digest(data[a:b]) for a, b in ends])
        return np.frombuffer(hashes, "V16").take(self.picks)

    def differences(self, other: "Batch") -> list[int]:
        """The places at which both have a result, and the two differ."""
        dtype = np.promote_types(self.numbers.dtype, other.numbers.dtype)
        differs = (self.strand_hashes(dtype) != other.strand_hashes(dtype)).any(axis=0)
        for i in self.claims.keys() & other.claims.keys():
            differs[i] = self.claims[i].certificate != other.claims[i].certificate
        return [i for i in np.flatnonzero(differs).tolist() if self.holds(i) and other.holds(i)]

    def take(self, places: Sequence[int] | Indices) -> "Batch":
        """The results at these places, in that order, and no strand that they leave unused."""
        used, inverse = np.unique(self.picks[:, places], return_inverse=True)
        lengths = self.lengths[used]
        offsets = np.concatenate([[0], lengths]).cumsum()
        sources = np.arange(offsets[-1]) + np.repeat(self.offsets[used] - offsets[:-1], lengths)
        picks = inverse.astype(np.uint32).reshape(self.width, -1)
        return Batch(self.numbers[sources], offsets, picks, renumbered(self.claims, places))


def renumbered(by_place: dict[int, Note], places: Sequence[int] | Indices) -> dict[int, Note]:
    """What is noted on some results, after only those at these places have been taken."""
    listed = np.asarray(places).tolist() if by_place else ()
    return {new: by_place[old] for new, old in enumerate(listed) if old in by_place}


def interleaved(strands: Sequence[Numbers]) -> Numbers:
    """An answer's strands as the flat list that users see."""
    flat = np.empty(sum(map(len, strands)), strands[0].dtype)
    for n, strand in enumerate(strands):
        flat[n :: len(strands)] = strand
    return flat


def as_text(strand: Numbers) -> str:
    """The text that a strand holds. One from before a plug-in was edited may hold anything."""
    return strand[:-1].astype(np.uint8).tobytes().decode(errors="replace")


def _unshared(count: int, width: int) -> Picks:
    return np.arange(count * width, dtype=np.uint32).reshape(count, width).T.copy()
