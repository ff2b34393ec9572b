"""Add up findings, which arrive smallest first."""

from collections import Counter
from dataclasses import dataclass, field

from gridproof.findings.findings import LISTED
from gridproof.judge.findings import Accepted, Finding, Rejected, Unconfirmed, Unproven
from gridproof.puzzle import Puzzle


@dataclass
class Tally:
    puzzle: Puzzle
    accepted: int = 0
    unproven: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    failures: list[Rejected] = field(default_factory=list)
    """The smallest ones."""
    standard: int = 0
    """How many of the judged instances belong to the standard domain."""
    moves: int = 0
    keeps_state: bool = False

    @property
    def rejected(self) -> int:
        return self.reasons.total()

    @property
    def judged(self) -> int:
        return self.accepted + self.unproven + self.rejected

    def add(self, finding: Finding) -> None:
        match finding:
            case Accepted(R, C, count):
                self.accepted += count
                self._cover(R, C, count)
            case Unproven(R, C):
                self.unproven += 1
                self._cover(R, C, 1)
            case Rejected(params, verdict):
                self.reasons[verdict.code] += 1
                self._cover(params["R"], params["C"], 1)
                if len(self.failures) < LISTED:
                    self.failures.append(finding)
            case Unconfirmed():
                self.keeps_state = True

    def _cover(self, R: int, C: int, count: int) -> None:
        self.moves += R * C * count
        if R in self.puzzle.rows and C in self.puzzle.cols:
            self.standard += count
