"""The instances that a job or a command is about: all within some bounds, or a sample of those."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate
from typing import Any, Self

from gridproof.errors import InvalidInput, LimitExceeded
from gridproof.puzzle import Puzzle
from gridproof.space import MAX_CELLS, Bounds, Extent, Params, Run, Where, boxes, sampling
from gridproof.space.counting import Count, Stretch, walk
from gridproof.space.runs import coalesced
from gridproof.space.values import overlap, write_where

#: How many instances are exhausted unasked: by a sweep, and by anything that runs other code.
SWEPT, JUDGED = 10**7, 10**5
MAX_INSTANCES, MAX_SIZES = 10**9, 100_000
DEFAULT_SAMPLE, MAX_SAMPLE = 3000, 100_000

#: How many combinations `allowed` is asked about, at least and at most, to count a range.
_FEW_COMBINATIONS, _MANY_COMBINATIONS = 10**6, 10**8
#: A larger count is only given in words, since readers of JSON would round it.
_EXACT_IN_JSON = 2**53

_Key = tuple[tuple[str, Bounds], ...]


@dataclass(frozen=True)
class Domain:
    """Counting and drawing can take minutes. Only `known_extent` and what uses it never do."""

    puzzle: Puzzle
    where: Where = field(hash=False)
    sample_size: int | None = None
    """A range with more instances than this is sampled, even if it could be exhausted."""
    seed: int = 0
    all: bool = False
    """It is never sampled."""
    threshold: int = JUDGED
    """A range with more instances than this is sampled, unless `all` is asked for."""
    max_instances: int = MAX_INSTANCES
    max_sizes: int = MAX_SIZES

    @classmethod
    def standard(cls, puzzle: Puzzle) -> Self:
        """The puzzle's own limits. They may be past this installation's."""
        return cls(puzzle, puzzle.space.standard)

    @classmethod
    def select(
        cls,
        puzzle: Puzzle,
        where: Where,
        *,
        sample: int | None = None,
        seed: int | None = None,
        all: bool = False,
        max_cells: int = MAX_CELLS,
        **limits: Any,
    ) -> Self:
        """Check what a user asked for. A parameter without bounds has its standard range."""
        check_sample_size(sample)
        if all and (sample or seed):
            raise InvalidInput("Ask for all instances or for a sample, not for both.", field="all")
        return cls(puzzle, puzzle.space.select(where, max_cells), sample, seed or 0, all, **limits)

    @classmethod
    def single(cls, puzzle: Puzzle, params: Params) -> Self:
        return cls(puzzle, {name: (value, value) for name, value in params.items()})

    def __contains__(self, params: Mapping[str, int]) -> bool:
        """Whether an instance lies within the bounds. A sample need not have it."""
        return all(low <= params[name] <= high for name, (low, high) in self.where.items())

    # What is known at once

    @property
    def known_extent(self) -> Extent | None:
        """All that lies within the bounds, if a moment is enough to count it."""
        return _exact(_known(self.puzzle, self._key))

    @property
    def looks_sampled(self) -> bool:
        """What `sampled` is, if the count is known, and else what it most likely is."""
        if known := _known(self.puzzle, self._key):
            return self._may_be_sampled and known.instances > self._most
        return self.sample_size is not None or (self._may_be_sampled and self._is_hopeless)

    @property
    def is_quick(self) -> bool:
        """Whether everything else here is known at once too."""
        return self.known_extent is not None and not self.looks_sampled

    def require_within_limits(self) -> None:
        """Refuse what is known at once to be too large to exhaust, unless it gets a sample."""
        if self._may_be_sampled:
            return
        if boxes.size(self.puzzle.space.sizes(self.where)) > self.max_sizes:
            raise self._past(self.max_sizes, "grid sizes", "MAX_SIZES")
        known = _known(self.puzzle, self._key)
        if known.instances > self.max_instances if known else self._is_hopeless:
            raise self._too_many_instances()

    # What may take a walk or a sample

    @property
    def extent(self) -> Extent | None:
        """All that lies within the bounds, or None if that is too much to count."""
        if known := _known(self.puzzle, self._key):
            return _exact(known)
        return self._count.extent if self._count else None

    @property
    def sampled(self) -> bool:
        return self._may_be_sampled and (not self.extent or self.extent.instances > self._most)

    @property
    def sample(self) -> sampling.Sample:
        return _drawn(self.puzzle, self._key, self.sample_size or DEFAULT_SAMPLE, self.seed)

    @property
    def covered(self) -> Extent:
        """What `runs` gives: the whole range, or its sample."""
        if self.sampled:
            space, chosen = self.puzzle.space, self.sample.instances
            steps = sum(math.prod(space.size(params) or ()) for params in chosen)
            columns = {name: [params[name] for params in chosen] for name in space.names}
            return Extent(len(chosen), steps, {n: (min(c), max(c)) for n, c in columns.items()})
        self.require_within_limits()
        if not self.extent or self.extent.instances > self.max_instances:
            raise self._too_many_instances()
        return self.extent

    @property
    def instances(self) -> int:
        return self.covered.instances

    @property
    def steps(self) -> int:
        return self.covered.steps

    def stretches(self) -> list[Stretch]:
        """A range that is not sampled, in order, in parts that are each quick to list."""
        return self._count.stretches if self.instances and self._count else []

    def runs(self) -> list[Run]:
        """In the order of their addresses."""
        if self.sampled:
            addresses = sorted(map(self.puzzle.space.locate, self.sample.instances))
            return coalesced(map(Run.single, addresses))
        return self.puzzle.apply(_runs, self.where) if self.instances else []

    def runs_smallest_first(self) -> list[Run]:
        return self.puzzle.space.smallest_first(self.runs())

    def example(self) -> Params:
        """A small instance to show, which is the first of the puzzle's `samples` if it has any."""
        examples = self.puzzle.examples
        return examples[0] if examples else _example(self.puzzle, self._key)

    def describe(self) -> str:
        """Say what is exhausted or sampled. The range is the one that the instances really span."""
        whole = _known(self.puzzle, self._key) or self.extent
        real = (whole or self.covered).bounds
        within = write_where({n: overlap(b, real.get(n, b)) for n, b in self.where.items()})
        if not self.sampled:
            count = self.instances
            return (
                f"The one instance{within}." if count == 1 else f"All {count:,} instances{within}."
            )
        of = f"the {_amount(whole.instances)} instances" if whole else "the instances"
        least = whole.instances if whole else self.puzzle.space.least_combinations(self.where)
        if whole and least <= self.max_instances:
            advice = "--all tries every one."
        else:
            advice = "There are too many to try them all. " * (least > self.max_instances)
            advice += f"--all tries every one of a range of up to {self.max_instances:,}."
        return f"Only a sample: {self.instances:,} of {of}{within} (seed {self.seed}). {advice}"

    @property
    def _may_be_sampled(self) -> bool:
        return bool(self.sample_size or (self.puzzle.space.samples_large_ranges and not self.all))

    @property
    def _most(self) -> int:
        """How many instances it exhausts."""
        unasked = self.threshold if self._may_be_sampled else self.max_instances
        return min(self.sample_size or unasked, self.max_instances)

    @property
    def _most_combinations(self) -> int:
        if self.sample_size:  # Whoever asks for a sample wants it soon.
            return max(_FEW_COMBINATIONS, 1000 * self.sample_size)
        return max(_MANY_COMBINATIONS, self._most)

    @property
    def _is_hopeless(self) -> bool:
        return self.puzzle.space.least_combinations(self.where) > self._most_combinations

    @property
    def _count(self) -> Count | None:
        if self._is_hopeless:
            return None
        return _counted(self.puzzle, self._key, self._most, self._most_combinations)

    @property
    def _key(self) -> _Key:
        return tuple(self.where.items())

    def _too_many_instances(self) -> LimitExceeded:
        what = "instances or combinations to try" if self.puzzle.allowed else "instances"
        return self._past(self.max_instances, what, "MAX_INSTANCES")

    def _past(self, limit: int, unit: str, setting: str) -> LimitExceeded:
        return LimitExceeded(
            f"This range of {self.puzzle.id} is past the limit of {limit:,} {unit} "
            f"(GRIDPROOF_{setting}). Narrow it, or ask for a sample.",
            field=self.puzzle.space.names[0],
        )


