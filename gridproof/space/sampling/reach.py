"""Decide whether a search reached most of a range in which uniform draws find nothing solvable."""

from itertools import islice, pairwise
from math import gcd, isqrt
from random import Random

from gridproof.space import Params
from gridproof.space.sampling.candidates import draws
from gridproof.space.sampling.region import Region
from gridproof.space.values import Values, count, narrowed

#: How many finds show that a part of the range was reached. Fewer may be lucky hits.
_ENOUGH = 20
#: There may be no more large values than this, as of the powers of two up to a million.
_ENOUGH_LARGE = 5
_BLIND_DRAWS = 10_000


def shortfall(
    region: Region, generated: list[Params], found: list[Params], solvable: list[Params]
) -> str | None:
    """A `generate` that reaches the limits is trusted. Without one, the search must reach them."""
    own = {tuple(params.items()) for params in generated}
    found, solvable = (
        [dict(key) for key in dict.fromkeys(tuple(p.items()) for p in some) if key not in own]
        for some in (found, solvable)
    )
    varied = [params for params in generated if len(params) == 1 or len({*params.values()}) > 1]
    if not (left_out := _unreached(region, varied, may_end_early=False)):
        return None
    if name := _unreached(region, found):
        lack = f"instances with a large {left_out if len(varied) >= _ENOUGH else name}"
    elif not _is_open_to_search(region, found):
        lack = "instances apart from small or special ones, such as those with equal parameters"
    elif name := _unreached(region, solvable):
        lack = f"solvable instances with a large {name}"
    else:
        return None
    return (
        f"The sample could not reach most of its range: it has too few {lack}. Have the puzzle's "
        "`generate` yield instances up to the limits, or narrow the range."
    )


def _unreached(region: Region, found: list[Params], may_end_early: bool = True) -> str | None:
    """A parameter with too few values that have at least three quarters of its limit's digits.

    Its values may end before that if they are crowded at their end, as below a bound on a sum.
    Values that thin out show only where the search gave up, and 0 and 1 meet too many conditions
    to show anything.
    """
    if len(found) < _ENOUGH:
        return region.space.names[0]
    largest = [*max(found, key=region.space.rank).items()]
    for place, name in enumerate(region.space.names):
        seen = {params[name] for params in found}
        values, end = region.space.values(dict(largest[:place]), region.where), max(map(abs, seen))
        limit = max(-values[0], values[-1])
        is_reached = _fills(seen, values, isqrt(isqrt(limit**3)), limit, _ENOUGH_LARGE)
        is_crowded = end > 1 and _fills(seen, values, end // 2, end, _ENOUGH)
        if not (is_reached or (may_end_early and is_crowded)):
            return name
    return None


def _fills(seen: set[int], values: Values, low: int, high: int, enough: int) -> bool:
    """Whether enough values of these sizes were seen, or a third of all that there are."""
    possible = max(count(narrowed(values, bounds)) for bounds in [(low, high), (-high, -low)])
    large = sum(abs(value) >= low for value in seen)
    return large >= enough or 3 * large >= possible


def _is_open_to_search(region: Region, found: list[Params]) -> bool:
    """Whether blind draws hit large instances, or else `allowed` is linear, like a sum or an order.

    Under any other condition, what the search found says nothing about what it missed.
    """
    large = isqrt(max(abs(value) for params in found for value in params.values()))

    def is_typical(params: Params) -> bool:
        """It is large, repeats no parameter, and is no multiple of a small instance."""
        sizes = sorted(map(abs, params.values()))
        repeats = any(size == following > 9 for size, following in pairwise(sizes))
        return not repeats and sizes[-1] >= max(large, _factor(params) ** 2)

    drawn = filter(None, islice(draws(region, Random(0)), _BLIND_DRAWS))
    hits = filter(region.if_allowed, filter(is_typical, drawn))
    if len(list(islice(hits, _ENOUGH))) == _ENOUGH:
        return True
    # A linear condition allows the midpoint of two instances. It is whole if their parities agree.
    # Multiples of one instance would pass that test under any condition, so they count once.
    shapes = {tuple(v // _factor(p) for v in p.values()): p for p in found if is_typical(p)}
    typical = list(shapes.values())
    Random(0).shuffle(typical)
    typical.sort(key=lambda params: [value % 2 for value in params.values()])
    pairs = [(a, b) for a, b in pairwise(typical) if all((a[n] - b[n]) % 2 == 0 for n in a)]
    middles = [{name: (a[name] + b[name]) // 2 for name in a} for a, b in pairs]
    return sum(map(region.holds, middles)) >= max(_ENOUGH, len(pairs) / 2)


def _factor(params: Params) -> int:
    return max(1, gcd(*params.values())) if len(params) > 1 else 1
