"""Fill a sample. Every loop is bounded by a count and never by the clock, so it is repeatable."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise, takewhile
from random import Random
from typing import Any, Protocol

from gridproof.errors import InvalidInput
from gridproof.space import Params, Space, Where
from gridproof.space.sampling.candidates import border, bred, draws, edges, smallest
from gridproof.space.sampling.reach import shortfall
from gridproof.space.sampling.region import Region, bisect
from gridproof.space.sampling.summary import Summary, summarize

#: Solvable instances are rare if this many uniform draws find none.
_UNIFORM_DRAWS = 100
#: Where they are rare, a smaller sample is picked from a search of this size.
_THOROUGH = 3000
_FIRST_YIELDS = 100


class Puzzle(Protocol):
    """What sampling asks of a puzzle. The real class is built on spaces, so it is not imported."""

    @property
    def space(self) -> Space: ...
    @property
    def examples(self) -> list[Params]: ...
    @property
    def generate(self) -> Callable[[Random], Iterable[Any]] | None: ...
    def instance_from(self, written: Any) -> Params: ...
    def calls_impossible(self, params: Params) -> bool: ...


@dataclass(frozen=True)
class Sample:
    instances: list[Params]
    """Smallest first."""
    summary: Summary


def draw(
    puzzle: Puzzle, where: Where, size: int, seed: int, known: Iterable[Params] = ()
) -> Sample:
    """At most `size` instances, unless more are `known` or were chosen by hand."""
    search = _Search(puzzle, where, size, seed)
    search.first += search.take(known)
    lack = search.run()
    # A longer search is cut down to its smallest instances and evenly spaced picks of the rest,
    # which begin with the largest solvable one.
    others = [params for params in search.instances() if params not in search.first]
    small = max(0, size - len(search.first)) // 5
    kept, rest = search.first + others[:small], sorted(others[small:], key=search.is_solvable)
    room = min(size - len(kept), len(rest))
    kept += [rest[-1 - place * len(rest) // room] for place in range(room)]
    if not (instances := sorted(kept, key=puzzle.space.rank)):
        raise InvalidInput(
            f"No instance of {puzzle.space.puzzle_id} was found in this range. If `allowed` "
            "accepts very few, have the puzzle's `generate` yield some."
        )
    return Sample(instances, summarize(instances, search.is_solvable, lack))


def chosen(puzzle: Puzzle, where: Where) -> list[Params]:
    """The puzzle's `samples` and what `generate` yields first, as far as the range holds them."""
    own = islice(_own(puzzle, where, Random(0)), len(puzzle.examples) + _FIRST_YIELDS)
    return list({tuple(params.items()): params for params in own if params}.values())


def small_instance(puzzle: Puzzle, where: Where) -> Params:
    """One of the smallest, without calling the solver. It is empty if none can be found."""
    region = Region(puzzle.space, where)
    tries = chain(islice(draws(region, Random(0)), 1000), islice(region.combinations(iter), 10_000))
    found = smallest(region, 50) or [*filter(region.if_allowed, tries), *chosen(puzzle, where)]
    return min(found, key=puzzle.space.rank, default={})


def _own(puzzle: Puzzle, where: Where, chance: Random) -> Iterator[Params]:
    region = Region(puzzle.space, where)
    for written in chain(puzzle.examples, puzzle.generate(chance) if puzzle.generate else ()):
        try:
            params = puzzle.instance_from(written)
        except (TypeError, ValueError) as error:
            message = f"`generate` yielded {written!r:.200}, which is no instance: {error}"
            raise InvalidInput(message) from error
        yield params if region.holds(params) else {}


