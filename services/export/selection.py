"""From a request for an export to a reader of its rows."""

import random
from collections.abc import Sequence

import numpy as np

from db.connection.database import Database
from db.results import coverage
from db.results.row_reader import RowReader
from db.results.rows import ANSWER, COLUMNS
from gridproof.errors import GridproofError, InvalidInput, excerpt
from gridproof.puzzle import Puzzle
from gridproof.space import Domain

MAX_SAMPLE = 100_000
MAX_SEED = 2**63 - 1


class Incomplete(GridproofError):
    code = "incomplete"


def select(
    database: Database,
    domain: Domain,
    *,
    partial: bool,
    columns: Sequence[str] | None,
    answer: bool,
    sample: int | None,
    seed: int | None,
) -> tuple[RowReader, int]:
    """Return the reader, and how many rows it will give."""
    names = _names(domain.puzzle, columns, answer)
    if sample is None and seed is not None:
        raise InvalidInput("A seed is for a sample. Give the size of that too.", field="seed")
    with database.read() as connection:
        verified = coverage.in_domain(connection, domain).verified
    if not verified:
        raise Incomplete("Nothing in this range is verified yet. Precompute it first.")
    if verified < domain.instances and not partial:
        raise Incomplete(
            f"Only {verified:,} of the {domain.instances:,} instances in this range are verified. "
            "Precompute the rest, or ask for a partial export (--partial)."
        )
    if sample is None or sample >= verified:
        return RowReader(database, domain, names), verified
    ranks = np.sort(random.Random(seed or 0).sample(range(verified), sample))
    return RowReader(database, domain, names, sample=ranks), sample


def _names(puzzle: Puzzle, columns: Sequence[str] | None, answer: bool) -> list[str]:
    known = dict.fromkeys([*puzzle.parameters, *COLUMNS])
    if columns is None:
        return [*puzzle.parameters, "solvable", *[ANSWER] * answer]
    names = [name.strip() for name in columns]
    for n, name in enumerate(names):
        if name not in known:
            message = f"There is no column {excerpt(name)}. Choose from {', '.join(known)}."
            raise InvalidInput(message, field="columns")
        if name in names[:n]:
            raise InvalidInput(f"The column {name} is named twice.", field="columns")
    if ANSWER in names and not answer:
        raise InvalidInput("The answer is both chosen and left out.", field="columns")
    return names
