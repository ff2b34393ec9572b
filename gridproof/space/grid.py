"""A grid: a short way to write a space, with a picture and a price for its answers.

The first parameters give the size: `R` and `C`, or `N` for a square. Any further ones, such as a
start cell, have ranges that depend on the size. `rows` and `cols` are only the standard sizes.

An address is the size and then one number, which counts the size's instances from 0. Stores have
held them so since the first release.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from gridproof.errors import InvalidInput, LimitExceeded, excerpt
from gridproof.space.base import MAX_CELLS, Dependent, Extent, Params, Space, list_values
from gridproof.space.boxes import Box, Combination
from gridproof.space.runs import Address, Group, Run
from gridproof.space.values import Bounds, Where

SIZE = ("R", "C")
SQUARE = ("N",)
SIZE_AND_START = ("R", "C", "r0", "c0")

_ANY_SIDE = Dependent(lambda: range(1, 2**31), ())


class Grid(Space):
    # A grid's limit is on its steps. Whoever asks for too many is told so, and can ask for less.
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
        self._sides = sides = SQUARE if names[:1] == SQUARE else SIZE
        self.further_names, self._ranges = names[len(sides) :], ranges
        standard = dict(zip(sides, map(_standard, (rows, cols)), strict=False))
        if names[: len(sides)] != sides:
            raise ValueError(f"parameters must be a dict, or a tuple that begins with {SIZE} or N")
        if sides == SQUARE and rows != cols:
            raise ValueError("rows and cols must both be the range of N")
        for name in set(SIZE).intersection(self.further_names):
            raise ValueError(f"a further parameter cannot be named {name!r}")
        if len(set(names)) < len(names):
            raise ValueError("parameters must have different names")
        if names != SIZE_AND_START and bool(self.further_names) != (ranges is not None):
            raise ValueError("parameters beyond the size need ranges, and ranges needs them")

        further = {n: Dependent(partial(self._range_of, n), sides) for n in self.further_names}
        super().__init__(puzzle_id, dict.fromkeys(sides, _ANY_SIDE) | further)
        self.standard, self._leading, self.runs_own_code = standard, len(sides), bool(ranges)
        #: For a size, the values that each further parameter may take.
        self.further_ranges = lru_cache(self._further_ranges)

    # The picture and the price

    def size(self, params: Mapping[str, int]) -> tuple[int, int]:
        return params[self._sides[0]], params[self._sides[-1]]

    def steps(self, group: Group) -> int:
        return group[0] * group[1]

    def rank(self, params: Mapping[str, int]) -> tuple[int, ...]:
        return math.prod(self.size(params)), *params.values()

    def smallest_first(self, runs: Sequence[Run]) -> list[Run]:
        return sorted(runs, key=lambda run: (self.steps(run.group), run))

    def describe(self, params: Mapping[str, int]) -> str:
        further = {name: params[name] for name in self.further_names if name in params}
        return describe_on_grid(*self.size(params), further)

    def select(self, where: Where, max_cells: int = MAX_CELLS) -> dict[str, Bounds]:
        selected = super().select(where)
        for end in (0, 1):
            _require_size({name: selected[name][end] for name in self._sides}, max_cells)
        return selected

    def where_sides(self, R: Bounds | None, C: Bounds | None) -> dict[str, Bounds]:
        if self._sides == SIZE:
            return super().where_sides(R, C)
        if R and C and R != C:
            message = f"The grids of {self.puzzle_id} are square. Give R alone."
            raise InvalidInput(message, field="C")
        return {"N": side} if (side := R or C) else {}

    def sides(self, where: Where) -> tuple[Bounds, Bounds]:
        bounds = [where.get(name, self.standard[name]) for name in self._sides]
        return bounds[0], bounds[-1]

    def sizes(self, where: Where) -> Box:
        return [self._values(name, {}, where) for name in self._sides]

    def measure(self, where: Where) -> Extent | None:
        if self._ranges or self._sides == SQUARE or where.keys() & self.further_names:
            return None
        # A start cell makes an instance of each cell, and each instance has a step for each.
        rows, cols = self.sides(where)
        power = 1 if self.further_names else 0
        instances, steps = (_power_sum(rows, p) * _power_sum(cols, p) for p in (power, power + 1))
        bounds = rows, cols, (0, rows[1] - 1), (0, cols[1] - 1)
        return Extent(instances, steps, dict(zip(self.names, bounds, strict=False)))

    # Addresses

    def address(self, combination: Combination) -> Address:
        sides, number = len(self._sides), 0
        size = combination[0], combination[sides - 1]
        for values, value in zip(self.further_ranges(size), combination[sides:], strict=True):
            number = number * len(values) + values.index(value)
        return *size, number

    def parameters_at(self, columns: Sequence[Any]) -> Sequence[Any]:
        R, C, numbers = columns
        further: list[Any] = []
        for values in reversed(self.further_ranges((R, C))):
            numbers, places = divmod(numbers, len(values))
            is_huge = max(-values.start, values.stop, values.step) >= 2**62
            further.insert(
                0, values.start + values.step * places.astype(object if is_huge else int)
            )
        return [*self.shared_by((R, C)).values(), *further]

    def axes(self, run: Run) -> tuple[list[range], int]:
        sides = [range(side, side + 1) for side in self.shared_by(run.group).values()]
        return [*sides, *self.further_ranges(run.group)], run.start

    def shared_by(self, group: Group) -> Params:
        return dict(zip(self._sides, group, strict=False))

    def instances_in(self, size: Group) -> int:
        return math.prod(map(len, self.further_ranges(size)))

    def numbering(self, address: Address) -> list[int] | None:
        """Only the end of the first further range can move without renumbering the instances."""
        if not self.holds((*address[:-1], 0)):
            return None
        ranges = self.further_ranges(address[:-1])
        return [n for each in ranges for n in (len(each), each.start, each.step)][1:]

    def may_share_a_block(self, one: Address, other: Address) -> bool:
        """The map of sizes is drawn from what each block counts, so a block has one size."""
        return one[:-1] == other[:-1]

    def holds(self, address: Address) -> bool:
        size, number = address[:-1], address[-1]
        if len(size) != 2 or min(size) < 1 or self.size(self.shared_by(size)) != size:
            return False
        return 0 <= number < self.instances_in(size)

    def _further_ranges(self, size: Group) -> list[range]:
        if self._ranges is None:
            return [range(size[0]), range(size[1])] if self.further_names else []
        return [*self._ranges(**self.shared_by(size)).values()]

    def _range_of(self, name: str, **size: int) -> range:
        return self.further_ranges(self.size(size))[self.further_names.index(name)]

    def _require_instance(self, params: Params, max_cells: int) -> None:
        R, C = self.size(params)
        if R < 1 or C < 1 or max_cells < R * C:
            _require_size(self.shared_by((R, C)), max_cells)
        for name, values in zip(self.further_names, self.further_ranges((R, C)), strict=True):
            if params[name] not in values:
                self._require_among(name, params[name], values, f" on a {R}×{C} grid")


def describe_on_grid(R: int, C: int, further: Params) -> str:
    """Name an instance by its size and its further parameters."""
    if tuple(further) == ("r0", "c0"):
        return f"{R}×{C} from ({further['r0']}, {further['c0']})"
    return f"{R}×{C} with {list_values(further)}" if further else f"{R}×{C}"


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
