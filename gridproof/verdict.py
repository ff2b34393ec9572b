"""What a validator says about an answer.

Contest packages carry a copy of this file, so it keeps to what Python 3.8 can run.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Self

#: The code for a claim of impossibility that the puzzle can neither prove nor refute.
UNPROVEN = "unproven"


@dataclass(frozen=True)
class IllegalMove:
    code: str
    step: int
    message: str


@dataclass(frozen=True)
class Verdict:
    """`step` is the index from 0 of the first illegal move, or None if no one move is at fault."""

    valid: bool
    code: str
    step: int | None
    message: str
    #: For `wrong_length`: the first illegal move among those that were given, if there is one.
    first_illegal: IllegalMove | None = None
    #: The answer is valid, although the puzzle's own solver calls its instance impossible.
    refutes: bool = False

    @classmethod
    def accept(cls, message: str = "Every move is legal.") -> "Self":
        return cls(True, "ok", None, message)

    @classmethod
    def reject(cls, code: str, message: str, step: int | None = None) -> "Self":
        return cls(False, code, step, message)


def with_first_illegal(verdict: Verdict, replayed: Verdict) -> Verdict:
    """Add to a `wrong_length` verdict what came of replaying the moves that were given."""
    if replayed.valid or replayed.step is None:
        return verdict
    move = IllegalMove(replayed.code, replayed.step, replayed.message)
    return replace(verdict, first_illegal=move)
