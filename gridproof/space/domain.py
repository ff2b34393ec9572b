"""A rectangle of grid sizes, and all the instances in it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self, TypeAlias, TypedDict

from gridproof.errors import InvalidInput, LimitExceeded, excerpt
from gridproof.puzzle import SIZE, Puzzle
from gridproof.space.instances import instance_count, is_square, size_of
from gridproof.space.parameters import MAX_CELLS, check_size
from gridproof.space.runs import Run

#: A number, inclusive bounds, or None for the side of the standard domain.
Side: TypeAlias = int | tuple[int, int] | None

_RANGE = re.compile(r"([0-9]{1,100})(?:\s*(?:-|–|\.\.)\s*([0-9]{1,100}))?")
_MAX_WALKED_SIZES = 2**16


class Bounds(TypedDict, total=False):
    """Inclusive ranges, as the keyword arguments `R` and `C`."""

    R: tuple[int, int]
    C: tuple[int, int]


@dataclass(frozen=True)
class Domain:
    """For a puzzle on square grids, `rows` equals `cols` and only the squares belong to it."""

    puzzle: Puzzle
    rows: range
    cols: range

    @classmethod
    def standard(cls, puzzle: Puzzle) -> Self:
        return cls(puzzle, puzzle.rows, puzzle.cols)

    @classmethod
    def checked(
        cls, puzzle: Puzzle, R: Side = None, C: Side = None, max_cells: int = MAX_CELLS
    ) -> Self:
        if is_square(puzzle):
            R, C = C if R is None else R, R if C is None else C
        rows = puzzle.rows if R is None else _sides("R", R)
        cols = puzzle.cols if C is None else _sides("C", C)
        if is_square(puzzle) and rows != cols:
            raise InvalidInput(f"The grids of {puzzle.id} are square. Give R alone.", field="C")
        for end in (0, -1):
            check_size({"R": rows[end], "C": cols[end]}, max_cells)
        return cls(puzzle, rows, cols)

    def __contains__(self, params: Mapping[str, int]) -> bool:
        return self.has_size(*size_of(params))

    def has_size(self, R: int, C: int) -> bool:
        return R in self.rows and C in self.cols

    def sizes(self) -> Iterator[tuple[int, int]]:
        if is_square(self.puzzle):
            return ((N, N) for N in self.rows)
        return ((R, C) for R in self.rows for C in self.cols)

    def runs(self) -> Iterator[Run]:
        """A run for each size that has instances, row by row."""
        whole = (Run(R, C, 0, instance_count(self.puzzle, R, C)) for R, C in self.sizes())
        return (run for run in whole if run.stop)

    def runs_smallest_first(self) -> list[Run]:
        return sorted(self.runs(), key=lambda run: (run.cells, run.R))

    @property
    def bounds(self) -> Bounds:
        return {"R": (self.rows[0], self.rows[-1]), "C": (self.cols[0], self.cols[-1])}

    @property
    def size_count(self) -> int:
        return len(self.rows) * (1 if is_square(self.puzzle) else len(self.cols))

    @property
    def instances(self) -> int:
        return self._sum_over_instances(power=0)

    @property
    def steps(self) -> int:
        """The moves to replay if every instance has an answer."""
        return self._sum_over_instances(power=1)

    def _sum_over_instances(self, power: int) -> int:
        """Add up a power of each instance's cells, in closed form where there is one."""
        if self.puzzle.ranges is None and not is_square(self.puzzle):
            power += self.puzzle.parameters != SIZE  # a start cell makes an instance of each cell
            return _power_sum(self.rows, power) * _power_sum(self.cols, power)
        if self.size_count > _MAX_WALKED_SIZES:
            message = f"A range of {self.puzzle.id} is limited to {_MAX_WALKED_SIZES:,} sizes."
            raise LimitExceeded(f"{message} Narrow R or C.", field="R")
        return sum(run.instances * int(run.cells**power) for run in self.runs())


def parse_range(field: str, text: str) -> tuple[int, int]:
    """Read `7` or `1-50` as inclusive bounds."""
    match = _RANGE.fullmatch(text.strip())
    if match is None:
        raise InvalidInput(
            f"{field} must be a number or a range such as 1-50, not {excerpt(text)}.", field=field
        )
    return int(match[1]), int(match[2] or match[1])


def _sides(field: str, bounds: int | tuple[int, int]) -> range:
    low, high = (bounds, bounds) if isinstance(bounds, int) else bounds
    if low > high:
        raise InvalidInput(
            f"The range for {field} is reversed: {excerpt(low)} is above {excerpt(high)}. "
            "Give the smaller bound first.",
            field=field,
        )
    return range(low, high + 1)


def _power_sum(numbers: range, power: int) -> int:
    def up_to(n: int) -> int:
        return (n, n * (n + 1) // 2, n * (n + 1) * (2 * n + 1) // 6)[power]

    return up_to(numbers[-1]) - up_to(numbers[0] - 1)
