"""What the rest of gridproof may ask about a puzzle's instances."""

import math
import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

from gridproof.errors import InvalidInput, excerpt
from gridproof.space.runs import Group, Position, Run
from gridproof.space.values import INTEGER, Bounds, Values, Where, in_words

#: An instance: the value of each parameter, in the puzzle's order.
Params: TypeAlias = dict[str, int]

MAX_CELLS = 1_000_000

_WHOLE_NUMBER = re.compile(INTEGER)


class Extent(NamedTuple):
    """How much a range of instances holds."""

    groups: int
    instances: int
    steps: int
    """The moves to replay if every instance has an answer."""


class Space(ABC):
    #: Whether a range that is too large to exhaust gets a sample without being asked to.
    samples_large_ranges: ClassVar[bool]
    #: The least width of the integers in which a typed language gets the parameters.
    bits: ClassVar[int] = 64

    def __init__(self, puzzle_id: str, names: tuple[str, ...]) -> None:
        self.puzzle_id, self.names = puzzle_id, names
        #: The values of each parameter that depends on no other.
        self.fixed: dict[str, Values] = {}

    # One instance

    def check(self, given: Mapping[str, object], max_cells: int = MAX_CELLS) -> Params:
        """Return the instance that `given` names, or raise an error that names the fault."""
        if tuple(given) != self.names:
            self._require_known(given)
            for name in self.names:
                if name not in given:
                    raise InvalidInput(f"Parameter {name} is missing. {self._takes}", field=name)
        params = {name: _integer(name, given[name]) for name in self.names}
        self._require_instance(params, max_cells)
        return params

    def parse(self, given: Mapping[str, str], max_cells: int = MAX_CELLS) -> Params:
        """`check` for values that arrive as text."""
        values = {
            name: int(text) if _WHOLE_NUMBER.fullmatch(text.strip()) else text
            for name, text in given.items()
        }
        return self.check(values, max_cells)

    def parse_in_order(self, words: Sequence[str], max_cells: int = MAX_CELLS) -> Params:
        """`parse` for values that arrive without their names."""
        if len(words) > len(self.names):
            raise InvalidInput(f"Too many numbers. {self._takes}")
        return self.parse(dict(zip(self.names, words, strict=False)), max_cells)

    @abstractmethod
    def rank(self, params: Mapping[str, int]) -> tuple[int, ...]:
        """The key that sorts instances smallest first. No two instances have the same."""

    @abstractmethod
    def describe(self, params: Mapping[str, int]) -> str:
        """Name an instance in a message. Given only its first parameters, name those."""

    def size(self, params: Mapping[str, int]) -> tuple[int, int] | None:
        """The rows and columns on which an answer is drawn, if this is a grid."""
        return None

    # Groups and numbers

    @abstractmethod
    def locate(self, params: Mapping[str, int]) -> Position:
        """An instance's group, and its number within it."""

    @abstractmethod
    def axes(self, run: Run) -> tuple[list[range], int]:
        """A range for each parameter, and the place in their product at which the run begins.

        The last parameter changes fastest.
        """

    def columns(self, run: Run) -> dict[str, list[int]]:
        """A list for each parameter, with its value in each instance of the run."""
        axes, first = self.axes(run)
        places, period = range(first, first + run.instances), math.prod(map(len, axes))
        columns = {}
        for name, axis in zip(self.names, axes, strict=True):
            length = len(axis)
            period //= length or 1
            if length == 1:
                columns[name] = [axis[0]] * len(places)
            else:
                columns[name] = [axis[place // period % length] for place in places]
        return columns

    def instances(self, run: Run) -> list[Params]:
        rows = zip(*self.columns(run).values(), strict=True)
        return [dict(zip(self.names, row, strict=True)) for row in rows]

    def instance(self, group: Group, number: int) -> Params:
        return self.instances(Run(group, number, number + 1))[0]

    @abstractmethod
    def stored_with(self, position: Position) -> Run:
        """All the instances that may be solved and stored together with this one."""

    @abstractmethod
    def steps(self, group: Group) -> int:
        """The price of an instance of this group: about how many moves its answer has."""

    # Ranges of instances

    def select(self, where: Where, max_cells: int = MAX_CELLS) -> dict[str, Bounds]:
        """Check a user's bounds, and return them in the form that the methods below take."""
        self._require_known(where)
        for name, (low, high) in where.items():
            if low > high:
                raise InvalidInput(
                    f"The range for {name} is reversed: {excerpt(low)} is above {excerpt(high)}. "
                    "Give the smaller bound first.",
                    field=name,
                )
        return {name: where[name] for name in self.names if name in where}

    def where_sides(self, R: Bounds | None, C: Bounds | None) -> dict[str, Bounds]:
        """What `--rows` and `--cols` stand for."""
        return {name: bounds for name, bounds in (("R", R), ("C", C)) if bounds}

    def sides(self, where: Where) -> tuple[Bounds | None, Bounds | None]:
        """The rows and the columns that `where` selects, if this is a grid."""
        return None, None

    @abstractmethod
    def values(self, earlier: Mapping[str, int], where: Where) -> Values:
        """What the next parameter may be, after these values of the ones before it."""

    def allows(self, params: Mapping[str, int]) -> bool:
        """Whether a combination that was made of `values` is an instance."""
        return True

    @abstractmethod
    def measure(self, where: Where, most: int) -> Extent | None:
        """None if counting would take walking through more than about `most` things."""

    @abstractmethod
    def runs(self, where: Where) -> Iterator[Run]:
        """All the selected instances, by group and number. Measure them first."""

    @abstractmethod
    def overlap(self, run: Run, where: Where) -> list[Run]:
        """The parts of a run that lie within the bounds."""

    @abstractmethod
    def smallest_first(self, runs: Sequence[Run]) -> list[Run]:
        """The same instances, in the order of their `rank`."""

    @abstractmethod
    def _require_instance(self, params: Params, max_cells: int) -> None: ...

    def _require_among(self, name: str, value: int, values: Values, context: str) -> None:
        if not values:
            raise InvalidInput(f"No {name} is allowed{context}.", field=name)
        if value not in values:
            message = f"{name} must be {in_words(values)}{context}, not {excerpt(value)}."
            raise InvalidInput(message, field=name)

    def _require_known(self, given: Mapping[str, object]) -> None:
        for name in given:
            if name not in self.names:
                raise InvalidInput(f"Unknown parameter {excerpt(name)}. {self._takes}", field=name)

    @property
    def _takes(self) -> str:
        return f"{self.puzzle_id} takes {', '.join(self.names)}."


def list_values(params: Mapping[str, int]) -> str:
    return ", ".join(f"{name}={value}" for name, value in params.items())


def _integer(field: str, value: Any) -> int:
    if type(value) is int:
        return value
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InvalidInput(f"{field} must be a whole number, not {excerpt(value)}.", field=field)
    return operator.index(value)
