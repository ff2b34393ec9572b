"""Which instances a puzzle has, how they are ordered, and how work on them is shared out.

A puzzle owns its `Space`, which is a `Grid` or a few `Integers`. All other code asks the space, and
knows no parameter by name.
"""

from gridproof.space.base import MAX_CELLS, Extent, Params, Space
from gridproof.space.grid import Grid
from gridproof.space.integers import Integers
from gridproof.space.runs import Group, Portion, Position, Run, cut
from gridproof.space.values import Bounds, Where, parse_range

__all__ = [
    "MAX_CELLS",
    "Bounds",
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
    "cut",
    "parse_range",
]
