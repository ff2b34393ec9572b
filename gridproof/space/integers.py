"""The instances of a puzzle whose input is a few integers.

An instance's group is all its parameters but the last, and the last is its number. So its position
stays the same however the puzzle's ranges are edited, and nothing has to be counted to find it.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from gridproof.errors import InvalidInput, excerpt
from gridproof.space.base import MAX_CELLS, Extent, Params, Space, list_values
from gridproof.space.runs import Group, Position, Run, coalesced
from gridproof.space.values import Bounds, Values, Where, ascending, count, in_words, narrowed

#: A parameter's values, or a function of the earlier parameters that returns them.
Parameter: TypeAlias = Iterable[int] | Callable[..., Iterable[int]]

#: How many combinations `allowed` may refuse for each instance of a range that is exhausted.
_REFUSALS_PER_INSTANCE = 10


class Integers(Space):
    samples_large_ranges = True

    def __init__(
        self,
        puzzle_id: str,
        parameters: Mapping[str, Parameter],
        allowed: Callable[..., bool] | None,
    ) -> None:
        super().__init__(puzzle_id, tuple(parameters))
        self._allowed = allowed
        self._dependent: dict[str, tuple[Callable[..., Iterable[int]], Sequence[str]]] = {}
        for place, (name, given) in enumerate(parameters.items()):
            if callable(given):
                self._dependent[name] = given, _arguments(name, given, self.names[:place])
            elif values := ascending(given):
                self.fixed[name] = values
            else:
                raise ValueError(f"the parameter {name} has no values")

    def rank(self, params: Mapping[str, int]) -> tuple[int, ...]:
        return sum(map(abs, params.values())), *params.values()

    def describe(self, params: Mapping[str, int]) -> str:
        return list_values(params)

    def locate(self, params: Mapping[str, int]) -> Position:
        *group, number = (params[name] for name in self.names)
        return Position(tuple(group), number)

    def axes(self, run: Run) -> tuple[list[range], int]:
        return [*(range(value, value + 1) for value in run.group), run.numbers], 0

    def stored_with(self, position: Position) -> Run:
        """Its neighbours may be no instances, or slow to solve, so each is stored alone."""
        return Run.single(position)

    def steps(self, group: Group) -> int:
        return 1

    def select(self, where: Where, max_cells: int = MAX_CELLS) -> dict[str, Bounds]:
        selected = super().select(where)
        for name, values in self.fixed.items():
            if not narrowed(values, selected.get(name)):
                message = f"{name} must be {in_words(values)}, and this range has none of those."
                raise InvalidInput(message, field=name)
        return selected

    def values(self, earlier: Mapping[str, int], where: Where) -> Values:
        name = self.names[len(earlier)]
        if name in self.fixed:
            return narrowed(self.fixed[name], where.get(name))
        function, arguments = self._dependent[name]
        values = ascending(function(**{argument: earlier[argument] for argument in arguments}))
        return narrowed(values, where.get(name))

    def allows(self, params: Mapping[str, int]) -> bool:
        return self._allowed is None or bool(self._allowed(**params))

    def measure(self, where: Where, most: int) -> Extent | None:
        """Each instance is stored alone, so it counts as a group of its own."""
        if not self._has_few_combinations(where, most):
            return None
        instances = 0
        for params in self._combinations(where):
            instances += self.allows(params)
            if instances > most:
                return None
        return Extent(instances, instances, instances)

    def runs(self, where: Where) -> Iterator[Run]:
        instances = filter(self.allows, self._combinations(where))
        return iter(coalesced(Run.single(self.locate(params)) for params in instances))

    def overlap(self, run: Run, where: Where) -> list[Run]:
        if len(run.group) != len(self.names) - 1:  # It was stored before the puzzle was edited.
            return []
        for name, value in zip(self.names, run.group, strict=False):
            if name in where and not where[name][0] <= value <= where[name][1]:
                return []
        numbers = narrowed(run.numbers, where.get(self.names[-1]))
        return [Run(run.group, numbers[0], numbers[-1] + 1)] if numbers else []

    def smallest_first(self, runs: Sequence[Run]) -> list[Run]:
        ordered = sorted((params for run in runs for params in self.instances(run)), key=self.rank)
        return coalesced(Run.single(self.locate(params)) for params in ordered)

    def _require_instance(self, params: Params, max_cells: int) -> None:
        earlier: Params = {}
        for name, value in params.items():
            context = "" if name in self.fixed or not earlier else f" for {list_values(earlier)}"
            self._require_among(name, value, self.values(earlier, {}), context)
            earlier[name] = value
        if not self.allows(params):
            raise InvalidInput(f"{self.puzzle_id} does not allow {list_values(params)}.")

    def _combinations(self, where: Where, earlier: Params | None = None) -> Iterator[Params]:
        earlier = earlier or {}
        if len(earlier) == len(self.names):
            yield earlier
            return
        for value in self.values(earlier, where):
            yield from self._combinations(where, earlier | {self.names[len(earlier)]: value})

    def _has_few_combinations(self, where: Where, most: int) -> bool:
        """Count a parameter at a time, so that a huge range is known for one at once."""
        most *= _REFUSALS_PER_INSTANCE if self._allowed else 1
        if not self._dependent:
            total = 1
            for name, values in self.fixed.items():
                total *= count(narrowed(values, where.get(name)))
            return total <= most
        counts = [0] * len(self.names)

        def fits(earlier: Params) -> bool:
            place, values = len(earlier), self.values(earlier, where)
            counts[place] += count(values)
            if counts[place] > most or place == len(self.names) - 1:
                return counts[place] <= most
            return all(fits(earlier | {self.names[place]: value}) for value in values)

        return fits({})


def _arguments(name: str, function: Callable[..., object], earlier: Sequence[str]) -> Sequence[str]:
    """The earlier parameters that a parameter's function asks for."""
    asked = inspect.signature(function).parameters.values()
    if any(argument.kind is argument.VAR_KEYWORD for argument in asked):
        return earlier
    for argument in asked:
        if argument.name not in earlier and argument.default is argument.empty:
            raise ValueError(
                f"{name} depends on {excerpt(argument.name)}, which must come before it"
            )
    return [argument.name for argument in asked if argument.name in earlier]
