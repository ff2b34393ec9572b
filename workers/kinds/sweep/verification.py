"""Verify one block, starting from its bytes. Solving and auditing both come through here."""

from dataclasses import asdict, dataclass
from typing import Any

from db import block_format
from db.block_format import FORMAT, Block, Contents, Solutions
from gridproof.engine.checking import replayable
from gridproof.engine.sweeping import engine_for
from gridproof.errors import VerificationFailed
from gridproof.findings.findings import LISTED
from gridproof.puzzle import Puzzle
from gridproof.space import Run, instance_at
from gridproof.verdict import UNPROVEN, Verdict


@dataclass(frozen=True)
class Replay:
    """What came of decoding and replaying a payload."""

    puzzle: Puzzle
    run: Run
    payload: bytes
    contents: Contents
    rejections: dict[int, Verdict]

    @classmethod
    def of(cls, puzzle: Puzzle, run: Run, payload: bytes, solutions: Solutions) -> "Replay":
        """`solutions` are the complete search's counts for this run, if it is small enough."""
        contents = block_format.decode(payload)
        found = engine_for(puzzle).replay(run, contents.batch)
        rejections = _disagreements(contents, solutions) | found
        for i in contents.withheld:
            rejections.pop(i, None)
        return cls(puzzle, run, payload, contents, rejections)

    def block(self) -> Block:
        if self.rejections:
            raise VerificationFailed(f"A block of {self.puzzle.id} changed between two replays.")
        batch, withheld = self.contents.batch, self.contents.withheld
        unproven = sum(verdict.code == UNPROVEN for verdict in withheld.values())
        return Block(
            self.puzzle.id,
            self.run.R,
            self.run.C,
            self.run.start,
            format=FORMAT,
            solver_version=self.puzzle.solver_version,
            validator_version=self.puzzle.validator_version,
            solved=len(batch) - len(batch.claims) - len(withheld),
            impossible=len(batch.claims),
            failed=len(withheld) - unproven,
            unproven=unproven,
            searched=len(batch) - len(withheld) if self.contents.solutions else 0,
            digest=self.contents.digest(),
            payload=self.payload,
        ).sealed()

    def failures(self) -> list[dict[str, Any]]:
        verdicts = sorted((self.contents.withheld | self.rejections).items())[:LISTED]
        return [
            failure(self.puzzle, self.run, i, verdict) | {"answer": self._replayable(i)}
            for i, verdict in verdicts
        ]

    def _replayable(self, i: int) -> list[int] | None:
        return replayable(self.contents.batch.answer(i)) or None


def failure(puzzle: Puzzle, run: Run, i: int, verdict: Verdict) -> dict[str, Any]:
    return {"params": instance_at(puzzle, run.R, run.C, run.start + i), **asdict(verdict)}


def _disagreements(contents: Contents, solutions: Solutions) -> dict[int, Verdict]:
    found = {}
    for i, count in enumerate(solutions or ()):
        impossible = i in contents.batch.claims
        if count is None:
            continue
        if impossible != (count == 0):
            stance = "says that none exists" if impossible else "gives one"
            message = f"A complete search counts {count:,} answers, but the solver {stance}."
            found[i] = Verdict.reject("search_disagrees", message)
        elif contents.solutions is None or contents.solutions[i] != count:
            message = f"A complete search counts {count:,} answers, but another count is stored."
            found[i] = Verdict.reject("search_disagrees", message)
    return found
