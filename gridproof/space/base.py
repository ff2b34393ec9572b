"""A puzzle's instances: parameters whose values may depend on the earlier ones, and `allowed`.

Nothing here lists a whole range, since one may hold more instances than could ever be counted.
"""

import inspect
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, takewhile
from typing import Any, ClassVar, NamedTuple, TypeAlias

from gridproof.errors import InvalidInput, excerpt
from gridproof.space import boxes
from gridproof.space.boxes import Box, Combination
from gridproof.space.runs import Address, Group, Run, Span, coalesced
from gridproof.space.values import (
    INTEGER,
    Bounds,
    Values,
    Where,
    ascending,
    count,
    in_words,
    narrowed,
    overlap,
)

#: An instance: the value of each parameter, in the puzzle's order.
Params: TypeAlias = dict[str, int]
#: A parameter's values, or a function of the earlier parameters that returns them.
Parameter: TypeAlias = Iterable[int] | Callable[..., Iterable[int]]

MAX_CELLS = 1_000_000

_WHOLE_NUMBER = re.compile(INTEGER)
_SORTED_EXACTLY = 100_000


class Extent(NamedTuple):
    """How much a range holds."""

    instances: int
    steps: int
    """The moves to replay if every instance has an answer."""
    bounds: dict[str, Bounds]
    """The lowest and the highest value that each parameter has in it."""


class Dependent(NamedTuple):
    """A function that gives a parameter's values, and the earlier parameters that it asks for."""

    function: Callable[..., Iterable[int]]
    arguments: Sequence[str]


