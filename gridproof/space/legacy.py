"""SCAFFOLDING: the functions from before `puzzle.space`. This file goes with their last caller."""

from collections.abc import Mapping
from typing import Any

from gridproof.space.base import MAX_CELLS, Params, list_values
from gridproof.space.runs import Position


def size_of(params: Mapping[str, int]) -> tuple[int, int]:
    return (params["R"], params["C"]) if "R" in params else (params["N"], params["N"])


def further_ranges(puzzle: Any, R: int, C: int) -> Any:
    return puzzle.space.further_ranges((R, C))


def instance_count(puzzle: Any, R: int, C: int) -> Any:
    return puzzle.space.stored_with(Position((R, C), 0)).instances


def instance_at(puzzle: Any, R: int, C: int, number: int) -> Any:
    return puzzle.space.instance((R, C), number)


def position_of(puzzle: Any, params: Mapping[str, int]) -> Any:
    return puzzle.space.locate(params)


def smallest_first(params: Mapping[str, int]) -> tuple[int, ...]:
    R, C = size_of(params)
    return R * C, *params.values()


def describe(params: Mapping[str, int]) -> str:
    R, C = size_of(params)
    size = ("R", "C") if "R" in params else ("N",)
    further = {name: value for name, value in params.items() if name not in size}
    if tuple(further) == ("r0", "c0"):
        return f"{R}×{C} from ({further['r0']}, {further['c0']})"
    return f"{R}×{C} with {list_values(further)}" if further else f"{R}×{C}"


def check_params(puzzle: Any, given: Any, max_cells: int = MAX_CELLS) -> Params:
    return dict(puzzle.space.check(given, max_cells))


def parse_params(puzzle: Any, given: Any, max_cells: int = MAX_CELLS) -> Params:
    return dict(puzzle.space.parse(given, max_cells))


def is_square(puzzle: Any) -> bool:
    return bool(puzzle.space.names[0] == "N")


class OldDomain:
    puzzle: Any
    where: Any

    def __post_init__(self) -> None:
        if isinstance(self.where, range):
            rows, cols = self.where, vars(self)["sample_size"]
            R, C = (rows[0], rows[-1]), (cols[0], cols[-1])
            where = {"N": R} if is_square(self.puzzle) else {"R": R, "C": C}
            vars(self).update(where=where, sample_size=None)

    @classmethod
    def checked(
        cls: Any, puzzle: Any, R: Any = None, C: Any = None, max_cells: int = MAX_CELLS
    ) -> Any:
        R, C = ((s, s) if isinstance(s, int) else s and tuple(s) for s in (R, C))
        return cls.select(puzzle, puzzle.space.where_sides(R, C), max_cells=max_cells)

    @property
    def bounds(self) -> Any:
        return dict(zip("RC", self.puzzle.space.sides(self.where), strict=True))

    rows = property(lambda self: range(self.bounds["R"][0], self.bounds["R"][1] + 1))
    cols = property(lambda self: range(self.bounds["C"][0], self.bounds["C"][1] + 1))
    size_count = property(lambda s: len(s.rows) * (1 if is_square(s.puzzle) else len(s.cols)))

    def has_size(self, R: int, C: int) -> bool:
        return R in self.rows and C in self.cols

    def sizes(self) -> Any:
        return iter(self.puzzle.space.sizes(self.where))
