"""The instances that a job or a command is about: all within some bounds, or a sample of those."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

from gridproof import sampling
from gridproof.errors import InvalidInput, LimitExceeded
from gridproof.puzzle import Puzzle
from gridproof.space import MAX_CELLS, Bounds, Extent, Params, Run, Where
from gridproof.space.runs import coalesced
from gridproof.space.values import write_range

#: The default of GRIDPROOF_MAX_SIZES: a grid's sizes, or another puzzle's instances, in one job.
MAX_GROUPS = 100_000
DEFAULT_SAMPLE = 3000
MAX_SAMPLE = 100_000


@dataclass(frozen=True)
class Domain:
    puzzle: Puzzle
    where: Where = field(hash=False)
    sample_size: int | None = None
    """A range with more instances than this is sampled, even if it could be exhausted."""
    seed: int = 0
    max_groups: int = MAX_GROUPS
    all: bool = False
    """It is never sampled."""

    @classmethod
    def standard(cls, puzzle: Puzzle) -> Self:
        """The puzzle's own limits. They may be past this installation's."""
        space = puzzle.space
        return cls(puzzle, space.where_sides(*space.sides({})))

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
        max_groups: int = MAX_GROUPS,
    ) -> Self:
        """Check what a user asked for. A parameter without bounds has its standard range."""
        check_sample_size(sample)
        if all and (sample or seed):
            raise InvalidInput("Ask for all instances or for a sample, not for both.", field="all")
        where = puzzle.space.select(where, max_cells)
        return cls(puzzle, where, sample, seed or 0, max_groups, all)

    @classmethod
    def single(cls, puzzle: Puzzle, params: Params) -> Self:
        return cls(puzzle, {name: (value, value) for name, value in params.items()})

    def __contains__(self, params: Mapping[str, int]) -> bool:
        """Whether an instance lies within the bounds. A sample need not have it."""
        return all(low <= params[name] <= high for name, (low, high) in self.where.items())

    @cached_property
    def extent(self) -> Extent | None:
        """All that lies within the bounds, or None if that is too much to count."""
        return _measured(self.puzzle, self._key, self.max_groups)

    @property
    def sampled(self) -> bool:
        if self.sample_size is None:
            return self.puzzle.space.samples_large_ranges and not (self.all or self.extent)
        return self.extent is None or self.extent.instances > self.sample_size

    @cached_property
    def sample(self) -> sampling.Sample:
        size = self.sample_size or DEFAULT_SAMPLE
        return _drawn(self.puzzle, self._key, size, self.seed)

    @cached_property
    def covered(self) -> Extent:
        """What `runs` gives: the whole range, or its sample. This walks no large range."""
        if self.sampled:
            space, runs = self.puzzle.space, self.runs()
            steps = sum(run.instances * space.steps(run.group) for run in runs)
            return Extent(len({run.group for run in runs}), len(self.sample.instances), steps)
        if self.extent is None:
            raise LimitExceeded(
                f"This range of {self.puzzle.id} is past the limit of {self.max_groups:,} grid "
                "sizes (GRIDPROOF_MAX_SIZES). Narrow it, or ask for a sample.",
                field=self.puzzle.space.names[0],
            )
        return self.extent

    @property
    def instances(self) -> int:
        return self.covered.instances

    @property
    def steps(self) -> int:
        return self.covered.steps

    def runs(self) -> list[Run]:
        """By group and number. Check `covered` against a limit first, since a grid has none."""
        if self.sampled:
            positions = sorted(map(self.puzzle.space.locate, self.sample.instances))
            return coalesced(map(Run.single, positions))
        return self.puzzle.apply(_runs, self.where) if self.covered.instances else []

    def runs_smallest_first(self) -> list[Run]:
        return self.puzzle.space.smallest_first(self.runs())

    def example(self) -> Params:
        """A small instance to show, which is the first of the puzzle's `samples` if it has any."""
        examples = self.puzzle.examples
        return examples[0] if examples else _example(self.puzzle, self._key)

    def overlap(self, run: Run) -> list[Run]:
        """The parts of a run that lie within the bounds."""
        return self.puzzle.space.overlap(run, self.where)

    def describe(self) -> str:
        """Say in a sentence or two what is exhausted and what is only sampled."""
        bounds = ", ".join(f"{name}={write_range(ends)}" for name, ends in self.where.items())
        within = f" with {bounds}" if bounds else ""
        if not self.sampled:
            if self.instances == 1:
                return f"The one instance{within}."
            return f"All {self.instances:,} instances{within}."
        whole = f"the {self.extent.instances:,} instances" if self.extent else "the instances"
        size = f"{self.instances:,} of {whole}{within} (seed {self.seed})"
        why = "" if self.extent else " There are too many to try them all."
        return f"Only a sample: {size}.{why} {self.sample.describe()}"

    @property
    def _key(self) -> tuple[tuple[str, Bounds], ...]:
        return tuple(self.where.items())


def check_sample_size(size: int | None) -> None:
    if size is not None and not 1 <= size <= MAX_SAMPLE:
        raise InvalidInput(f"A sample has from 1 to {MAX_SAMPLE:,} instances.", field="sample")


# Measuring and drawing call a plug-in's functions thousands of times, so they run in its process.
@lru_cache(maxsize=256)
def _measured(puzzle: Puzzle, where: tuple[tuple[str, Bounds], ...], most: int) -> Extent | None:
    return puzzle.apply(_measure, dict(where), most)


@lru_cache(maxsize=4)
def _drawn(
    puzzle: Puzzle, where: tuple[tuple[str, Bounds], ...], size: int, seed: int
) -> sampling.Sample:
    return puzzle.apply(sampling.draw, dict(where), size, seed)


@lru_cache(maxsize=256)
def _example(puzzle: Puzzle, where: tuple[tuple[str, Bounds], ...]) -> Params:
    return puzzle.apply(sampling.small_instance, dict(where))


def _measure(puzzle: Puzzle, where: Where, most: int) -> Extent | None:
    return puzzle.space.measure(where, most)


def _runs(puzzle: Puzzle, where: Where) -> list[Run]:
    return list(puzzle.space.runs(where))