class _Search:
    def __init__(self, puzzle: Puzzle, where: Where, size: int, seed: int) -> None:
        self.puzzle, self.region, self.chance = puzzle, Region(puzzle.space, where), Random(seed)
        uniform = islice(draws(self.region, Random(0), shared=1), _UNIFORM_DRAWS)
        self.is_rare = all(map(puzzle.calls_impossible, filter(self.region.if_allowed, uniform)))
        self.size = max(size, _THOROUGH) if self.is_rare else size
        self.kept: dict[tuple[tuple[str, int], ...], Params] = {}
        self.solved: dict[tuple[tuple[str, int], ...], bool] = {}
        # What comes before `generate` first uses its randomness was chosen by hand.
        lent = Random(seed)
        unused, self.own = lent.getstate(), _own(puzzle, where, lent)
        for params in islice(self.own, len(puzzle.examples) + _FIRST_YIELDS):
            self.kept |= {tuple(params.items()): params} if params else {}
            if lent.getstate() != unused:
                break
        self.first = self.instances()

    def run(self) -> str | None:
        """Fill the sample, and return its shortfall."""
        region, size = self.region, self.size
        if self.is_rare and len(whole := list(islice(region.combinations(iter), size + 1))) <= size:
            self.take(map(region.if_allowed, whole))
            return None
        self.take(smallest(region, max(0, min(size // 5, size - len(self.kept)))))
        generated = self.first + self.take(self.own, 0.3)
        self._take_edges()
        drawn = map(region.if_allowed, draws(region, self.chance))
        self.take(drawn, 0.2)
        children = bred(region, self.chance, self.instances(), size * (10 if self.is_rare else 1))
        self.take(children, 0.2)
        rarer = 2 * sum(map(self.is_solvable, self.instances())) < len(self.kept)
        self._take_bred(rarer, share=0.5, calls=2 * size)
        self._take_bred(not rarer, share=0.25, calls=size // 2)
        self._take_border(calls=2 * size)
        self.take(drawn)
        generated += self.take(self.own)
        self.take(children)
        solvable = [dict(key) for key, is_solvable in self.solved.items() if is_solvable]
        found = self.instances() + children
        return shortfall(region, generated, found, solvable) if self.is_rare else None

    def instances(self) -> list[Params]:
        return sorted(self.kept.values(), key=self.puzzle.space.rank)

    def is_solvable(self, params: Params) -> bool:
        if (key := tuple(params.items())) not in self.solved:
            self.solved[key] = not self.puzzle.calls_impossible(params)
        return self.solved[key]

    def take(self, candidates: Iterable[Params], share: float = 1) -> list[Params]:
        """Fill a share of the room that is left, and return what was added."""
        before, tries = len(self.kept), islice(candidates, 10 * max(self.size, 100))
        goal = before + share * (self.size - before)
        while len(self.kept) < goal and (params := next(filter(None, tries), None)):
            self.kept[tuple(params.items())] = params
        return list(self.kept.values())[before:]

    def _take_edges(self) -> None:
        """Those of the ranges, and then those of `allowed`, such as the bound of a sum."""
        region, combinations = self.region, edges(self.region, self.chance)
        # Breeding needs a first instance, which may lie some way along one parameter.
        self.take(islice(region.near(region.build(lambda _, values: values[0]), reach=100), 1))
        moved = (next(region.near(p), {}) for p in islice(combinations, 8 + self.size // 10))
        self.take(chain(moved, map(region.if_allowed, combinations)), 0.35)
        known, tries = self.instances(), islice(draws(region, self.chance), self.size // 10)
        refused = [params for params in tries if known and params and not region.if_allowed(params)]
        self.take((bisect(self.chance.choice(known), p, region.holds)[0] for p in refused), 0.05)

    def _take_bred(self, outcome: bool, share: float, calls: int) -> None:
        limit, tries = len(self.solved) + calls, calls * (5 if self.is_rare else 1)

        def is_wanted(params: Params) -> bool:
            return len(self.solved) < limit and self.is_solvable(params) == outcome

        parents = [params for params in self.instances() if self.is_solvable(params) == outcome]
        self.take(bred(self.region, self.chance, parents, tries, is_wanted), share)

    def _take_border(self, calls: int) -> None:
        """Bisect between instances of similar size of which only one is impossible."""

        def is_impossible(wanted: Params) -> bool:
            nonlocal calls
            calls -= 1
            params = next(self.region.near(wanted), None) if calls > 0 else None
            return params is not None and not self.is_solvable(params)

        neighbours = (sorted(pair, key=self.is_solvable) for pair in pairwise(self.instances()))
        pairs = [(a, b) for a, b in neighbours if self.is_solvable(a) != self.is_solvable(b)]
        self.chance.shuffle(pairs)
        self.take(takewhile(lambda _: calls > 0, border(self.region, pairs, is_impossible)))
