"""A space within bounds, and ways to move about in it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from gridproof.space import Params, Space, Where
from gridproof.space.values import Values, nearest

#: How far from a combination that is no instance to look for one that is.
_REACH = 3


@dataclass
class Region:
    """A space within bounds, and ways to move about in it."""

    space: Space
    where: Where
    repair_steps: int = 0
    """How many more combinations `repaired` may try. After that, it gives up at once."""

    def values(self, earlier: Params) -> Values:
        return self.space.values(earlier, self.where)

    def build(self, choose: Callable[[Params, Values], int], begun: Params | None = None) -> Params:
        """Choose each parameter in turn. The result is empty if one is left with no values."""
        params = dict(begun or {})
        for name in self.space.names[len(params) :]:
            if not (values := self.values(params)):
                return {}
            params[name] = choose(params, values)
        return params

    def combinations(
        self, choices: Callable[[Values], Iterable[int]], earlier: Params | None = None
    ) -> Iterator[Params]:
        """Every combination of the choices. An empty one stands for each dead end."""
        earlier = earlier or {}
        if len(earlier) == len(self.space.names):
            yield earlier
        elif values := self.values(earlier):
            name = self.space.names[len(earlier)]
            for value in choices(values):
                yield from self.combinations(choices, earlier | {name: value})
        else:
            yield {}

    def nearest(self, wanted: Params) -> Params | None:
        """Pull each parameter into its range. None if what results is no instance."""
        names = self.space.names
        params = self.build(lambda earlier, values: nearest(values, wanted[names[len(earlier)]]))
        return params if params and self.space.allows(params) else None

    def instances_near(self, wanted: Params) -> Iterator[Params]:
        """The nearest first. Conditions such as "coprime" leave gaps that a small step crosses."""
        steps = (step for distance in range(1, _REACH + 1) for step in (-distance, distance))
        moved = (wanted | {name: wanted[name] + step} for step in steps for name in wanted)
        return filter(None, map(self.nearest, chain([wanted], moved)))

    def repaired(self, wanted: Params) -> Params | None:
        """An instance near `wanted`, or else as far towards it as `allowed` lets one go.

        So a condition such as a bounded sum has its own edges in the sample.
        """
        if not wanted or self.space.allows(wanted):
            return wanted
        if self.repair_steps <= 0:
            return None

        def is_instance(params: Params) -> bool:
            self.repair_steps -= 1
            return self.nearest(params) == params

        self.repair_steps -= len(wanted)
        if near := next(self.instances_near(wanted), None):
            return near
        if balanced := next(filter(None, map(self.nearest, _with_a_total(wanted))), None):
            return balanced
        towards_zero = [wanted | {name: 0} for name in reversed(wanted)]
        for start in filter(None, map(self.nearest, [*towards_zero, dict.fromkeys(wanted, 0)])):
            return bisect(start, wanted, is_instance)[0]
        return None


def _with_a_total(wanted: Params) -> Iterator[Params]:
    """Make the first or the last parameter the sum of the others, as problems often require."""
    names = list(wanted)
    for divisor in (1, len(names)) if len(names) > 2 else ():
        for total in (names[0], names[-1]):
            parts = {name: wanted[name] // divisor for name in names if name != total}
            yield parts | {total: sum(parts.values())}


def bisect(
    inside: Params, outside: Params, is_inside: Callable[[Params], bool]
) -> tuple[Params, Params]:
    """Close in on two combinations, one on each side, that differ by 1 in one parameter."""
    while True:
        middle = {name: halfway(value, outside[name]) for name, value in inside.items()}
        if middle == inside:
            # No parameter differs by more than 1 any longer, so they move one at a time.
            apart = [name for name in inside if inside[name] != outside[name]]
            if len(apart) <= 1:
                return inside, outside
            middle[apart[0]] = outside[apart[0]]
        if is_inside(middle):
            inside = middle
        else:
            outside = middle


def halfway(start: int, end: int) -> int:
    """Rounded towards `start`."""
    return start + (end - start) // 2 if end >= start else start - (start - end) // 2
