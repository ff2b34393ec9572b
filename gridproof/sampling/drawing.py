"""Choose the instances most likely to break a solution, where there are too many to try them all.

Uniform draws from a huge range are nearly all huge and unremarkable. Bugs live elsewhere: in tiny
instances, at the ends of ranges and of integer types, and where solvable turns into impossible.

Every loop here is bounded by a count and never by the clock, so a sample is the same every time.
"""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise

from gridproof.errors import InvalidInput
from gridproof.puzzle import Puzzle
from gridproof.sampling.own import chosen as own_first
from gridproof.sampling.region import Region, bisect
from gridproof.sampling.summary import Summary, summarize
from gridproof.space import Params, Where
from gridproof.space.values import Values, around, count, narrowed, nearest

#: How often to try, for each instance that is wanted. `allowed` may refuse nearly everything.
_TRIES_PER_INSTANCE = 10
#: How often bisection may call the solver, for each instance of the sample.
_SOLVES_PER_INSTANCE = 2

_PARTS = {
    "examples": "from the statement",
    "edges": "at the ends of ranges and at powers of two and ten",
    "border": "on the border between solvable and impossible",
    "draws": "drawn from every magnitude",
}


@dataclass(frozen=True)
class Sample:
    instances: list[Params]
    """Smallest first."""
    parts: Counter[str]
    """How many instances were chosen for each reason."""
    reach: int
    """It has every instance whose parameters are all within so many steps of their smallest."""
    chosen: list[Params]
    """Those that the setter put first."""
    summary: Summary

    def describe(self) -> str:
        parts = [f"{self.parts[p]:,} {words}" for p, words in _PARTS.items() if self.parts[p]]
        if smallest := self.parts["smallest"]:
            which = "the one" if smallest == 1 else f"all {smallest:,}"
            steps = "a step" if self.reach == 1 else f"{self.reach:,} steps"
            near = f"is within {steps} of" if self.reach else "has"
            parts.insert(0, f"{which} in which each parameter {near} its smallest value")
        return f"The sample has {'; '.join(parts)}."


