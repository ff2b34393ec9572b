"""A space within bounds, and ways to move about in it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from gridproof.space import Params, Space, Where
from gridproof.space.values import Values, nearest


class Region:
    """An empty dict stands for a try that gave no instance, so that tries can be counted."""

    def __init__(self, space: Space, where: Where) -> None:
        self.space, self.where = space, where

    def build(self, choose: Callable[[Params, Values], int], begun: Params | None = None) -> Params:
        """Choose each parameter in turn. `allowed` is not asked."""
        params = dict(begun or {})
        for name in self.space.names[len(params) :]:
            if not (values := self.space.values(params, self.where)):
                return {}
            params[name] = choose(params, values)
        return params

    def combinations(
        self, choices: Callable[[Values], Iterable[int]], /, **earlier: int
    ) -> Iterator[Params]:
        if len(earlier) == len(self.space.names):
            yield earlier
        elif values := self.space.values(earlier, self.where):
            for value in choices(values):
                later = {self.space.names[len(earlier)]: value}
                yield from self.combinations(choices, **earlier, **later)
        else:
            yield {}

    def corners(self) -> Iterator[Params]:
        """Each parameter is at an end of its range. The highest comes first."""
        return self.combinations(lambda values: sorted({values[0], values[-1]}, reverse=True))

    def if_allowed(self, params: Params) -> Params:
        return params if params and self.space.allows(params) else {}

    def nearest(self, wanted: Params) -> Params:
        """Pull each parameter into its range."""
        targets = iter(wanted.values())
        return self.if_allowed(self.build(lambda _, values: nearest(values, next(targets, 0))))

    def holds(self, params: Params) -> bool:
        return self.nearest(params) == params

    def near(self, wanted: Params, reach: int = 3) -> Iterator[Params]:
        """The nearest first. Conditions such as "coprime" leave gaps that a small step crosses."""
        steps = (step for distance in range(1, reach + 1) for step in (-distance, distance))
        moved = (wanted | {name: wanted[name] + step} for step in steps for name in wanted)
        return filter(None, map(self.nearest, chain([wanted], moved)))


def bisect(inside: Params, outside: Params, is_inside: Callable[[Params], bool]) -> list[Params]:
    """Close in on two combinations, one on each side, that differ by 1 in one parameter."""
    while True:
        middle = {name: halfway(value, outside[name]) for name, value in inside.items()}
        if middle == inside:
            # No parameter differs by more than 1 any longer, so they move one at a time.
            apart = [name for name in inside if inside[name] != outside[name]]
            if len(apart) <= 1:
                return [inside, outside]
            middle[apart[0]] = outside[apart[0]]
        inside, outside = (middle, outside) if is_inside(middle) else (inside, middle)


def halfway(start: int, end: int) -> int:
    """Rounded towards `start`."""
    return start + (end - start) // 2 if end >= start else start - (start - end) // 2
