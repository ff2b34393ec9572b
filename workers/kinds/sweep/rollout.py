"""Weigh a solver's new results against the stored ones, so that nothing verified is lost."""

from dataclasses import replace

import numpy as np

from db.results.block_format import Contents
from gridproof.verdict import Verdict

_REFUTED = Verdict.reject(
    "refuted", "The solver says that no answer exists, but the stored one replays as valid."
)


def refutations(stored: Contents, new: Contents) -> dict[int, Verdict]:
    """A valid answer beats any claim of impossibility, even one whose proof was accepted."""
    answered = new.batch.claims.keys() - stored.batch.claims.keys() - stored.withheld.keys()
    return dict.fromkeys(answered, _REFUTED)


def would_lose_a_result(stored: Contents, new: Contents) -> bool:
    return any(map(stored.batch.holds, new.withheld))


def gaps_filled(stored: Contents, new: Contents, solver_version: int) -> Contents:
    """The stored results, and the new ones where those passed and nothing stored is served."""
    gaps = stored.withheld.keys() - new.withheld.keys()
    return replace(
        stored,
        batch=stored.batch.taking(gaps, new.batch) if gaps else stored.batch,
        withheld={i: why for i, why in stored.withheld.items() if i not in gaps},
        solvers=stored.solvers | dict.fromkeys(gaps, solver_version),
    )


def changes(stored: Contents, new: Contents) -> list[int]:
    """The positions at which both have a result, and the two differ."""
    before, after = stored.batch, new.batch
    kind = np.promote_types(before.numbers.dtype, after.numbers.dtype)
    differs = (before.strand_hashes(kind) != after.strand_hashes(kind)).any(axis=0)
    for i, claim in after.claims.items():
        differs[i] |= i in before.claims and before.claims[i].certificate != claim.certificate
    return [i for i in np.flatnonzero(differs).tolist() if before.holds(i) and after.holds(i)]
