"""Prove a construction against its puzzle's rules, or find a small instance that it gets wrong."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import count
from types import ModuleType

import z3

from proofs.formulas import Formula, ProofFailed, example
from proofs.moves import Route
from proofs.rules import RULES, C, Claim, R, Rules
from proofs.shortcuts import SHORTCUTS
from proofs.tracing import Path, Term, paths

#: Each claim must apply to some grid whose sides both exceed this, so it cannot be true by default.
_HUGE = 10**12


class Counterexample(ProofFailed):
    def __init__(self, claim: str, params: dict[str, int]) -> None:
        instance = ", ".join(f"{name}={value}" for name, value in params.items())
        super().__init__(f"It is not true that {claim}: see {instance}.")
        self.claim, self.params = claim, params


def prove(puzzle_id: str, construction: ModuleType) -> Iterator[str]:
    """Yield the name of each claim once it is proved for all instances, or raise `ProofFailed`."""
    rules = RULES[puzzle_id]
    cases = list(paths(rules.instances, partial(_trace, rules, construction)))
    any_case = z3.Or([condition for condition, _ in cases])
    yield _settle(rules, Claim("every instance falls under a case", rules.instances, any_case))

    given_up = z3.Or([condition for condition, route in cases if route is None])
    name = '"impossible" is claimed exactly where the obstacle is'
    yield _settle(rules, Claim(name, rules.instances, given_up == rules.obstacle))

    by_name: dict[str, list[Claim]] = defaultdict(list)
    for condition, route in cases:
        if route is not None:
            shortcuts = SHORTCUTS[puzzle_id](route) if puzzle_id in SHORTCUTS else ()
            for claim in (*rules.claims(route), *shortcuts):
                by_name[claim.name].append(claim._replace(given=z3.And(condition, claim.given)))
    if not by_name:
        raise ProofFailed("The construction answers no instance, so there is nothing to prove.")
    for claims in by_name.values():
        yield _settle(rules, *claims)


def _trace(rules: Rules, construction: ModuleType, path: Path) -> Route | None:
    """The route for the sizes that take `path`, or None if they are called impossible."""
    size = Term(R, path), Term(C, path)
    if construction.is_impossible(*size):
        return None
    return Route(construction.route(*size, *map(Term, rules.start)))


def _settle(rules: Rules, *cases: Claim) -> str:
    """Prove one claim, which is stated once for each case of the construction."""
    name = cases[0].name
    for claim in cases:
        violation = z3.And(claim.given, z3.Not(claim.then))
        if example(violation) is not None:
            raise Counterexample(name, _small_instance(rules, violation))
    if all(example(claim.given, R > _HUGE, C > _HUGE) is None for claim in cases):
        raise ProofFailed(f"That {name} is true only because it applies to no large grid.")
    return name


def _small_instance(rules: Rules, violation: Formula) -> dict[str, int]:
    examples = (example(violation, 2**bits >= R + C) for bits in count(1))
    values = next(found for found in examples if found is not None)
    unknowns = (R, C, *rules.start)
    return {str(name): values.eval(name, model_completion=True).as_long() for name in unknowns}
