"""What a validator says about an answer."""

from dataclasses import dataclass
from typing import Self

#: The code for a claim of impossibility that the puzzle can neither prove nor refute.
UNPROVEN = "unproven"


@dataclass(frozen=True, slots=True)
class Verdict:
    """`step` is the index from 0 of the first illegal move, or None if no one move is at fault."""

    valid: bool
    code: str
    step: int | None
    message: str

    @classmethod
    def accept(cls, message: str = "Every move is legal.") -> Self:
        return cls(True, "ok", None, message)

    @classmethod
    def reject(cls, code: str, message: str, step: int | None = None) -> Self:
        return cls(False, code, step, message)
