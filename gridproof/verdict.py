"""What a validator says about an answer.

Contest packages carry a copy of this file, so it keeps to what Python 3.8 can run.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Self

#: The code for a claim of impossibility that the puzzle can neither prove nor refute.
UNPROVEN = "unproven"
#: The proof of a claim that the puzzle only asks to be trusted on.
ASSERTED = "asserted"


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
    #: The answer is valid, but the puzzle's solver calls its instance impossible or scores worse.
    refutes: bool = False
    #: For a puzzle with an objective: how good the answer is.
    score: int | float | None = None
    #: For an accepted claim that no answer exists: `certificate`, `search` or `asserted`.
    proof: str | None = None

    @classmethod
    def accept(cls, message: str = "The answer is valid.", *, score: float | None = None) -> "Self":
        return cls(True, "ok", None, message, score=score)

    @classmethod
    def reject(cls, code: str, message: str, step: int | None = None) -> "Self":
        return cls(False, code, step, message)


def with_first_illegal(verdict: Verdict, replayed: Verdict) -> Verdict:
    """Add to a `wrong_length` verdict what came of replaying the moves that were given."""
    if replayed.valid or replayed.step is None:
        return verdict
    move = IllegalMove(replayed.code, replayed.step, replayed.message)
    return replace(verdict, first_illegal=move)


def against_own_score(verdict: Verdict, own: float, objective: str) -> Verdict:
    """Weigh a valid answer against the puzzle's own. "Optimal" means no more than that."""
    score = verdict.score
    assert score is not None
    scores = f"This answer scores {score}, and the puzzle's own answer scores {own}."
    if score == own:
        return replace(verdict, message=f"It scores {score}, as does the puzzle's own answer.")
    if (score < own) == (objective == "min"):
        message = f"THE PUZZLE IS WRONG: its solver is not optimal. {scores}"
        return replace(verdict, message=message, refutes=True)
    return replace(verdict, valid=False, code="not_optimal", message=scores)
