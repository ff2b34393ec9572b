"""Solving and checking in this process, with no server."""

from collections.abc import Iterable, Sequence

from gridproof import registry
from gridproof.engine.checking import check_answer, verified_result
from gridproof.errors import VerificationFailed
from gridproof.puzzle import Answer, Impossible
from gridproof.verdict import Verdict


def solve(puzzle: str, **params: int) -> Answer | Impossible:
    """Return an answer that has been replayed. Where none exists, `[]` or, for text, `Impossible`.

    An impossibility is proven, unless the puzzle has `trust_impossible`.
    """
    found = registry.get(puzzle)
    result, verdict = verified_result(found, found.space.check(params))
    if not verdict.valid:
        raise VerificationFailed(verdict.message)
    return [] if isinstance(result, Impossible) and not found.text else result


def check(
    puzzle: str, answer: Iterable[int] | Iterable[Sequence[int]] | str | Impossible, **params: int
) -> Verdict:
    """Replay `answer`: integers, pairs, or text such as `"{0, 1, 2 }"`.

    A wrong answer gets a verdict. Only a wrong puzzle name or parameter raises.
    """
    found = registry.get(puzzle)
    return check_answer(found, found.space.check(params), answer)
