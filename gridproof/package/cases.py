"""Verify the jury's solver, and choose the cases that a contest should test."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice
from random import Random
from typing import NamedTuple, TypeVar

from gridproof.domain import Domain
from gridproof.engine.checking import solve, verified_result
from gridproof.engine.sweeping import engine_for
from gridproof.errors import InvalidInput, LimitExceeded, MalformedAnswer, VerificationFailed
from gridproof.judge.formats import Format, is_claim
from gridproof.puzzle import Impossible, Puzzle
from gridproof.space import Params, Run, Space, Where, cut, sampling
from gridproof.space.values import nearest
from gridproof.verdict import UNPROVEN

Item = TypeVar("Item")

#: The most that one test's answers may take, which is also all that `gridproof checker` reads.
MAX_OUTPUT_BYTES = 32_000_000

#: The solver is verified on about so many moves at a time, and on at most 256 instances.
_BATCH_MOVES, _LEAST_MOVES = 2**20, 2**12
#: Tests are chosen from a sample of this size, unless the range is a sample already.
_CANDIDATES = 1000
_MIXED_FILES, _LARGE_FILES, _DRAWS_PER_CASE = 5, 8, 4


class Candidate(NamedTuple):
    """An instance that has an answer, or whose impossibility is proved or trusted."""

    params: Params
    is_solvable: bool
    answer_bytes: int
    is_corner: bool
    """Each parameter is at an end of its range."""


class Test(NamedTuple):
    name: str
    """Its path in the package, without a suffix."""
    cases: list[Params]
    input: str
    answer: str

    @property
    def files(self) -> dict[str, str]:
        return {f"{self.name}.in": self.input, f"{self.name}.ans": self.answer}


def verify_solver(domain: Domain) -> list[Params]:
    """Raise at the smallest wrong result. Return the instances whose claim is only unproven."""
    engine_for(domain.puzzle).warm_up(lambda _: None)
    return domain.puzzle.apply(_verify_runs, domain.runs_smallest_first())


def candidates(domain: Domain, count: int = _CANDIDATES) -> list[Candidate]:
    """Small, large and borderline instances from all over the range, smallest first."""
    puzzle = domain.puzzle
    if domain.sampled:
        instances = domain.sample.instances
    elif domain.instances > count:
        instances = replace(domain, sample_size=count).sample.instances
    else:
        instances = [p for run in domain.runs_smallest_first() for p in puzzle.space.instances(run)]
    return puzzle.apply(_survey, domain.where, instances)


def standard_tests(domain: Domain) -> list[tuple[str, list[Params]]]:
    """The group and the cases of each input file. No file has a case twice."""
    puzzle, files = domain.puzzle, Format(domain.puzzle)
    # Drawing calls the solver thousands of times, so a huge answer has to be refused before that.
    puzzle.apply(_require_fit_for_highest, domain.where)
    if domain.sampled and (shortfall := domain.sample.summary.shortfall):
        raise VerificationFailed(f"No package is written, since it is incomplete. {shortfall}")
    if not (found := candidates(domain)):
        raise InvalidInput(f"{puzzle.id} has no instance with a verified result in this range.")
    per_file = files.capacity(found[0].params)
    chosen = puzzle.apply(_survey, domain.where, puzzle.apply(sampling.chosen, domain.where))
    samples = [c for c in chosen if c.params in puzzle.examples]
    groups = {
        "sample": samples or _two_small(puzzle, found),
        "chosen": [c for c in chosen if c not in samples],
        "small": found[: max(5, per_file)],
        "edge": spread([c for c in found if c.is_corner], max(6, per_file)),
        "impossible": spread([c for c in found if not c.is_solvable], max(4, per_file)),
        "border": spread(list(_border(found)), max(4, per_file)),
        "mixed": spread(found, _MIXED_FILES * per_file),
    }
    large = puzzle.apply(_large, domain.where, [c for c in found if c.is_solvable], per_file)
    return [
        (group, cases)
        for group, members in (groups | large).items()
        # Where a format bounds the sum of a file's cases, each large one takes a file of its own.
        for cases, _ in islice(
            files.inputs([c.params for c in members]), _LARGE_FILES if group in large else None
        )
    ]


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


def greedy_cover(
    failing: Mapping[str, Iterable[str]], smallest_first: Sequence[str]
) -> dict[str, list[str]]:
    """Few tests on which all these solutions fail, each with the names of those that do.

    Take the test that kills the most survivors, and of those the smallest, until none is left.
    """
    kills: defaultdict[str, set[str]] = defaultdict(set)
    for name, tests in failing.items():
        for test in tests:
            kills[test].add(name)
    survivors, cover = set().union(*kills.values()), set()
    while survivors:
        best = max(smallest_first, key=lambda test: len(kills[test] & survivors))
        cover.add(best)
        survivors -= kills[best]
    return {test: sorted(kills[test]) for test in smallest_first if test in cover}


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` evenly spaced items, among them the first and the last."""
    places = {n * (len(items) - 1) // max(1, count - 1) for n in range(count if items else 0)}
    return [items[place] for place in sorted(places)]


def ends(space: Space, where: Where, params: Params) -> Iterator[tuple[str, int, int]]:
    """Each parameter's lowest and highest value, given those before it in this instance."""
    earlier: Params = {}
    for name, value in params.items():
        values = space.values(earlier, where)
        yield name, values[0], values[-1]
        earlier[name] = value


def _verify_runs(puzzle: Puzzle, runs: list[Run]) -> list[Params]:
    engine, space, unproven = engine_for(puzzle), puzzle.space, []
    batches = cut(
        runs, lambda run: max(space.steps(run.group), _LEAST_MOVES), lambda _: _BATCH_MOVES
    )
    for run in (run for portion in batches for run in portion.runs):
        batch = engine.solve(run)
        rejections = engine.replay(run, batch)
        for i in sorted({*rejections, *(batch.claims if puzzle.search else ())}):
            params, verdict = space.instance(run.group, run.start + i), rejections.get(i)
            if verdict and verdict.code != UNPROVEN:
                where = space.describe(params)
                message = f"The {puzzle.id} solver is wrong on {where}. {verdict.message}"
                raise VerificationFailed(message)
            if not verified_result(puzzle, params)[1].valid:  # This asks the complete search too.
                unproven.append(params)
    return unproven


def _large(
    puzzle: Puzzle, where: Where, solvable: list[Candidate], per_file: int
) -> dict[str, list[Candidate]]:
    """A solution's time may depend on any one parameter, on all, or on the answer's length.

    A sample has too few instances that are large in these ways, so more are drawn around them.
    """
    if not solvable:
        return {}
    space, most = puzzle.space, max(3, per_file)
    by_length = sorted(solvable, key=lambda c: c.answer_bytes)
    _require_fit(puzzle, by_length[-1], Format(puzzle).capacity(by_length[-1].params))
    records = [max(solvable[::-1], key=lambda c: abs(c.params[name])) for name in space.names]
    seeds = [*records, *solvable[-10:], *by_length[-10:]]
    drawn = _near(space, where, [seed.params for seed in seeds], _DRAWS_PER_CASE * max(10, most))
    near = [c for c in _survey(puzzle, where, list(drawn)) if c.is_solvable]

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


def _near(space: Space, where: Where, seeds: list[Params], draws: int) -> Iterator[Params]:
    """Shrink a seed by up to a quarter, which keeps its proportions, and move some parameters."""
    random = Random(0)
    for seed in islice(cycle(seeds), draws):
        params: Params = {}
        share = random.choice((1000, random.randrange(750, 1000)))
        for name, value in seed.items():
            if not (values := space.values(params, where)):
                break
            reach = random.choice((0, 1 + (abs(value) >> random.randrange(2, 12))))
            params[name] = nearest(values, value * share // 1000 + random.randint(-reach, reach))
        if len(params) == len(seed) and space.allows(params):
            yield params


def _require_fit_for_highest(puzzle: Puzzle, where: Where) -> None:
    params: Params = {}
    for name in puzzle.space.names:
        if not (values := puzzle.space.values(params, where)):
            return
        params[name] = values[-1]
    if puzzle.space.allows(params):
        for candidate in _survey(puzzle, where, [params]):
            _require_fit(puzzle, candidate, Format(puzzle).capacity(params))


def _survey(puzzle: Puzzle, where: Where, instances: list[Params]) -> list[Candidate]:
    found = []
    for params in instances:
        result = solve(puzzle, params)
        is_solvable = not isinstance(result, Impossible)
        if is_solvable or verified_result(puzzle, params)[1].valid:
            bounds = ends(puzzle.space, where, params)
            is_corner = all(params[name] in (low, high) for name, low, high in bounds)
            found.append(Candidate(params, is_solvable, len(str(result)) * is_solvable, is_corner))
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