class Space:
    #: Whether a range that is too large to exhaust gets a sample without being asked to.
    samples_large_ranges: ClassVar[bool] = True
    #: The least width of the integers in which a typed language gets the parameters.
    bits: ClassVar[int] = 64

    def __init__(
        self,
        puzzle_id: str,
        parameters: Mapping[str, Parameter | Dependent],
        allowed: Callable[..., bool] | None = None,
    ) -> None:
        self.puzzle_id, self.names, self.allowed = puzzle_id, tuple(parameters), allowed
        #: The bounds that hold where a user gives none. An instance may lie outside them.
        self.standard: dict[str, Bounds] = {}
        #: The values of each parameter that depends on no other.
        self.fixed: dict[str, Values] = {}
        self._dependent: dict[str, Dependent] = {}
        for place, (name, given) in enumerate(parameters.items()):
            if isinstance(given, Dependent):
                self._dependent[name] = given
            elif callable(given):
                arguments = _arguments(name, given, self.names[:place])
                self._dependent[name] = Dependent(given, arguments)
            elif values := ascending(given):
                self.fixed[name] = values
            else:
                raise ValueError(f"the parameter {name} has no values")
        asked = (name for each in self._dependent.values() for name in each.arguments)
        #: Whether telling an instance runs the puzzle's own code, which may be slow or hang.
        self.runs_own_code = bool(self._dependent or allowed)
        #: Once so many leading parameters are chosen, all the others form a box.
        self._leading = 1 + max(map(self.names.index, asked), default=-1)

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

    def values(self, earlier: Mapping[str, int], where: Where) -> Values:
        """What the next parameter may be, after these values of the ones before it."""
        return self._values(self.names[len(earlier)], earlier, where)

    def allows(self, params: Mapping[str, int]) -> bool:
        """Whether a combination that was made of `values` is an instance."""
        return self.allowed is None or bool(self.allowed(**params))

    def rank(self, params: Mapping[str, int]) -> tuple[int, ...]:
        """The key that sorts instances smallest first. No two instances have the same."""
        return sum(map(abs, params.values())), *params.values()

    def describe(self, params: Mapping[str, int]) -> str:
        """Name an instance in a message. Given only its first parameters, name those."""
        return list_values(params)

    def size(self, params: Mapping[str, int]) -> tuple[int, int] | None:
        """The rows and columns on which an answer is drawn, if there is a picture."""
        return None

    def steps(self, group: Group) -> int:
        """The price of an instance of this group: about how many moves its answer has."""
        return 1

    # Addresses. Here one is just the parameters, so it survives any edit of the ranges.

    def address(self, combination: Combination) -> Address:
        return combination

    def parameters_at(self, columns: Sequence[Any]) -> Sequence[Any]:
        """The opposite of `address`, for many at once. A column is an array, or one number."""
        return columns

    def axes(self, run: Run) -> tuple[list[range], int]:
        """A range for each parameter, and the place in their product at which the run begins."""
        return [*(range(value, value + 1) for value in run.group), run.numbers], 0

    def shared_by(self, group: Group) -> Params:
        """The parameters that are the same throughout a group."""
        return dict(zip(self.names, group, strict=False))

    def instances_in(self, size: Group) -> int:
        """How many instances have a picture of this size."""
        return 0

    def numbering(self, address: Address) -> list[int] | None:
        """While this stays the same, an edit leaves the addresses near this one their meaning.

        It is None for an address that is not of this space's form at all.
        """
        return [] if len(address) == len(self.names) else None

    def may_share_a_block(self, one: Address, other: Address) -> bool:
        return True

    def holds(self, address: Address) -> bool:
        """Whether it is an instance's. One from before an edit need not be."""
        if self.numbering(address) is None:
            return False
        params = dict(zip(self.names, address, strict=True))
        is_among = (narrowed(self._values(n, params, {}), (v, v)) for n, v in params.items())
        return all(is_among) and self.allows(params)

    def locate(self, params: Mapping[str, int]) -> Address:
        return self.address(tuple([params[name] for name in self.names]))

    def instances(self, run: Run) -> list[Params]:
        axes, first = self.axes(run)
        places, period, columns = range(first, first + run.instances), boxes.size([*axes]), []
        for axis in axes:
            period //= (length := len(axis)) or 1
            columns.append([axis[place // period % length] for place in places])
        return [dict(zip(self.names, each, strict=True)) for each in zip(*columns, strict=True)]

    def instance_at(self, address: Address) -> Params:
        return self.instances(Run.single(address))[0]

    # Ranges

    def select(self, where: Where, max_cells: int = MAX_CELLS) -> dict[str, Bounds]:
        """Check a user's bounds, and return them in the form that the methods below take."""
        self._require_known(where := {**self.standard, **where})
        for name, (low, high) in where.items():
            if low > high:
                raise InvalidInput(
                    f"The range for {name} is reversed: {excerpt(low)} is above {excerpt(high)}. "
                    "Give the smaller bound first.",
                    field=name,
                )
            if (values := self.fixed.get(name)) and not narrowed(values, (low, high)):
                message = f"{name} must be {in_words(values)}, and this range has none of those."
                raise InvalidInput(message, field=name)
        return {name: where[name] for name in self.names if name in where}

    def where_sides(self, R: Bounds | None, C: Bounds | None) -> dict[str, Bounds]:
        """What `--rows` and `--cols` stand for."""
        return {name: bounds for name, bounds in (("R", R), ("C", C)) if bounds}

    def sides(self, where: Where) -> tuple[Bounds | None, Bounds | None]:
        """The rows and the columns that `where` selects, if there is a picture."""
        return None, None

    def sizes(self, where: Where) -> Box:
        """The values of the parameters that give the picture its size, if there is one."""
        return []

    def least_combinations(self, where: Where) -> int:
        """How many combinations a walk has to visit at least, as far as is known without one."""
        leading = takewhile(self.fixed.__contains__, self.names)
        return math.prod(count(self._values(name, {}, where)) for name in leading)

    def measure(self, where: Where) -> Extent | None:
        """What the range holds, if arithmetic alone can tell."""
        if self._dependent or self.allowed:
            return None
        (box,) = self.boxes(where)
        bounds = zip(self.names, zip(*boxes.ends(box), strict=True), strict=True)
        return Extent(boxes.size(box), boxes.size(box), dict(bounds))

    def boxes(self, where: Where, first: Combination = (), last: Combination = ()) -> Iterator[Box]:
        """The combinations in a range, in order. A box is empty where a parameter has no value."""
        for bounds in boxes.between(first, last) if first else [[]]:
            narrower = {
                name: overlap(ends, where.get(name, ends))
                for name, ends in zip(self.names, bounds, strict=False)
            }
            yield from self._boxes({}, {**where, **narrower})

    def instances_among(self, combinations: Iterable[Combination]) -> Iterable[Combination]:
        if (allowed := self.allowed) is None:
            return combinations
        # A strict zip would be slower, and this runs for every combination.
        return (c for c in combinations if allowed(**dict(zip(self.names, c))))  # noqa: B905

    def addresses(self, where: Where, span: Span | None = None) -> Iterator[Address]:
        """The instances of a range, in order, or those of them that lie within a span."""
        ends = [tuple(self.instance_at(address).values()) for address in span or ()]
        every = chain.from_iterable(map(boxes.combinations, self.boxes(where, *ends)))
        return map(self.address, self.instances_among(every))

    def runs(self, where: Where) -> list[Run]:
        """The same instances, without a visit to each of them unless `allowed` needs one."""
        if self.allowed:
            return coalesced(map(Run.single, self.addresses(where)))
        return coalesced(run for box in self.boxes(where) if all(box) for run in self._runs_in(box))

    def smallest_first(self, runs: Sequence[Run]) -> list[Run]:
        """The same instances in the order of their `rank`, or nearly so if they are very many."""
        step = 1 + (sum(run.instances for run in runs) - 1) // _SORTED_EXACTLY or 1
        parts = [
            Run(run.group, start, min(start + step, run.stop))
            for run in runs
            for start in range(run.start, run.stop, step)
        ]
        return coalesced(sorted(parts, key=lambda run: self.rank(self.instance_at(run.address()))))

    def _values(self, name: str, earlier: Mapping[str, int], where: Where) -> Values:
        if (values := self.fixed.get(name)) is None:
            function, arguments = self._dependent[name]
            values = ascending(function(**{argument: earlier[argument] for argument in arguments}))
        return narrowed(values, where.get(name) or self.standard.get(name))

    def _boxes(self, earlier: Params, where: Where) -> Iterator[Box]:
        rest = self.names[len(earlier) :]
        if len(earlier) == self._leading:
            chosen = [(value,) for value in earlier.values()]
            yield [*chosen, *[self._values(name, earlier, where) for name in rest]]
        elif values := self._values(rest[0], earlier, where):
            for value in values:
                yield from self._boxes(earlier | {rest[0]: value}, where)
        else:
            yield [*((value,) for value in earlier.values()), *(() for _ in rest)]

    def _runs_in(self, box: Box) -> Iterator[Run]:
        first, last = map(self.address, boxes.ends(box))
        run = Run(first[:-1], first[-1], last[-1] + 1)
        if last[:-1] == run.group and run.instances == boxes.size(box):
            yield run
            return
        place, values = next((n, values) for n, values in enumerate(box) if count(values) > 1)
        for value in values:
            yield from self._runs_in([*box[:place], (value,), *box[place + 1 :]])

    def _require_instance(self, params: Params, max_cells: int) -> None:
        earlier: Params = {}
        for name, value in params.items():
            context = "" if name in self.fixed or not earlier else f" for {list_values(earlier)}"
            self._require_among(name, value, self.values(earlier, {}), context)
            earlier[name] = value
        if not self.allows(params):
            raise InvalidInput(f"{self.puzzle_id} does not allow {list_values(params)}.")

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
