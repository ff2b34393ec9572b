"""Which instances a puzzle has, how they are ordered, and how work on them is shared out.

A puzzle owns its `Space`, which is a `Grid` or a few `Integers`. All other code asks the space, and
knows no parameter by name.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gridproof.space.base import MAX_CELLS, Extent, Params, Space
from gridproof.space.grid import Grid
from gridproof.space.integers import Integers
from gridproof.space.legacy import (
    check_params,
    describe,
    further_ranges,
    instance_at,
    instance_count,
    parse_params,
    position_of,
    size_of,
    smallest_first,
)
from gridproof.space.runs import Group, Portion, Position, Run, cut
from gridproof.space.values import Bounds, Where, parse_range

__all__ = [
    "MAX_CELLS",
    "Bounds",
    "Domain",
    "Extent",
    "Grid",
    "Group",
    "Integers",
    "Params",
    "Portion",
    "Position",
    "Run",
    "Space",
    "Where",
    "check_params",
    "cut",
    "describe",
    "further_ranges",
    "instance_at",
    "instance_count",
    "parse_params",
    "parse_range",
    "position_of",
    "size_of",
    "smallest_first",
]

if TYPE_CHECKING:
    from gridproof.domain import Domain
else:

    def __getattr__(name):  # SCAFFOLDING: import Domain from gridproof.domain.
        if name != "Domain":
            raise AttributeError(name)
        return import_module("gridproof.domain").Domain
