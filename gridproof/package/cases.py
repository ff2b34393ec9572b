"""Choose the cases that a contest should test, whatever solutions it has."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

from gridproof.domain import Domain
from gridproof.engine.checking import solve, verified_result
from gridproof.errors import InvalidInput, LimitExceeded
from gridproof.judge.formats import Format
from gridproof.package.jury import spread
from gridproof.puzzle import Impossible, Puzzle
from gridproof.space import Params, Where, sampling
from gridproof.space.sampling.region import Region

#: The most that one test's answers may take, which is also all that `gridproof checker` reads.
MAX_OUTPUT_BYTES = 32_000_000

#: Tests are chosen from about so many instances, unless the range is a sample already.
_CANDIDATES = 1000
_MIXED_FILES, _LARGE_FILES, _DRAWS_PER_CASE = 5, 8, 4


class Candidate(NamedTuple):
    """An instance that has an answer, or whose impossibility is proved or trusted."""

    params: Params
    is_solvable: bool
    answer_bytes: int


def candidates(domain: Domain, count: int, known: Sequence[Params] = ()) -> list[Candidate]:
    """Small, large and borderline instances from all over the range, smallest first."""
    puzzle = domain.puzzle
    if domain.sampled or domain.instances <= count:
        instances = [p for run in domain.runs_smallest_first() for p in puzzle.space.instances(run)]
    else:
        size = count + len(known)
        instances = puzzle.apply(sampling.draw, domain.where, size, domain.seed, known).instances
    return puzzle.apply(_survey, instances)


def standard_tests(domain: Domain, known: Sequence[Params]) -> list[tuple[str, list[Params]]]:
    """The group and the cases of each input file. No file has a case twice."""
    if not (found := candidates(domain, _CANDIDATES, known)):
        name = domain.puzzle.id
        raise InvalidInput(f"{name} has no instance with a verified result in this range.")
    return domain.puzzle.apply(_standard_tests, domain.where, found)


def require_fit_for_highest(puzzle: Puzzle, where: Where) -> None:
    """Drawing calls the solver thousands of times, so a huge answer is refused before that."""
    for candidate in _survey(puzzle, islice(_corners(Region(puzzle.space, where)), 1)):
        _require_fit(puzzle, candidate, Format(puzzle).capacity(candidate.params))


def _standard_tests(
    puzzle: Puzzle, where: Where, found: list[Candidate]
) -> list[tuple[str, list[Params]]]:
    files, region = Format(puzzle), Region(puzzle.space, where)
    per_file = files.capacity(found[0].params)
    chosen = _survey(puzzle, sampling.chosen(puzzle, where))
    samples = [c for c in chosen if c.params in puzzle.examples]
    corners = _survey(puzzle, sorted(_corners(region), key=puzzle.space.rank))
    impossible = [c for c in found if not c.is_solvable]
    groups = {
        "sample": samples or _two_small(puzzle, found),
        "chosen": [c for c in chosen if c not in samples],
        "small": found[: max(5, per_file)],
        "edge": spread(corners, max(6, per_file)),
        "impossible": spread(impossible, max(4, per_file)),
        "border": spread(list(_border(found)), max(4, per_file)),
        "mixed": spread(found, _MIXED_FILES * per_file),
    }
    # A search takes longest where there is nothing to find.
    large = {"largest-impossible": impossible[::-1][:per_file]}
    if solvable := [c for c in found if c.is_solvable]:
        large |= _large(puzzle, region, solvable, per_file)
    return [
        (group, cases)
        for group, members in (groups | large).items()
        # Where a format bounds the sum of a file's cases, each large one takes a file of its own.
        for cases, _ in islice(
            files.inputs([c.params for c in members]), _LARGE_FILES if group in large else None
        )
    ]


def _large(
    puzzle: Puzzle, region: Region, solvable: list[Candidate], per_file: int
) -> dict[str, list[Candidate]]:
    """A solution's time may depend on any one parameter, on all, or on the answer's length.

    A sample has too few instances that are large in these ways, so more are drawn around them.
    """
    space, most = puzzle.space, max(3, per_file)
    by_length = sorted(solvable, key=lambda c: c.answer_bytes)
    _require_fit(puzzle, by_length[-1], Format(puzzle).capacity(by_length[-1].params))
    records = [max(solvable[::-1], key=lambda c: abs(c.params[name])) for name in space.names]
    seeds = [c.params for c in (*records, *solvable[-10:], *by_length[-10:])]
    drawn = islice(_near(region, seeds), _DRAWS_PER_CASE * max(10, most))
    near = [c for c in _survey(puzzle, filter(None, drawn)) if c.is_solvable]

    def distinct(members: list[Candidate]) -> list[Candidate]:
        """The largest comes first."""
        by_rank = {space.rank(c.params): c for c in members}
        return [by_rank[rank] for rank in sorted(by_rank, reverse=True)]

    ranked = distinct(solvable + near)
    return {
        "large": distinct(records + spread(distinct(near), max(4, per_file - len(records)))),
        "largest": ranked[:most],
        "longest": sorted(ranked, key=lambda c: -c.answer_bytes)[:most],
    }


def _near(region: Region, seeds: list[Params]) -> Iterator[Params]:
    """Shrink a seed by up to a quarter, which keeps its proportions, and move some parameters."""
    random = Random(0)
    for seed in cycle(seeds):
        share, wanted = random.choice((1000, random.randrange(750, 1000))), {}
        for name, value in seed.items():
            reach = random.choice((0, 1 + (abs(value) >> random.randrange(2, 12))))
            wanted[name] = value * share // 1000 + random.randint(-reach, reach)
        yield region.nearest(wanted)


def _corners(region: Region) -> Iterator[Params]:
    return filter(region.if_allowed, region.corners())


def _survey(puzzle: Puzzle, instances: Iterable[Params]) -> list[Candidate]:
    found = []
    for params in instances:
        result = solve(puzzle, params)
        is_solvable = not isinstance(result, Impossible)
        if is_solvable or verified_result(puzzle, params)[1].valid:
            found.append(Candidate(params, is_solvable, len(str(result)) if is_solvable else 0))
            _require_fit(puzzle, found[-1], 1)
    return found


def _require_fit(puzzle: Puzzle, candidate: Candidate, cases: int) -> None:
    if (size := candidate.answer_bytes * cases) > MAX_OUTPUT_BYTES:
        answers = f"{cases:,} answers like that to" if cases > 1 else "The answer to"
        raise LimitExceeded(
            f"{answers} {puzzle.space.describe(candidate.params)} would take about {size:,} bytes, "
            f"which is past the limit of {MAX_OUTPUT_BYTES:,} for a test. Narrow the range."
        )


def _two_small(puzzle: Puzzle, found: list[Candidate]) -> list[Candidate]:
    """A small instance with an answer, and one without."""

    def is_trivial(candidate: Candidate) -> bool:
        size = puzzle.space.size(candidate.params)
        return size is not None and (min(size) == 1 or math.prod(size) < 6)

    solvable = sorted((c for c in found if c.is_solvable), key=is_trivial)
    return solvable[:1] + [c for c in found if not c.is_solvable][:1]


def _border(found: list[Candidate]) -> Iterator[Candidate]:
    """Those with a neighbour on the other side of the border between solvable and impossible."""
    is_solvable = {tuple(c.params.values()): c.is_solvable for c in found}
    for candidate in found:
        params = candidate.params
        near = (params | {name: params[name] + step} for name in params for step in (-1, 1))
        if any(is_solvable.get(tuple(p.values())) == (not candidate.is_solvable) for p in near):
            yield candidate