def draw(puzzle: Puzzle, where: Where, size: int, seed: int) -> Sample:
    """At most `size` instances, unless the puzzle's own `samples` are more."""
    tries = _TRIES_PER_INSTANCE * max(size, 300)
    region, chance = Region(puzzle.space, where, repair_steps=tries), random.Random(seed)
    chosen: dict[tuple[int, ...], Params] = {}
    parts: Counter[str] = Counter()

    def take(part: str, candidates: Iterable[Params | None], until: float) -> None:
        """Fill the sample up to `until`. What one part leaves unused goes to the next."""
        for params in islice(candidates, tries):
            if len(chosen) >= until:
                break
            if params and (rank := puzzle.space.rank(params)) not in chosen:
                chosen[rank] = params
                parts[part] += 1

    examples = own_first(puzzle, where)
    reach, smallest = _smallest(region, min(size // 5, size - len(examples)))
    take("smallest", smallest, size)
    take("examples", examples, size + len(examples))
    take("edges", map(region.repaired, _edges(region, chance)), size * 0.6)
    take("draws", map(region.repaired, _draws(region, chance)), size * 0.75)
    known = [chosen[rank] for rank in sorted(chosen)]
    take("border", _border(puzzle, region, known, chance, _SOLVES_PER_INSTANCE * size), size)
    take("draws", map(region.repaired, _draws(region, chance)), size)
    if not chosen:
        raise InvalidInput(
            f"No instance of {puzzle.id} was found in this range. If `allowed` accepts very few, "
            "narrow the ranges of the parameters, or name some instances in `samples`."
        )
    instances = [chosen[rank] for rank in sorted(chosen)]
    outcomes = [(params, not puzzle.calls_impossible(params)) for params in instances]
    return Sample(instances, parts, reach, examples, summarize(outcomes, shortfall=None))


def small_instance(puzzle: Puzzle, where: Where) -> Params:
    """One of the smallest, without calling the solver. It is empty if none can be found."""
    region = Region(puzzle.space, where)
    drawn = filter(None, islice(_draws(region, random.Random(0)), 1000))
    found = _smallest(region, 50)[1] or filter(puzzle.space.allows, drawn)
    return min(found, key=puzzle.space.rank, default={})


def _smallest(region: Region, most: int) -> tuple[int, list[Params]]:
    """Widen the reach around zero for as long as all the instances within it number `most`."""

    def within(reach: int) -> list[Params] | None:
        found = []
        for tried, params in enumerate(region.combinations(lambda v: around(v, 0, reach))):
            if params and region.space.allows(params):
                found.append(params)
            if len(found) > most or tried >= _TRIES_PER_INSTANCE * most:
                return None
        return found

    fits, too_wide, found = -1, most + 1, []
    while too_wide - fits > 1:
        middle = (fits + too_wide) // 2
        if (instances := within(middle)) is None:
            too_wide = middle
        else:
            fits, found = middle, instances
    return fits, found


def _edges(region: Region, chance: random.Random) -> Iterator[Params]:
    """The corners first, and then by turns each edge of one parameter, and edges of them all."""

    def any_corner(_: Params, values: Values) -> int:
        return chance.choice(_corners(values))

    def any_edge(earlier: Params, values: Values) -> int:
        # Parameters that are equal, or nearly so, are an edge too.
        targets = chance.choice([_powers(values), _corners(values), [*earlier.values()] or [0]])
        return chance.choice(around(values, chance.choice(targets), chance.choice([1, 1, 8])))

    def each_edge() -> Iterator[Params]:
        highest = region.build(lambda _, values: values[-1])
        begun = []
        for place, name in enumerate(highest):
            earlier = dict(islice(highest.items(), place))
            values = region.values(earlier)
            edges = {edge for power in _powers(values) for edge in around(values, power, 1)}
            begun += [earlier | {name: edge} for edge in sorted(edges)]
        chance.shuffle(begun)
        return (region.build(any_corner, params) for params in begun)

    yield from islice(region.combinations(lambda values: sorted({values[0], values[-1]})), 256)
    for params in each_edge():
        yield params
        yield region.build(chance.choice([any_corner, any_edge]))
    while True:
        yield region.build(chance.choice([any_corner, any_edge, any_edge]))


def _corners(values: Values) -> list[int]:
    """Both ends and zero, each with its neighbours."""
    return sorted({*values[:2], *values[-2:], *around(values, 0, 1)})


@lru_cache(maxsize=1024)
def _powers(values: Values) -> list[int]:
    """Both ends, zero, and the powers of two and ten of either sign that lie between the ends."""
    low, high = values[0], values[-1]
    bits = max(-low, high).bit_length()
    powers = [2**n for n in range(bits)] + [10**n for n in range(bits // 3 + 1)]
    return [low, high, *(n for n in (0, *powers, *(-p for p in powers)) if low < n < high)]


def _draws(region: Region, chance: random.Random) -> Iterator[Params]:
    """Each number of binary digits is as likely as any other. Half the time, all share one."""
    while True:
        shared = chance.random() if chance.random() < 0.5 else None

        def choose(_: Params, values: Values, shared: float | None = shared) -> int:
            least, most = abs(nearest(values, 0)).bit_length(), max(-values[0], values[-1])
            share = chance.random() if shared is None else shared
            limit = 2 ** (least + int(share * (most.bit_length() - least + 1)))
            within = narrowed(values, (1 - limit, limit - 1))
            return within[chance.randrange(count(within))]

        yield region.build(choose)


def _border(
    puzzle: Puzzle, region: Region, known: list[Params], chance: random.Random, solves: int
) -> Iterator[Params | None]:
    """Bisect between instances of similar size of which only one is impossible."""
    marked = [(params, puzzle.calls_impossible(params)) for params in known]
    pairs = [
        (a, b) if is_a else (b, a) for (a, is_a), (b, is_b) in pairwise(marked) if is_a != is_b
    ]
    chance.shuffle(pairs)

    def is_impossible(wanted: Params) -> bool:
        nonlocal solves
        solves -= 1
        params = next(region.instances_near(wanted), None)
        return params is not None and puzzle.calls_impossible(params)

    for impossible, solvable in pairs:
        if solves <= 0:
            return
        inside, outside = bisect(impossible, solvable, is_impossible)
        sides = [inside, outside]
        # A step in one parameter may leap far past the border of another, so each has its turn.
        for place, name in enumerate(inside):
            values = region.values(dict(islice(inside.items(), place)))
            for end in (values[0], values[-1]) if values and inside[name] == outside[name] else ():
                if not is_impossible(inside | {name: end}):
                    sides += bisect(inside, inside | {name: end}, is_impossible)
                    break
        for side in sides:
            yield next(region.instances_near(side), None)
