"""Judge the solutions for a package: is each what its folder says, and which tests show it?"""

from collections import Counter
from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple

from gridproof.errors import VerificationFailed
from gridproof.judge.folders import Listed, kattis_verdict
from gridproof.judge.judging import Failing, failing_instances
from gridproof.judge.options import JudgeOptions
from gridproof.judge.sources import Source
from gridproof.package.choosing import Jury, Test
from gridproof.space import Domain, describe, smallest_first

ACCEPTED, TOO_SLOW = "accepted", "time_limit_exceeded"

#: Each failure is confirmed in a process of its own, so a solution that fails everywhere is only
#: followed this far. Its smallest failures are the likeliest to be shared with other solutions.
_MOST_FAILURES = 5000


class Trial(NamedTuple):
    solution: Listed
    verdict: str
    """The name of its folder in the package."""
    killers: list[Test]
    other_codes: list[str]
    """The ways in which it also fails, which would be another verdict."""


def try_solution(solution: Listed, domain: Domain, jury: Jury, options: JudgeOptions) -> Trial:
    """Raise `VerificationFailed` unless it meets its expectation. Without one, it gets its due."""
    verdict: str | None = solution.expected
    killers: list[Test] = []
    others: Counter[str] = Counter()
    with closing(_failures(solution, domain, jury, options)) as failures:
        for cases, code, message in failures:
            where = f" on {describe(cases[-1])}" if cases else ""
            if code == "refuted":
                cause = f"solves {describe(cases[0])}, which {domain.puzzle.id} calls impossible"
                raise VerificationFailed(f"The puzzle is wrong: {solution.name} {cause}.")
            verdict = verdict or kattis_verdict(code)
            if not cases or verdict == ACCEPTED:
                claim = f"should get {verdict}, but gets" if verdict else "gets"
                raise VerificationFailed(f"{solution.name} {claim} {code}{where}. {message}")
            if kattis_verdict(code) != verdict:
                others[code] += 1
            elif all(jury.answer(case) is not None for case in cases):
                killers.append(tuple(map(smallest_first, cases)))
            is_slow = verdict == TOO_SLOW or others["time_limit"]  # each costs the whole limit
            if (killers and is_slow) or len(killers) + others.total() >= _MOST_FAILURES:
                break
    if verdict not in (None, ACCEPTED) and not killers:
        cause = f"gets only {', '.join(sorted(others))}" if others else "nothing kills it"
        raise VerificationFailed(f"{solution.name} should get {verdict}, but {cause}.")
    return Trial(solution, verdict or ACCEPTED, killers, sorted(others))


def _failures(
    solution: Listed, domain: Domain, jury: Jury, options: JudgeOptions
) -> Generator[Failing, None, None]:
    """A slow solution meets the largest size first, where it is too slow on any judge's machine."""
    source = Source.read(solution.path)
    if solution.expected == TOO_SLOW:
        R, C, *_ = jury.runs[-1]
        yield from failing_instances(source, Domain.checked(domain.puzzle, R, C, R * C), options)
    yield from failing_instances(source, domain, options)
