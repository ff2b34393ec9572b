"""What a sample holds, as reports show it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from gridproof.space import Params

_MOST_ROWS = 6


@dataclass(frozen=True)
class Magnitude:
    """The instances whose largest parameter is at most 10**power, and past the row before."""

    power: int
    solvable: int
    impossible: int


@dataclass(frozen=True)
class Summary:
    magnitudes: list[Magnitude]
    largest_solvable: Params | None
    shortfall: str | None
    """Why the sample cannot stand for its range, if it could not reach most of it."""


def summarize(
    instances: list[Params], is_solvable: Callable[[Params], bool], shortfall: str | None
) -> Summary:
    powers = [len(str(max(1, *map(abs, params.values())) - 1)) for params in instances]
    rows = range(max(powers), min(powers) - 1, (min(powers) - max(powers) - 1) // _MOST_ROWS)[::-1]
    counts = Counter(
        (next(row for row in rows if power <= row), is_solvable(params))
        for power, params in zip(powers, instances, strict=True)
    )
    return Summary(
        [Magnitude(row, counts[row, True], counts[row, False]) for row in rows],
        next(filter(is_solvable, reversed(instances)), None),
        shortfall,
    )
