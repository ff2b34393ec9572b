"""Run plain Python on unknown integers, once for each way through its `if`s.

Bare Z3 terms will not do. They have no `//`, and `if R == 1` would compare how the two sides are
spelled, so one branch of a construction would silently go unproved.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import z3

from proofs.formulas import Formula, ProofFailed, example

Result = TypeVar("Result")


@dataclass
class Path:
    """One way through the code: the conditions that lead along it."""

    conditions: list[Formula]
    untried: list[list[Formula]] = field(default_factory=list)

    def decide(self, condition: Formula) -> bool:
        """Take a branch that can be taken. If both can, note the other for later."""
        if example(*self.conditions, condition) is None:
            return False
        if example(*self.conditions, z3.Not(condition)) is not None:
            self.untried.append([*self.conditions, z3.Not(condition)])
            self.conditions.append(condition)
        return True


def paths(given: Formula, run: Callable[[Path], Result]) -> Iterator[tuple[Formula, Result]]:
    """Each result of `run`, with the condition under which it is the result."""
    waiting = [[given]]
    while waiting:
        path = Path(waiting.pop())
        result = run(path)
        waiting += path.untried
        yield z3.And(path.conditions), result


def formula_of(value: "Term | int") -> Formula:
    """As in Python, a truth value counts as 0 or 1."""
    if not isinstance(value, Term):
        return z3.IntVal(operator.index(value))
    return z3.If(value.formula, 1, 0) if z3.is_bool(value.formula) else value.formula


def _lifted(operation: Callable[[Formula, Formula], Formula]) -> Callable[["Term", Any], Any]:
    def method(self: "Term", other: "Term | int") -> "Term":
        path = self.path if not isinstance(other, Term) or other.path else None
        return Term(operation(formula_of(self), formula_of(other)), path)

    return method


def _times(a: Formula, b: Formula) -> Formula:
    """Multiply inside a choice, so that `condition * x` is no product of two unknowns."""
    for choice, factor in ((a, b), (b, a)):
        if z3.is_app_of(choice, z3.Z3_OP_ITE):
            condition, then, otherwise = choice.children()
            return z3.If(condition, then * factor, otherwise * factor)
    return a * b


def _divisor(b: Formula) -> Formula:
    """Z3 and Python round alike only when the divisor is positive."""
    if not (z3.is_int_value(b) and b.as_long() > 0):
        raise ProofFailed(f"A construction may divide only by a positive constant, not by {b}.")
    return b


class Term:
    """An unknown integer that behaves as a Python `int` does.

    One with no `path` stands for a whole array of the solver's, so no `if` may depend on it.
    """

    def __init__(self, formula: Formula, path: Path | None = None) -> None:
        self.formula, self.path = formula, path

    def __bool__(self) -> bool:
        if self.path is None:
            raise ProofFailed(f"A construction may branch on the size only, not on {self.formula}.")
        return self.path.decide(formula_of(self) != 0)

    __add__ = __radd__ = _lifted(operator.add)
    __mul__ = __rmul__ = _lifted(_times)
    __sub__, __rsub__ = _lifted(operator.sub), _lifted(lambda a, b: b - a)
    __floordiv__ = _lifted(lambda a, b: a / _divisor(b))
    __mod__ = _lifted(lambda a, b: a % _divisor(b))
    __eq__, __ne__ = _lifted(operator.eq), _lifted(operator.ne)
    __lt__, __le__ = _lifted(operator.lt), _lifted(operator.le)
    __gt__, __ge__ = _lifted(operator.gt), _lifted(operator.ge)
