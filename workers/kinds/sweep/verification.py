"""Verify one block, starting from its bytes. Solving and auditing both come through here."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from db.results import block_format
from db.results.block_format import FORMAT, Block, Contents, Solutions
from db.results.layout import block_key
from gridproof.engine.checking import check_result
from gridproof.engine.sweeping import engine_for
from gridproof.errors import VerificationFailed
from gridproof.puzzle import Puzzle
from gridproof.space import Run
from gridproof.verdict import ASSERTED, UNPROVEN, Verdict

# A round trip to a plug-in costs more than a small block, so each works through blocks for a while.
_TRIP_SECONDS, _TRIP_BLOCKS = 0.01, 100
_REFUTED = Verdict.reject(
    "refuted", "The solver says that no answer exists, but the stored one replays as valid."
)


@dataclass(frozen=True)
class Replay:
    """What came of decoding and replaying a payload."""

    puzzle: Puzzle
    run: Run
    solutions: Solutions
    """What a complete search has just counted."""
    payload: bytes
    contents: Contents
    rejections: dict[int, Verdict]
    """Of results that the payload does not withhold."""

    @classmethod
    def of(cls, puzzle: Puzzle, run: Run, solutions: Solutions, payload: bytes) -> Self:
        contents = block_format.decode(payload)
        found = engine_for(puzzle).replay(run, contents.batch)
        for i in contents.batch.claims.keys() & found.keys():
            if found[i].code == UNPROVEN and solutions and solutions[i] is not None:
                del found[i]  # The search proves or refutes it.
        found = _disagreements(contents, solutions) | found
        rejections = {i: verdict for i, verdict in found.items() if i not in contents.withheld}
        return cls(puzzle, run, solutions, payload, contents, rejections)

    @classmethod
    def of_solver(cls, puzzle: Puzzle, runs: list[Run]) -> Iterator[Self]:
        """Solve each run, encode it, and replay what decoding gives."""
        while runs:
            replays = puzzle.apply(_solve_and_replay, runs[:_TRIP_BLOCKS])
            yield from (cls(puzzle, *fields) for fields in replays)
            runs = runs[len(replays) :]

    @classmethod
    def revalidated(
        cls, puzzle: Puzzle, run: Run, solutions: Solutions, payload: bytes
    ) -> "Replay":
        """Put stored results to today's validator, whatever an earlier one said of them.

        Those that it rejects are withheld but kept, since it may be the validator that is wrong.
        """
        stored = block_format.decode(payload)
        absent = {i: why for i, why in stored.withheld.items() if not stored.batch.holds(i)}
        contents = replace(stored, solutions=solutions, withheld=absent)
        replay = cls.of(puzzle, run, solutions, block_format.encode(contents))
        if not replay.rejections:
            return replay
        return replay.changed_to(replace(contents, withheld=absent | replay.rejections))

    def changed_to(self, contents: Contents) -> "Replay":
        """Other contents make other bytes, so those are replayed in turn."""
        return self.of(self.puzzle, self.run, self.solutions, block_format.encode(contents))

    def refuted_by(self, earlier: "Replay") -> dict[int, Verdict]:
        """A valid answer beats a worse one, and any claim of impossibility, however proved."""
        stored, new = earlier.contents.batch, self.contents.batch
        answered = set(range(len(stored))) - stored.claims.keys() - earlier.contents.withheld.keys()
        refuted = dict.fromkeys(answered & new.claims.keys(), _REFUTED)
        if objective := self.puzzle.objective:
            for i in answered - new.claims.keys() - self.rejections.keys():
                before, after = earlier._score(i), self._score(i)
                if before < after if objective == "min" else before > after:
                    message = f"The solver's answer scores {after}, but the stored one {before}."
                    refuted[i] = Verdict.reject("refuted", message)
        return refuted

    def block(self, solver_version: int) -> Block:
        if self.rejections:
            raise VerificationFailed(f"A block of {self.puzzle.id} changed between two replays.")
        contents, withheld = self.contents, self.contents.withheld
        claims = contents.batch.claims.keys() - withheld.keys()
        asserted = sum(contents.method_at(self.puzzle, i) == ASSERTED for i in claims)
        unproven = sum(verdict.code == UNPROVEN for verdict in withheld.values())
        counts = enumerate(contents.solutions or ())
        return Block(
            self.puzzle.id,
            block_key(self.run),
            format=FORMAT,
            solver_version=solver_version,
            validator_version=self.puzzle.validator_version,
            solved=len(contents.batch) - len(claims) - len(withheld),
            impossible=len(claims) - asserted,
            asserted=asserted,
            failed=len(withheld) - unproven,
            unproven=unproven,
            searched=sum(count is not None and i not in withheld for i, count in counts),
            digest=contents.digest(),
            payload=self.payload,
        ).sealed()

    def _score(self, i: int) -> float:
        params = self.puzzle.space.instance(self.run.group, self.run.start + i)
        verdict = check_result(self.puzzle, params, self.contents.batch.result(i, self.puzzle.text))
        if verdict.score is None:
            raise VerificationFailed(f"A block of {self.puzzle.id} changed between two replays.")
        return verdict.score


def _solve_and_replay(
    puzzle: Puzzle, runs: list[Run]
) -> list[tuple[Run, Solutions, bytes, Contents, dict[int, Verdict]]]:
    """The fields of the first few `Replay`s, without the puzzle, which cannot leave its process."""
    engine, replays = engine_for(puzzle), []
    deadline = time.monotonic() + _TRIP_SECONDS
    for run in runs:
        batch, solutions = engine.solve(run), engine.count(run)
        replay = Replay.of(puzzle, run, solutions, block_format.encode(Contents(batch, solutions)))
        replays.append((run, solutions, replay.payload, replay.contents, replay.rejections))
        if time.monotonic() > deadline:
            break
    return replays


def _disagreements(contents: Contents, solutions: Solutions) -> dict[int, Verdict]:
    found = {}
    for i, count in enumerate(solutions or ()):
        if count is None:
            continue
        impossible = i in contents.batch.claims
        if impossible != (count == 0):
            stance = "says that none exists" if impossible else "gives one"
            message = f"A complete search counts {count:,} answers, but the solver {stance}."
            found[i] = Verdict.reject("search_disagrees", message)
        elif contents.solutions_at(i) != count:
            message = f"A complete search counts {count:,} answers, but another count is stored."
            found[i] = Verdict.reject("search_disagrees", message)
    return found
