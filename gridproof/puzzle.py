"""The interface that a puzzle offers, whether built in or installed as a plug-in."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gridproof.verdict import Verdict

SIZE = ("R", "C")
SQUARE = ("N",)
SIZE_AND_START = ("R", "C", "r0", "c0")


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

    The three functions take the puzzle's parameters as keyword arguments:

    - `solve(R, C)` returns an answer or `Impossible`, the same every time.
    - `validate(answer, R, C)` replays a non-empty list of integers and returns a `Verdict`.
    - `check_certificate(certificate, R, C)` says whether the certificate proves impossibility.
    """

    id: str
    rules: str
    rows: range
    cols: range
    solve: Callable[..., Sequence[int] | Impossible]
    validate: Callable[..., Verdict]
    check_certificate: Callable[..., bool] | None = None
    parameters: tuple[str, ...] = SIZE
    ranges: Callable[..., Mapping[str, range]] | None = None
    numbers_per_move: int = 2
    solver_version: int = 1
    validator_version: int = 1

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z][a-z0-9-]{0,39}", self.id):
            raise ValueError("id must be up to 40 lower-case letters, digits and hyphens")
        if self.parameters not in (SIZE, SIZE_AND_START):
            raise ValueError(f"parameters must be {SIZE} or {SIZE_AND_START}")
        for side in (self.rows, self.cols):
            if not (isinstance(side, range) and side and side.start >= 1 and side.step == 1):
                raise ValueError("rows and cols must be ranges of sizes, such as range(1, 31)")
        if self.numbers_per_move not in (1, 2):
            raise ValueError("numbers_per_move must be 1 (a cell's number) or 2 (row and column)")
        for version in (self.solver_version, self.validator_version):
            if not (isinstance(version, int) and 0 < version < 2**31):
                raise ValueError("versions must be positive integers below 2**31")
