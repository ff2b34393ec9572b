"""Judge a package's solutions on the whole range, to find the tests that kill the wrong ones."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from gridproof.domain import Domain
from gridproof.engine.checking import verified_result
from gridproof.errors import VerificationFailed
from gridproof.findings.judge import Rejection
from gridproof.judge import judging
from gridproof.judge.folders import Listed, kattis_verdict
from gridproof.judge.limits import Limits
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import Plan
from gridproof.judge.submissions import Submission
from gridproof.puzzle import Puzzle
from gridproof.space import Params

ACCEPTED, TOO_SLOW = "accepted", "time_limit_exceeded"

#: A solution that fails everywhere is only followed this far. Its smallest failures are the
#: likeliest to be shared with other solutions.
_MOST_FAILURES = 50


class Trial(NamedTuple):
    """How a solution did on the whole range."""

    solution: Listed
    verdict: str
    """The name of its folder in the package."""
    killers: list[list[Params]]
    """The cases of each input on which it gets that verdict. If none, another test may kill it."""


def try_solution(solution: Listed, domain: Domain, limits: Limits, *, sandboxed: bool) -> Trial:
    """Raise unless it meets its expectation. Without one, its smallest failure decides."""
    puzzle, verdict = domain.puzzle, solution.expected
    killers: list[list[Params]] = []
    others: list[str] = []
    with closing(_failures(solution, domain, limits, sandboxed)) as failures:
        for failure in failures:
            code = failure.code
            cases = failure.cases or ([failure.params] if failure.params else [])
            verdict = verdict or kattis_verdict(code)
            if not cases or verdict == ACCEPTED:
                claim = f"should get {verdict}, but gets" if verdict else "gets"
                where = f" on {describe_input(puzzle, cases)}" if cases else ""
                message = f"{failure.message}\n{failure.output}".strip()
                raise VerificationFailed(f"{solution.name} {claim} {code}{where}. {message}")
            if kattis_verdict(code) != verdict or failure.intermittent:
                others.append(code + " now and then" * failure.intermittent)
            elif verdict == TOO_SLOW and cases[0] in cases[1:]:
                return Trial(solution, verdict, [])  # The files of different large cases kill it.
            elif all(verified_result(puzzle, case)[1].valid for case in cases):
                killers.append(cases)
            is_slow = verdict == TOO_SLOW or "time_limit" in others  # Each costs the whole limit.
            if (killers and is_slow) or len(killers) + len(others) >= _MOST_FAILURES:
                break
    if others and not killers:
        cause = ", ".join(sorted(set(others)))
        raise VerificationFailed(f"{solution.name} should get {verdict}, but gets only {cause}.")
    return Trial(solution, verdict or ACCEPTED, killers)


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


def _failures(
    solution: Listed, domain: Domain, limits: Limits, sandboxed: bool
) -> Generator[Rejection, None, None]:
    """Every failure, smallest first. Raises if the solution shows the puzzle to be wrong."""
    puzzle, domains = domain.puzzle, [domain]
    submission = Submission.read(solution.path, puzzle, alone=True)
    options = JudgeOptions(time_limit=limits.seconds, memory_limit=limits.megabytes)
    if solution.expected == TOO_SLOW:  # On the largest instance, it is too slow on any machine.
        last = domain.runs_smallest_first()[-1]
        domains.insert(0, Domain.single(puzzle, puzzle.space.instance_at(last.address())))
    for each in domains:
        plan = Plan(each, options)
        with closing(judging.findings(submission, plan, sandboxed=sandboxed)) as in_order:
            for findings in in_order:
                for params in findings.refuted.entries:
                    raise VerificationFailed(
                        f"The puzzle {puzzle.id} is wrong: {solution.name} does better than its "
                        f"solver on {puzzle.space.describe(params)}."
                    )
                for failure in findings.failures.entries:
                    yield from filter(None, (failure.shrunk, failure))


def describe_input(puzzle: Puzzle, cases: list[Params]) -> str:
    return puzzle.space.describe(cases[0]) if len(cases) == 1 else f"{len(cases):,} cases"
