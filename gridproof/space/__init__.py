"""Which instances of a puzzle exist, in which order, and how work on them is shared out.

An instance is a dict of parameters. The first ones give the size of its grid: `R` and `C`, or `N`
for a square. Any others, such as a start cell, each run through a range that depends on the size.
The instances of one size are numbered from 0, with the last parameter changing fastest.
"""

from gridproof.space.domain import Bounds, Domain, parse_range
from gridproof.space.instances import (
    Params,
    Position,
    describe,
    further_ranges,
    instance_at,
    instance_count,
    position_of,
    size_of,
    smallest_first,
)
from gridproof.space.parameters import MAX_CELLS, check_params, parse_params
from gridproof.space.runs import Portion, Run, cut

__all__ = [
    "MAX_CELLS",
    "Bounds",
    "Domain",
    "Params",
    "Portion",
    "Position",
    "Run",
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
