"""Which instances a puzzle has, in what order, and how work on them is shared out.

A puzzle owns its `Space`. All other code asks the space, and knows no parameter by name.
"""

from gridproof.space.base import MAX_CELLS, Extent, Params, Space
from gridproof.space.runs import Address, Group, Portion, Run, Span, cut
from gridproof.space.values import Bounds, Where, parse_range

__all__ = [
    "MAX_CELLS",
    "Address",
    "Bounds",
    "Extent",
    "Group",
    "Params",
    "Portion",
    "Run",
    "Space",
    "Span",
    "Where",
    "cut",
    "parse_range",
]
