"""Number, order and name instances."""

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from gridproof.puzzle import SIZE, SIZE_AND_START, SQUARE, Puzzle

Params: TypeAlias = dict[str, int]


class Position(NamedTuple):
    """An instance's grid size, and its number among the instances of that size."""

    R: int
    C: int
    number: int


def is_square(puzzle: Puzzle) -> bool:
    return puzzle.parameters[:1] == SQUARE


def size_of(params: Mapping[str, int]) -> tuple[int, int]:
    """The rows and columns of an instance's grid."""
    return (params["R"], params["C"]) if "R" in params else (params["N"], params["N"])


def further_ranges(puzzle: Puzzle, R: int, C: int) -> Mapping[str, range]:
    """The values that each parameter beyond the size may take on this grid."""
    if puzzle.ranges is not None:
        return puzzle.ranges(**_size_params(puzzle, R, C))
    return {"r0": range(R), "c0": range(C)} if puzzle.parameters == SIZE_AND_START else {}


def instance_count(puzzle: Puzzle, R: int, C: int) -> int:
    return math.prod(map(len, further_ranges(puzzle, R, C).values()))


def instance_at(puzzle: Puzzle, R: int, C: int, number: int) -> Params:
    further = {}
    for name, values in reversed(list(further_ranges(puzzle, R, C).items())):
        number, place = divmod(number, len(values))
        further[name] = values[place]
    return _size_params(puzzle, R, C) | dict(reversed(further.items()))


def position_of(puzzle: Puzzle, params: Mapping[str, int]) -> Position:
    R, C = size_of(params)
    number = 0
    for name, values in further_ranges(puzzle, R, C).items():
        number = number * len(values) + values.index(params[name])
    return Position(R, C, number)


def smallest_first(params: Mapping[str, int]) -> tuple[int, ...]:
    """The sort key by which instances are judged and failures are listed."""
    R, C = size_of(params)
    return R * C, *params.values()


def describe(params: Mapping[str, int]) -> str:
    R, C = size_of(params)
    size = SIZE if "R" in params else SQUARE
    further = {name: value for name, value in params.items() if name not in size}
    if tuple(further) == ("r0", "c0"):
        return f"{R}×{C} from ({further['r0']}, {further['c0']})"
    values = ", ".join(f"{name}={value}" for name, value in further.items())
    return f"{R}×{C} with {values}" if further else f"{R}×{C}"


def _size_params(puzzle: Puzzle, R: int, C: int) -> Params:
    return {"N": R} if is_square(puzzle) else {"R": R, "C": C}