def check_sample_size(size: int | None) -> None:
    if size is not None and not 1 <= size <= MAX_SAMPLE:
        raise InvalidInput(f"A sample has from 1 to {MAX_SAMPLE:,} instances.", field="sample")


def _exact(extent: Extent | None) -> Extent | None:
    return extent if extent and extent.instances < _EXACT_IN_JSON else None


def _amount(count: int) -> str:
    return f"{count:,}" if count < _EXACT_IN_JSON else f"{Decimal(count):.1e}".replace("e+", "×10^")


# Counting and drawing call a plug-in's functions over and over, so they run in its process.
@lru_cache(maxsize=256)
def _known(puzzle: Puzzle, where: _Key) -> Extent | None:
    space, bounds = puzzle.space, dict(where)
    if (extent := space.measure(bounds)) or space.least_combinations(bounds) > _FEW_COMBINATIONS:
        return extent
    count = puzzle.apply(_glance, bounds)
    return count.extent if count else None


@lru_cache(maxsize=8)
def _counted(puzzle: Puzzle, where: _Key, most: int, most_combinations: int) -> Count | None:
    return puzzle.apply(_walk, dict(where), most, most_combinations)


@lru_cache(maxsize=4)
def _drawn(puzzle: Puzzle, where: _Key, size: int, seed: int) -> sampling.Sample:
    return puzzle.apply(sampling.draw, dict(where), size, seed)


@lru_cache(maxsize=256)
def _example(puzzle: Puzzle, where: _Key) -> Params:
    return puzzle.apply(sampling.small_instance, dict(where))


def _glance(puzzle: Puzzle, where: Where) -> Count | None:
    return walk(puzzle.space, where, most=0, most_combinations=0)


def _walk(puzzle: Puzzle, where: Where, most: int, most_combinations: int) -> Count | None:
    """Combinations are far quicker to count than to put to `allowed`, and may be too many."""
    sizes = (boxes.size(box) or 1 for box in puzzle.space.boxes(where))
    if puzzle.allowed and any(total > most_combinations for total in accumulate(sizes)):
        return None
    return walk(puzzle.space, where, most, most_combinations)


def _runs(puzzle: Puzzle, where: Where) -> list[Run]:
    return puzzle.space.runs(where)
