"""Check that the parameters in a request name an instance."""

import operator
import re
from collections.abc import Mapping
from typing import Any

from gridproof.errors import InvalidInput, LimitExceeded, excerpt
from gridproof.puzzle import SIZE, SQUARE, Puzzle
from gridproof.space.instances import Params, further_ranges, is_square, size_of

MAX_CELLS = 1_000_000

_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,100}")


def check_params(puzzle: Puzzle, given: Mapping[str, object], max_cells: int = MAX_CELLS) -> Params:
    """Return the instance that `given` names, or raise an error that names the field at fault."""
    names = puzzle.parameters
    if tuple(given) != names:
        _check_names(puzzle, given)
    params = {name: _integer(name, given[name]) for name in names}
    R, C = size_of(params)
    if R < 1 or C < 1 or max_cells < R * C:
        check_size(
            {name: params[name] for name in (SQUARE if is_square(puzzle) else SIZE)}, max_cells
        )
    for name, values in further_ranges(puzzle, R, C).items():
        if params[name] not in values:
            raise InvalidInput(_outside(name, params[name], values, f"{R}×{C}"), field=name)
    return params


def parse_params(puzzle: Puzzle, given: Mapping[str, str], max_cells: int = MAX_CELLS) -> Params:
    """`check_params` for values that arrive as text."""
    values = {
        name: int(text) if _WHOLE_NUMBER.fullmatch(text.strip()) else text
        for name, text in given.items()
    }
    return check_params(puzzle, values, max_cells)


def check_size(size: Params, max_cells: int) -> None:
    for name, side in size.items():
        if side < 1:
            raise InvalidInput(f"{name} must be at least 1, not {excerpt(side)}.", field=name)
    R, C = size_of(size)
    if max_cells < R * C:
        sides = " and ".join(f"{name}={excerpt(side)}" for name, side in size.items())
        raise LimitExceeded(
            f"{sides} is past the limit of {max_cells:,} cells per instance (GRIDPROOF_MAX_CELLS).",
            field=max(size, key=size.__getitem__),
        )


def _check_names(puzzle: Puzzle, given: Mapping[str, object]) -> None:
    for name in given:
        if name not in puzzle.parameters:
            raise InvalidInput(f"Unknown parameter {excerpt(name)}. {_takes(puzzle)}", field=name)
    for name in puzzle.parameters:
        if name not in given:
            raise InvalidInput(f"Parameter {name} is missing. {_takes(puzzle)}", field=name)


def _takes(puzzle: Puzzle) -> str:
    return f"{puzzle.id} takes {', '.join(puzzle.parameters)}."


def _integer(field: str, value: Any) -> int:
    if type(value) is int:
        return value
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InvalidInput(f"{field} must be a whole number, not {excerpt(value)}.", field=field)
    return operator.index(value)


def _outside(name: str, value: int, values: range, grid: str) -> str:
    if not values:
        return f"No {name} is allowed on a {grid} grid."
    steps = f" in steps of {values.step}" if values.step > 1 else ""
    allowed = f"from {values[0]} to {values[-1]}{steps}"
    return f"{name} must be {allowed} on a {grid} grid, not {excerpt(value)}."
