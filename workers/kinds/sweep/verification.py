"""Verify results, starting from their bytes. Solving and auditing both come through here."""

from dataclasses import dataclass, replace
from typing import Self

from db.results.block_format import Block
from db.results.contents import SET_ASIDE, Contents, decode, encode
from gridproof.engine.checking import check_result
from gridproof.engine.members import Members
from gridproof.engine.sweeping import Solutions, engine_for
from gridproof.errors import VerificationFailed
from gridproof.puzzle import Puzzle
from gridproof.verdict import UNPROVEN, Verdict

_REFUTED = Verdict.reject(
    "refuted", "The solver says that no answer exists, but the stored one replays as valid."
)


@dataclass(frozen=True)
class Replay:
    """What came of encoding some results, decoding them again, and replaying that."""

    puzzle: Puzzle
    members: Members
    payload: bytes
    contents: Contents
    rejections: dict[int, Verdict]
    """Of results that the payload does not withhold."""

    @classmethod
    def of(cls, puzzle: Puzzle, members: Members, contents: Contents, is_old: bool = False) -> Self:
        contents = contents.with_solver(_oldest_solver(puzzle, contents))
        decoded = decode(payload := encode(contents), contents.solver)
        found = rejections(puzzle, members, decoded, decoded.solutions, is_old)
        return cls(puzzle, members, payload, decoded, found)

    @classmethod
    def of_solver(cls, puzzle: Puzzle, members: Members, *limits: float) -> Self:
        """Of as many of the members as `Engine.solve_some` solves within the limits."""
        batch, solutions = engine_for(puzzle).solve_some(members, *limits)
        numbering = puzzle.space.numbering(members.first)
        contents = Contents(batch, solutions, solver=puzzle.solver_version, numbering=numbering)
        return cls.of(puzzle, members.take(range(len(batch))), contents)

    @classmethod
    def revalidated(cls, puzzle: Puzzle, members: Members, stored: Contents) -> Self:
        """Put stored results to today's validator, whatever an earlier one said of them.

        Those that it rejects are withheld but kept, since it may be the validator that is wrong.
        """
        empty = {i: why for i, why in stored.withheld.items() if not stored.batch.holds(i)}
        gone = set_aside(puzzle, members)
        solutions = engine_for(puzzle).count(members, gone)
        contents = replace(stored, solutions=solutions, withheld=_revived(empty) | gone)
        replay = cls.of(puzzle, members, contents, is_old=True)
        if not replay.rejections:
            return replay
        withheld = contents.withheld | replay.rejections
        return cls.of(puzzle, members, replace(contents, withheld=withheld))

    def block(self) -> Block:
        if self.rejections:
            raise VerificationFailed(f"A block of {self.puzzle.id} changed between two replays.")
        return sealed(self.puzzle, self.members, self.contents, self.payload)

    def refuted_by(self, stored: Contents) -> dict[int, Verdict]:
        """A valid answer beats a worse one, and any claim of impossibility, however proved."""
        old, new = stored.batch, self.contents.batch
        answered = set(range(len(old))) - old.claims.keys() - stored.withheld.keys()
        refuted = dict.fromkeys(answered & new.claims.keys(), _REFUTED)
        if objective := self.puzzle.objective:
            differing = answered.intersection(old.differences(new))
            for i in differing - new.claims.keys() - self.rejections.keys():
                before, after = self._score(stored, i), self._score(self.contents, i)
                if before < after if objective == "min" else before > after:
                    message = f"The solver's answer scores {after}, but the stored one {before}."
                    refuted[i] = Verdict.reject("refuted", message)
        return refuted

    def _score(self, contents: Contents, i: int) -> float:
        params = self.puzzle.space.instance_at(self.members[i])
        verdict = check_result(self.puzzle, params, contents.batch.result(i, self.puzzle.text))
        if verdict.score is None:
            raise VerificationFailed(f"A block of {self.puzzle.id} changed between two replays.")
        return verdict.score


def rejections(
    puzzle: Puzzle, members: Members, contents: Contents, solutions: Solutions, is_old: bool = False
) -> dict[int, Verdict]:
    """Replay all that is not withheld. `solutions` is what a complete search has just counted."""
    found = engine_for(puzzle).rejections(members, contents.batch, contents.withheld, is_old)
    for i in contents.batch.claims.keys() & found.keys():
        if found[i].code == UNPROVEN and solutions and solutions[i] is not None:
            del found[i]  # The search proves or refutes it.
    return _disagreements(contents, solutions) | found


def set_aside(puzzle: Puzzle, members: Members) -> dict[int, Verdict]:
    """The members that are no instances of the puzzle any more."""
    if engine_for(puzzle).is_compiled:
        return {}
    return {i: SET_ASIDE for i, address in enumerate(members) if not puzzle.space.holds(address)}


def sealed(puzzle: Puzzle, members: Members, contents: Contents, payload: bytes) -> Block:
    blank = Block(puzzle.id, b"", validator_version=puzzle.validator_version)
    return blank.holding(members, contents, payload, puzzle.check_certificate is not None)


def _revived(empty: dict[int, Verdict]) -> dict[int, Verdict]:
    """Why a place is empty is forgotten while it is set aside, so it comes back as unproven."""
    unsolved = Verdict.reject(UNPROVEN, "It had no verified result when the puzzle was edited.")
    return {i: unsolved if why == SET_ASIDE else why for i, why in empty.items()}


def _oldest_solver(puzzle: Puzzle, contents: Contents) -> int:
    """A block names another solver than today's for as long as it serves any result of one."""
    if contents.solver == puzzle.solver_version and not contents.solvers:
        return contents.solver
    served = (i for i in range(len(contents.batch)) if i not in contents.withheld)
    others = (v for v in map(contents.solver_at, served) if v != puzzle.solver_version)
    return next(others, puzzle.solver_version)


def _disagreements(contents: Contents, solutions: Solutions) -> dict[int, Verdict]:
    found = {}
    for i, count in enumerate(solutions or ()):
        if count is None or i in contents.withheld:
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
