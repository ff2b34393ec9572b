"""The instances of a grid puzzle.

The first parameters give the size: `R` and `C`, or `N` for a square. Each size is a group.
Any further parameters, such as a start cell, run through ranges that depend on the size. They
number the size's instances from 0, with the last parameter changing fastest.

The puzzle's `rows` and `cols` are only the standard sizes. Any other size may be asked for.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product

from gridproof.errors import InvalidInput, LimitExceeded, excerpt
from gridproof.space.base import MAX_CELLS, Extent, Params, Space, list_values
from gridproof.space.runs import Group, Position, Run, coalesced
from gridproof.space.values import Bounds, Values, Where, count, narrowed

SIZE = ("R", "C")
SQUARE = ("N",)
SIZE_AND_START = ("R", "C", "r0", "c0")


class Grid(Space):
    # Whoever asks for too many sizes is told so, and can narrow them or ask for a sample.
    samples_large_ranges = False
    bits = 32

    def __init__(
        self,
        puzzle_id: str,
        names: tuple[str, ...],
        rows: object,
        cols: object,
        ranges: Callable[..., Mapping[str, range]] | None,
    ) -> None:
        super().__init__(puzzle_id, names)
        self._is_square = names[:1] == SQUARE
        self._side_names = SQUARE if self._is_square else SIZE
        self.further_names = names[len(self._side_names) :]
        self._standard = dict(zip(self._side_names, map(_standard, (rows, cols)), strict=False))
        self._ranges = ranges
        if names[: len(self._side_names)] != self._side_names:
            raise ValueError(f"parameters must be a dict, or a tuple that begins with {SIZE} or N")
        if self._is_square and rows != cols:
            raise ValueError("rows and cols must both be the range of N")
        for name in set(SIZE).intersection(self.further_names):
            raise ValueError(f"a further parameter cannot be named {name!r}")
        if names != SIZE_AND_START and bool(self.further_names) != (ranges is not None):
            raise ValueError("parameters beyond the size need ranges, and ranges needs them")

    def further_ranges(self, group: Group) -> Mapping[str, range]:
        """The values that each parameter beyond the size may take on this grid."""
        if self._ranges is not None:
            return self._ranges(**self._size_params(group))
        return {"r0": range(group[0]), "c0": range(group[1])} if self.further_names else {}

    def sizes(self, where: Where) -> Iterator[tuple[int, int]]:
        rows, cols = (range(low, high + 1) for low, high in self.sides(where))
        return zip(rows, cols, strict=True) if self._is_square else product(rows, cols)

    def rank(self, params: Mapping[str, int]) -> tuple[int, ...]:
        return math.prod(self.size(params)), *params.values()

    def describe(self, params: Mapping[str, int]) -> str:
        R, C = self.size(params)
        further = {name: params[name] for name in self.further_names if name in params}
        if tuple(further) == ("r0", "c0"):
            return f"{R}×{C} from ({further['r0']}, {further['c0']})"
        return f"{R}×{C} with {list_values(further)}" if further else f"{R}×{C}"

    def size(self, params: Mapping[str, int]) -> tuple[int, int]:
        return params[self._side_names[0]], params[self._side_names[-1]]

    def locate(self, params: Mapping[str, int]) -> Position:
        group, number = self.size(params), 0
        for name, values in self.further_ranges(group).items():
            number = number * len(values) + values.index(params[name])
        return Position(group, number)

    def axes(self, run: Run) -> tuple[list[range], int]:
        sides = [range(side, side + 1) for side in self._size_params(run.group).values()]
        return [*sides, *self.further_ranges(run.group).values()], run.start

    def stored_with(self, position: Position) -> Run:
        return self._whole(position.group)

    def steps(self, group: Group) -> int:
        return group[0] * group[1]

    def select(self, where: Where, max_cells: int = MAX_CELLS) -> dict[str, Bounds]:
        selected = super().select({**self._standard, **where})
        for end in (0, 1):
            _require_size({name: selected[name][end] for name in self._side_names}, max_cells)
        return selected

    def where_sides(self, R: Bounds | None, C: Bounds | None) -> dict[str, Bounds]:
        if not self._is_square:
            return super().where_sides(R, C)
        if R and C and R != C:
            message = f"The grids of {self.puzzle_id} are square. Give R alone."
            raise InvalidInput(message, field="C")
        return {"N": side} if (side := R or C) else {}

    def sides(self, where: Where) -> tuple[Bounds, Bounds]:
        bounds = [where.get(name, self._standard[name]) for name in self._side_names]
        return bounds[0], bounds[-1]

    def values(self, earlier: Mapping[str, int], where: Where) -> Values:
        name = self.names[len(earlier)]
        if name in self._side_names:
            low, high = self.sides(where)[len(earlier)]
            return range(low, high + 1)
        return narrowed(self.further_ranges(self.size(earlier))[name], where.get(name))

    def measure(self, where: Where, most: int) -> Extent | None:
        rows, cols = self.sides(where)
        groups = _power_sum(rows, 0) * (1 if self._is_square else _power_sum(cols, 0))
        if not (self._ranges or self._is_square or where.keys() & self.further_names):
            # A start cell makes an instance of each cell, and each instance has a step for each.
            power = 1 if self.further_names else 0
            instances, steps = (
                _power_sum(rows, p) * _power_sum(cols, p) for p in (power, power + 1)
            )
            return Extent(groups, instances, steps)
        if groups > most:
            return None
        instances = steps = 0
        for size in self.sizes(where):
            ranges = self.further_ranges(size).items()
            held = math.prod(count(narrowed(values, where.get(name))) for name, values in ranges)
            instances, steps = instances + held, steps + held * self.steps(size)
        return Extent(groups, instances, steps)

    def runs(self, where: Where) -> Iterator[Run]:
        for size in self.sizes(where):
            yield from self.overlap(self._whole(size), where)

    def overlap(self, run: Run, where: Where) -> list[Run]:
        if len(run.group) != len(SIZE):  # It was stored before the puzzle became a grid.
            return []
        for name, side in zip(self._side_names, run.group, strict=False):
            if name in where and not where[name][0] <= side <= where[name][1]:
                return []
        if where.keys().isdisjoint(self.further_names):
            return [run] if run.instances else []
        # Each parameter cuts every stretch of numbers into equal parts, and keeps some of them.
        stretches = [self._whole(run.group).numbers]
        for name, values in self.further_ranges(run.group).items():
            if not (kept := narrowed(values, where.get(name))) or not stretches[0]:
                return []
            first, last = values.index(kept[0]), values.index(kept[-1])
            if name == self.further_names[-1]:
                stretches = [stretch[first : last + 1] for stretch in stretches]
            else:
                part = len(stretches[0]) // len(values)
                places = range(first * part, (last + 1) * part, part)
                stretches = [stretch[n : n + part] for stretch in stretches for n in places]
        parts = (Run(run.group, max(s.start, run.start), min(s.stop, run.stop)) for s in stretches)
        return coalesced(part for part in parts if part.instances > 0)

    def smallest_first(self, runs: Sequence[Run]) -> list[Run]:
        return sorted(runs, key=lambda run: (self.steps(run.group), run))

    def _require_instance(self, params: Params, max_cells: int) -> None:
        R, C = self.size(params)
        if R < 1 or C < 1 or max_cells < R * C:
            _require_size(self._size_params((R, C)), max_cells)
        for name, values in self.further_ranges((R, C)).items():
            if params[name] not in values:
                self._require_among(name, params[name], values, f" on a {R}×{C} grid")

    def _size_params(self, group: Group) -> Params:
        return {"N": group[0]} if self._is_square else {"R": group[0], "C": group[1]}

    def _whole(self, group: Group) -> Run:
        if self._ranges is None:
            return Run(group, 0, self.steps(group) if self.further_names else 1)
        return Run(group, 0, math.prod(map(len, self.further_ranges(group).values())))


def _standard(side: object) -> Bounds:
    if not (isinstance(side, range) and side and side.start >= 1 and side.step == 1):
        raise ValueError("rows and cols must be ranges of sizes, such as range(1, 31)")
    return side[0], side[-1]


def _require_size(size: Params, max_cells: int) -> None:
    for name, side in size.items():
        if side < 1:
            raise InvalidInput(f"{name} must be at least 1, not {excerpt(side)}.", field=name)
    sides = list(size.values())
    if max_cells < sides[0] * sides[-1]:
        named = " and ".join(f"{name}={excerpt(side)}" for name, side in size.items())
        raise LimitExceeded(
            f"{named} is past the limit of {max_cells:,} cells per instance (GRIDPROOF_MAX_CELLS).",
            field=max(size, key=size.__getitem__),
        )


def _power_sum(bounds: Bounds, power: int) -> int:
    """The sum of `n ** power` over all `n` within the bounds."""

    def up_to(n: int) -> int:
        return (n, n * (n + 1) // 2, n * (n + 1) * (2 * n + 1) // 6)[power]

    return up_to(bounds[1]) - up_to(bounds[0] - 1)
