"""The values that one parameter may take, and the bounds by which users choose among them.

A range may be longer than `len` can count, so nothing here calls `len` on one.
"""

import bisect
import operator
import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from gridproof.errors import InvalidInput, excerpt

MAX_DIGITS = 500
#: Every value is smaller than this, and larger than its negative.
BEYOND = 10**MAX_DIGITS

#: Integers in ascending order.
Values: TypeAlias = range | tuple[int, ...]
#: The lowest and the highest value that is wanted.
Bounds: TypeAlias = tuple[int, int]
#: Bounds by parameter.
Where: TypeAlias = Mapping[str, Bounds]

INTEGER = rf"[+-]?[0-9]{{1,{MAX_DIGITS}}}"
_BOUNDS = re.compile(rf"({INTEGER})(?:\s*(?:-|–|\.\.)\s*({INTEGER}))?")
_LISTED_VALUES = 10


def ascending(given: object) -> Values:
    """Take a range or a list of integers, as a puzzle gives it."""
    if isinstance(given, range):
        values: Values = given if given.step > 0 else given[::-1]
    elif isinstance(given, list | tuple | set | frozenset):
        values = tuple(sorted(set(map(operator.index, given))))
    else:
        raise TypeError(f"a parameter takes a range or a list of integers, not {excerpt(given)}")
    if values and max(-values[0], values[-1]) >= BEYOND:
        raise ValueError(f"a parameter may have at most {MAX_DIGITS} digits")
    return values


def count(values: Values) -> int:
    return values.index(values[-1]) + 1 if isinstance(values, range) and values else len(values)


def count_below(values: Values, limit: int) -> int:
    if isinstance(values, range):
        return count(range(values.start, min(values.stop, limit), values.step))
    return bisect.bisect_left(values, limit)


def narrowed(values: Values, bounds: Bounds | None) -> Values:
    if bounds is None:
        return values
    return values[count_below(values, bounds[0]) : count_below(values, bounds[1] + 1)]


def overlap(one: Bounds, other: Bounds) -> Bounds:
    return max(one[0], other[0]), min(one[1], other[1])


def around(values: Values, target: int, reach: int) -> Values:
    """The value nearest to `target`, and up to `reach` more on either side of it."""
    place = values.index(nearest(values, target))
    return values[max(0, place - reach) : place + reach + 1]


def nearest(values: Values, target: int) -> int:
    if not values[0] < target < values[-1]:
        return values[0] if target <= values[0] else values[-1]
    if isinstance(values, range) and target in values:
        return target
    place = count_below(values, target)
    return min(values[place - 1 : place + 1], key=lambda value: abs(value - target))


def in_words(values: Values) -> str:
    """Such as "from 1 to 9" or "one of 2, 3, 5"."""
    if isinstance(values, range):
        steps = f" in steps of {values.step}" if values.step > 1 else ""
        return f"from {values[0]} to {values[-1]}{steps}"
    more = f", …, {values[-1]}" if len(values) > _LISTED_VALUES else ""
    return f"one of {', '.join(map(str, values[:_LISTED_VALUES]))}{more}"


def parse_range(field: str, text: str) -> Bounds:
    """Read `7`, `1-50` or `-9..9`."""
    match = _BOUNDS.fullmatch(text.strip())
    if match is None:
        raise InvalidInput(
            f"{field} must be a number or a range such as 1-50 or -9..9, not {excerpt(text)}.",
            field=field,
        )
    return int(match[1]), int(match[2] or match[1])


def write_range(bounds: Bounds) -> str:
    low, high = bounds
    return str(low) if low == high else f"{low}..{high}" if low < 0 else f"{low}-{high}"


def write_where(where: Where) -> str:
    """Such as " with R=1-5, C=7", to follow a noun. It is empty if there are no bounds."""
    listed = ", ".join(f"{name}={write_range(bounds)}" for name, bounds in where.items())
    return listed and f" with {listed}"


def parse_where(texts: Iterable[str]) -> dict[str, Bounds]:
    """Read conditions that are written as `NAME=2-6`."""
    where: dict[str, Bounds] = {}
    for text in texts:
        name, equals, bounds = (part.strip() for part in text.partition("="))
        if not (equals and name.isidentifier()):
            message = f"Write a condition as NAME=7, NAME=2-6 or NAME=-9..9, not {excerpt(text)}."
            raise InvalidInput(message, field="where")
        where = joined(where, {name: parse_range(name, bounds)})
    return where


def joined(where: Where, more: Where) -> dict[str, Bounds]:
    for name in where.keys() & more.keys():
        if where[name] != more[name]:
            raise InvalidInput(f"{excerpt(name)} is given two different ranges.", field=name)
    return {**where, **more}
