"""The jury's answers: the puzzle's own solver, verified before any test is made from it."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from gridproof.domain import Domain
from gridproof.engine.checking import verified_result, wrong_solver
from gridproof.engine.sweeping import engine_for
from gridproof.errors import MalformedAnswer, VerificationFailed
from gridproof.judge.formats import Format, is_claim
from gridproof.puzzle import Puzzle
from gridproof.space import Address, Params, Run, cut
from gridproof.verdict import UNPROVEN

Item = TypeVar("Item")

#: The solver is verified on about so many moves at a time, and on at most 256 instances.
_BATCH_MOVES, _LEAST_MOVES = 2**20, 2**12
#: So many instances of each outcome are noted in each batch, and so many are kept in the end.
_NOTED, _KEPT = 8, 200


class Test(NamedTuple):
    name: str
    """Its path in the package, without a suffix."""
    cases: list[Params]
    input: str
    answer: str

    @property
    def files(self) -> dict[str, str]:
        return {f"{self.name}.in": self.input, f"{self.name}.ans": self.answer}


class Verified(NamedTuple):
    of_both_outcomes: list[Params]
    """Solvable and impossible instances from the smallest to the largest, however rare they are."""
    unproven: list[Params]
    """Those that the solver calls impossible without a proof."""


def verify_solver(domain: Domain) -> Verified:
    """Raise at the smallest wrong result."""
    engine_for(domain.puzzle).warm_up(lambda _: None)
    return domain.puzzle.apply(_verify_runs, domain.runs_smallest_first())


def jury_output(puzzle: Puzzle, cases: list[Params]) -> str:
    """Only the answers were verified, so their text must read back as exactly those answers."""
    files = Format(puzzle)
    results = [verified_result(puzzle, params)[0] for params in cases]
    text = files.write_output(results, cases)
    try:
        pairs = zip(files.read_output(text, cases), results, strict=True)
        if all(read == result or (is_claim(read) and is_claim(result)) for read, result in pairs):
            return text
        cause = "It gives other answers."
    except MalformedAnswer as error:
        cause = str(error)
    raise VerificationFailed(
        f"The format of {puzzle.id} does not read back the answers that it wrote, in a file that "
        f"begins with {puzzle.space.describe(cases[0])}. {cause}"
    )


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` evenly spaced items, among them the first and the last."""
    places = {n * (len(items) - 1) // max(1, count - 1) for n in range(count if items else 0)}
    return [items[place] for place in sorted(places)]


def _verify_runs(puzzle: Puzzle, runs: list[Run]) -> Verified:
    engine, space, unproven = engine_for(puzzle), puzzle.space, []
    solvable, impossible = list[Address](), list[Address]()
    batches = cut(runs, lambda run: max(space.steps(run.group), _LEAST_MOVES), _BATCH_MOVES)
    for run in (run for portion in batches for run in portion.runs):
        batch = engine.solve(run)
        rejections = engine.replay(run, batch)
        for i in sorted({*rejections, *(batch.claims if puzzle.search else ())}):
            params, verdict = space.instance_at(run.address(i)), rejections.get(i)
            if verdict and verdict.code != UNPROVEN:
                raise wrong_solver(puzzle, params, verdict)
            if not verified_result(puzzle, params)[1].valid:  # This asks the complete search too.
                unproven.append(params)
        answered = [i for i in range(run.instances) if i not in batch.claims]
        for noted, places in ((solvable, answered), (impossible, sorted(batch.claims))):
            noted += [run.address(i) for i in spread(places, _NOTED)]
    kept = spread(solvable, _KEPT) + spread(impossible, _KEPT)
    return Verified(list(map(space.instance_at, kept)), unproven)
