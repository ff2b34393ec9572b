"""The one place where Z3 is asked anything."""

from typing import Any, TypeAlias

import z3

#: A Z3 term, an integer or a truth value. Z3 comes without type annotations.
Formula: TypeAlias = Any

TIMEOUT_SECONDS = 60.0


class ProofFailed(Exception):
    """A claim was not proved, for whatever reason."""


def example(*facts: Formula) -> Any:
    """Values that make all of `facts` true, or None if Z3 has shown that there are none."""
    # `qsat` is Z3's procedure for linear arithmetic with quantifiers.
    solver = z3.Then("simplify", "qsat").solver()
    solver.set(timeout=max(1, round(TIMEOUT_SECONDS * 1000)))
    solver.add(*facts)
    outcome = solver.check()
    if outcome == z3.unknown:
        raise ProofFailed(f"Z3 could not decide: {solver.reason_unknown()}.")
    return solver.model() if outcome == z3.sat else None
