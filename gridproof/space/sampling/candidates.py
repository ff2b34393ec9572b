"""Where to look for instances.

Uniform draws from a huge range are nearly all huge and unremarkable. Bugs live elsewhere: in tiny
instances, at the ends of ranges and of integer types, and where solvable turns into impossible.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from random import Random

from gridproof.space import Params
from gridproof.space.sampling.region import Region, bisect
from gridproof.space.values import Values, around, count, narrowed, nearest


def smallest(region: Region, most: int) -> list[Params]:
    """Widen a box around zero for as long as it holds no more than `most` instances."""

    def within(steps: int) -> list[Params] | None:
        box = list(islice(region.combinations(lambda v: around(v, 0, steps)), 10 * most + 1))
        found = list(islice(filter(region.if_allowed, box), most + 1))
        return found if len(found) <= most and len(box) <= 10 * most else None

    too_wide = bisect_left(range(most + 1), True, key=lambda steps: within(steps) is None)
    return within(max(0, too_wide - 1)) or []


def edges(region: Region, chance: Random) -> Iterator[Params]:
    """The corners first, and then by turns each edge of one parameter, and edges of them all."""

    def any_corner(_: Params, values: Values) -> int:
        return chance.choice(chance.choice([values[:2], values[-2:], around(values, 0, 1)]))

    def any_edge(earlier: Params, values: Values) -> int:
        # Parameters that are equal, or nearly so, are an edge too.
        targets = chance.choice([_powers(values), _powers(values)[:3], [*earlier.values()] or [0]])
        return chance.choice(around(values, chance.choice(targets), chance.choice([1, 1, 8])))

    yield from islice(region.corners(), 256)
    highest, begun = region.build(lambda _, values: values[-1]), []
    for place, name in enumerate(highest):
        earlier = dict(islice(highest.items(), place))
        values = region.space.values(earlier, region.where)
        each = {edge for power in _powers(values) for edge in around(values, power, 1)}
        begun += [earlier | {name: edge} for edge in sorted(each)]
    chance.shuffle(begun)
    while True:
        yield region.build(any_corner, begun.pop() if begun else {})
        yield region.build(any_edge)


@lru_cache(maxsize=1024)
def _powers(values: Values) -> list[int]:
    """Both ends, zero, and the powers of two and ten of either sign that lie between the ends."""
    low, high = values[0], values[-1]
    bits = max(-low, high).bit_length()
    powers = [2**n for n in range(bits)] + [10**n for n in range(bits // 3 + 1)]
    return [low, high, *(n for n in (0, *powers, *(-p for p in powers)) if low < n < high)]


def draws(region: Region, chance: Random, shared: float | None = None) -> Iterator[Params]:
    """Each number of binary digits is as likely as any other. Half the time, all share one.

    With `shared=1`, the draws are uniform.
    """

    def choose(_: Params, values: Values) -> int:
        least, most = abs(nearest(values, 0)).bit_length(), max(-values[0], values[-1]).bit_length()
        limit = 2 ** (least + int((share or chance.random()) * (most - least + 1)))
        within = narrowed(values, (1 - limit, limit - 1))
        return within[chance.randrange(count(within))]

    while True:
        share = shared or chance.choice([None, chance.random()])
        yield region.build(choose)


def bred(
    region: Region,
    chance: Random,
    parents: list[Params],
    tries: int,
    is_wanted: Callable[[Params], bool] = bool,
) -> list[Params]:
    """Find more of a rare kind by adding, scaling and shifting those that are known.

    Parents come mostly from the magnitudes that have the fewest, which drives the search outwards.
    The children of those magnitudes come first.
    """
    cells: dict[tuple[str, int], list[Params]] = {}
    crowding: dict[tuple[int, ...], int] = {}

    def adopt(params: Params) -> None:
        own = [cells.setdefault((name, value.bit_length()), []) for name, value in params.items()]
        crowding[tuple(params.values())] = min(map(len, own))
        for cell in own:
            cell.append(params)

    for params in parents:
        adopt(params)
    children = []
    for _ in range(tries if parents else 0):
        sparsest = sorted(chance.choices(list(cells.values()), k=8), key=len)
        a, b, c = map(chance.choice, sparsest[::3])
        some = chance.sample(list(a), chance.randint(1, chance.choice([min(2, len(a)), len(a)])))
        step = chance.randint(1, 2 ** chance.randint(1, a[some[0]].bit_length() + 1))
        leap = chance.choice([-1, 1, -step, step])
        moves = [
            {name: a[name] + b[name] for name in a},
            {name: a[name] + (b[name] - c[name]) * leap for name in a},
            {name: a[name] * step for name in a},
            {name: a[name] * step for name in some},
            {name: a[name] // step for name in some},
            {name: a[name] + chance.choice([-step, step]) for name in some},
        ]
        child = region.nearest(a | chance.choice(moves))
        if child and tuple(child.values()) not in crowding and is_wanted(child):
            adopt(child)
            children.append(child)
            if 5 * len(children) >= tries:  # They are not as rare as that.
                break
    return sorted(children, key=lambda child: crowding[tuple(child.values())])


def border(
    region: Region, pairs: list[tuple[Params, Params]], is_inside: Callable[[Params], bool]
) -> Iterator[Params]:
    """Both sides of the border that runs between each pair, of which the first is inside."""
    for pair in pairs:
        inside, outside = sides = bisect(*pair, is_inside)
        # A step in one parameter may leap far past the border of another, so each has its turn.
        for place, name in enumerate(inside):
            values = region.space.values(dict(islice(inside.items(), place)), region.where)
            for end in (values[0], values[-1]) if values and inside[name] == outside[name] else ():
                if not is_inside(inside | {name: end}):
                    sides += bisect(inside, inside | {name: end}, is_inside)
                    break
        yield from (next(region.near(side), {}) for side in sides)
