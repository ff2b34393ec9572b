"""The interface that a puzzle offers, whether built in or installed as a plug-in."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from gridproof.verdict import Verdict

SIZE = ("R", "C")
SQUARE = ("N",)
SIZE_AND_START = ("R", "C", "r0", "c0")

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
    """A solver's claim that no answer exists.

    `certificate` is JSON data for the puzzle's `check_certificate`; without one the claim stays
    unproven. `explanation` says the same in a sentence.
    """

    certificate: Mapping[str, Any] | None = None
    explanation: str = ""


@dataclass(frozen=True, kw_only=True)
class Puzzle:
    """A grid puzzle whose answer is a flat list of integers.

    These functions take the puzzle's parameters as keyword arguments:

    - `solve(R, C)` returns an answer or `Impossible`, the same every time.
    - `validate(answer, R, C)` replays a non-empty list of integers and returns a `Verdict`.
    - `check_certificate(certificate, R, C)` says whether the certificate proves impossibility.
    - `search(R, C)` counts all valid answers, or returns None where that costs too much.

    `parameters` begin with `R, C`, or with `N` for square grids. `ranges` takes only those, and
    returns the range of each further one.

    The four `read_` and `write_` hooks give a contest's own formats. To them, a case is a dict of
    parameters, `[]` claims that no answer exists, and `ValueError` means malformed.
    """

    id: str
    rules: str
    rows: range
    cols: range
    solve: Callable[..., Sequence[int] | Impossible]
    validate: Callable[..., Verdict]
    check_certificate: Callable[..., bool] | None = None
    search: Callable[..., int | None] | None = None
    parameters: tuple[str, ...] = SIZE
    ranges: Callable[..., Mapping[str, range]] | None = None
    numbers_per_move: int = 2
    picture: Literal["tour", "values", "none"] = "tour"
    read_input: Callable[[str], list[dict[str, int]]] | None = None
    write_input: Callable[[list[dict[str, int]]], str] | None = None
    read_output: Callable[[str, list[dict[str, int]]], list[list[int]]] | None = None
    write_output: Callable[[list[list[int]], list[dict[str, int]]], str] | None = None
    solver_version: int = 1
    validator_version: int = 1

    #: Whether `validate` itself looks for an illegal move in an answer of the wrong length.
    _finds_first_illegal: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z][a-z0-9-]{0,39}", self.id):
            raise ValueError("id must be up to 40 lower-case letters, digits and hyphens")
        for side in (self.rows, self.cols):
            if not (isinstance(side, range) and side and side.start >= 1 and side.step == 1):
                raise ValueError("rows and cols must be ranges of sizes, such as range(1, 31)")
        self._check_parameters()
        if self.numbers_per_move not in (1, 2):
            raise ValueError("numbers_per_move must be 1 (a cell's number) or 2 (row and column)")
        if self.picture not in ("tour", "values", "none"):
            raise ValueError('picture must be "tour", "values" or "none"')
        if self.picture == "values":
            object.__setattr__(self, "numbers_per_move", 1)  # a move gives one cell its value
        for version in (self.solver_version, self.validator_version):
            if not (isinstance(version, int) and 0 < version < 2**31):
                raise ValueError("versions must be positive integers below 2**31")

    def _check_parameters(self) -> None:
        names = self.parameters
        size = SQUARE if names[:1] == SQUARE else SIZE
        if names[: len(size)] != size:
            raise ValueError(f"parameters must be a tuple that begins with {SIZE} or {SQUARE}")
        if size == SQUARE and self.rows != self.cols:
            raise ValueError("rows and cols must both be the range of N")
        further = names[len(size) :]
        for name in further:
            if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,19}", name) or name in {*_RESERVED, *SIZE}:
                raise ValueError(f"a further parameter cannot be named {name!r}")
        if len(set(names)) < len(names):
            raise ValueError("parameters must have different names")
        if names != SIZE_AND_START and bool(further) != (self.ranges is not None):
            raise ValueError("parameters beyond the size need ranges, and ranges needs them")

    def _calls_impossible(self, params: Mapping[str, int]) -> bool:
        """Whether the solver says that there is no answer. One that fails says nothing."""
        try:
            result = self.solve(**params)
            return isinstance(result, Impossible) or not len(result)
        except Exception:
            return False
