"""The interface that a puzzle offers, whether built in or installed as a plug-in."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, Literal, TypeAlias, TypeVar, TypeVarTuple

from gridproof.space.base import Parameter, Params, Space
from gridproof.space.grid import SIZE, Grid
from gridproof.verdict import Verdict

Answer: TypeAlias = list[int] | str
#: An instance as a plug-in writes it: a dict, or its values in order.
WrittenInstance: TypeAlias = Mapping[str, int] | Sequence[int] | int
Arguments = TypeVarTuple("Arguments")
Returned = TypeVar("Returned")

_MAX_PARAMETERS = 10
#: Arguments, query fields and columns that stand beside a puzzle's parameters somewhere.
_RESERVED = {
    "answer",
    "certificate",
    "name",
    "on_progress",
    "puzzle",
    "self",
    "solvable",
    "timeout",
}


@dataclass(frozen=True)
class Impossible:
    """A claim that no answer exists.

    `certificate` is JSON data for the puzzle's `check_certificate`; without one the claim stays
    unproven. `explanation` says the same in a sentence.
    """

    certificate: Mapping[str, Any] | None = None
    explanation: str = ""


@dataclass(frozen=True)
class Layout:
    """The usual form of a contest's files, in place of the four `read_` and `write_` hooks.

    An input is the number of cases, at most `cases`, and a line of parameters for each. A case's
    answer is what follows its `prefix`, in which `{}` stands for its number, or one line if there
    is no prefix. `impossible` is the word that claims that no answer exists.

    With `cases=None`, an input is one case with no count, and the whole output is its answer.
    """

    cases: int | None = 100
    prefix: str = ""
    impossible: str = "IMPOSSIBLE"

    def __post_init__(self) -> None:
        if not (self.cases is None or (isinstance(self.cases, int) and self.cases >= 1)):
            raise ValueError("a layout's cases must be at least 1")
        if not self.impossible or self.impossible != self.impossible.strip():
            raise ValueError("a layout's impossible must be a word, without white space around it")


@dataclass(frozen=True, kw_only=True, eq=False)
class Puzzle:
    """A problem whose input is a few integers, and for which any valid answer is accepted.

    `parameters` is a dict with the values of each, or else the names of a grid's, whose standard
    sizes are `rows` and `cols`. These functions take the parameters as keyword arguments:

    - `solve(…)` returns an answer or `Impossible`, the same every time.
    - `validate(answer, …)` replays an answer and returns a `Verdict`.
    - `check_certificate(certificate, …)` says whether the certificate proves impossibility.
    - `search(…)` counts all valid answers, or returns None where that costs too much.
    - `allowed(…)` says whether a combination of values is an instance.

    An answer is a non-empty list of integers or, with `text`, any string. docs/plugins.md describes
    every field.
    """

    id: str
    rules: str
    solve: Callable[..., Sequence[int] | str | Impossible]
    validate: Callable[..., Verdict]
    check_certificate: Callable[..., bool] | None = None
    search: Callable[..., int | None] | None = None
    trust_impossible: bool = False
    objective: Literal["min", "max"] | None = None
    text: bool = False

    parameters: Mapping[str, Parameter] | tuple[str, ...] = SIZE
    allowed: Callable[..., bool] | None = None
    samples: Sequence[WrittenInstance] = ()
    generate: Callable[[Random], Iterable[WrittenInstance]] | None = None

    rows: range | None = None
    cols: range | None = None
    ranges: Callable[..., Mapping[str, range]] | None = None
    numbers_per_move: int = 2
    picture: Literal["tour", "values", "none"] = "tour"

    layout: Layout | None = None
    read_input: Callable[[str], list[Params]] | None = None
    write_input: Callable[[list[Params]], str] | None = None
    read_output: Callable[[str, list[Params]], list[Any]] | None = None
    write_output: Callable[[list[Any], list[Params]], str] | None = None

    solver_version: int = 1
    validator_version: int = 1
    depends_on: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z][a-z0-9-]{0,39}", self.id):
            raise ValueError("id must be up to 40 lower-case letters, digits and hyphens")
        if not isinstance(self.rules, str):
            raise ValueError("rules must be a string")
        if {self.text, self.trust_impossible} - {True, False}:
            raise ValueError("text and trust_impossible must each be True or False")
        _check_names(self.space.names)
        if self.numbers_per_move not in (1, 2):
            raise ValueError("numbers_per_move must be 1 (a cell's number) or 2 (row and column)")
        if self.picture not in ("tour", "values", "none"):
            raise ValueError('picture must be "tour", "values" or "none"')
        if self.text or self.rows is None:
            vars(self).update(picture="none", numbers_per_move=1)
        if self.picture == "values":
            vars(self).update(numbers_per_move=1)  # A move gives one cell its value.
        if self.objective not in (None, "min", "max"):
            raise ValueError('objective must be "min" or "max"')
        hooks = (self.read_input, self.write_input, self.read_output, self.write_output)
        if self.layout is not None and (any(hooks) or not isinstance(self.layout, Layout)):
            raise ValueError("layout must be a gridproof.Layout, and stands in for all four hooks")
        for version in (self.solver_version, self.validator_version):
            if not (isinstance(version, int) and 0 < version < 2**31):
                raise ValueError("versions must be positive integers below 2**31")

    @cached_property
    def space(self) -> Space:
        if not isinstance(self.parameters, Mapping):
            if self.allowed:
                raise ValueError("allowed needs parameters as a dict, without rows and cols")
            return Grid(self.id, tuple(self.parameters), self.rows, self.cols, self.ranges)
        if (self.rows, self.cols, self.ranges) != (None, None, None):
            raise ValueError("with parameters as a dict, leave out rows, cols and ranges")
        return Space(self.id, self.parameters, self.allowed)

    @cached_property
    def examples(self) -> list[Params]:
        """The `samples` as instances."""
        return list(map(self.instance_from, self.samples))

    def instance_from(self, written: WrittenInstance) -> Params:
        """Check one of the `samples`, or something that `generate` has yielded."""
        values = [written] if isinstance(written, int) else written
        if not isinstance(values, Mapping):
            if len(values) != len(self.space.names):
                raise ValueError(f"an instance needs {', '.join(self.space.names)}")
            values = dict(zip(self.space.names, values, strict=True))
        return self.space.check(values)

    @property
    def impossible_word(self) -> str | None:
        """The text that claims that no answer exists. A list of integers does so by being empty."""
        if self.layout or self.text:
            return (self.layout or Layout()).impossible
        return None

    def calls_impossible(self, params: Mapping[str, int]) -> bool:
        """Whether the solver says that there is no answer. One that fails says nothing."""
        try:
            result = self.solve(**params)
        except Exception:
            return False
        return isinstance(result, Impossible) or not (self.text or len(result))

    def apply(
        self, function: "Callable[[Puzzle, *Arguments], Returned]", *arguments: *Arguments
    ) -> Returned:
        """Return `function(puzzle, *arguments)`, computed where the puzzle's own code runs.

        For a plug-in, that is its process. Each call into it takes a round trip, so whatever makes
        many calls goes there whole. `function` must be defined at the top level of a module.
        """
        return function(self, *arguments)


def _check_names(names: tuple[str, ...]) -> None:
    if not 1 <= len(names) <= _MAX_PARAMETERS:
        raise ValueError(f"a puzzle has from 1 to {_MAX_PARAMETERS} parameters")
    for name in names:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,19}", name) or name in _RESERVED:
            raise ValueError(f"a parameter cannot be named {name!r}")
