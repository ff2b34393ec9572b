"""Verified results as the rows of a table, made a column at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeAlias

import numpy as np

from db.results.block_format import Block, Contents
from db.results.lookup import explanation_of
from gridproof.engine.batch import Batch, Indices
from gridproof.puzzle import Impossible, Puzzle
from gridproof.space import further_ranges, instance_at

ANSWER = "answer"

#: From a block, its contents and the places of some results in it, to a value for each.
_Column: TypeAlias = Callable[[Block, Contents, list[int]], list[Any]]


def _by_claim(value: Callable[[Impossible], object], otherwise: object = None) -> _Column:
    def column(_: Block, contents: Contents, places: list[int]) -> list[Any]:
        claims = contents.batch.claims
        return [value(claims[i]) if i in claims else otherwise for i in places]

    return column


def _by_block(value: Callable[[Block], object]) -> _Column:
    return lambda block, _, places: [value(block)] * len(places)


#: The columns beside the parameters. They mean what the fields of `gridproof.Result` do.
COLUMNS: dict[str, _Column] = {
    "solvable": _by_claim(lambda _: False, True),
    ANSWER: lambda *_: [],
    "solutions": lambda _, c, places: [c.solutions[i] if c.solutions else None for i in places],
    "certificate": _by_claim(lambda claim: claim.certificate),
    "explanation": _by_claim(explanation_of),
    "method": _by_claim(lambda _: "certificate", "replay"),
    "solver_version": lambda b, c, places: [c.solvers.get(i, b.solver_version) for i in places],
    "validator_version": _by_block(lambda block: block.validator_version),
    "job": _by_block(lambda block: block.job_id),
    "verified_at": _by_block(lambda block: datetime.fromtimestamp(block.verified_at, UTC)),
}


@dataclass(frozen=True)
class Rows:
    count: int
    columns: dict[str, list[Any]]
    """In their order. The answers' list only keeps their place, and is empty."""
    answers: Batch | None


def rows_of(
    puzzle: Puzzle, block: Block, contents: Contents, places: Indices, names: Sequence[str]
) -> Rows:
    params, listed = _parameters(puzzle, block, places), places.tolist()
    columns = {n: params[n] if n in params else COLUMNS[n](block, contents, listed) for n in names}
    batch = contents.batch
    answers = Batch(batch.numbers, batch.offsets, batch.picks.take(places, axis=1))
    return Rows(len(places), columns, answers if ANSWER in names else None)


def answer_lengths(batch: Batch) -> Indices:
    lengths: Indices = batch.lengths[batch.picks].sum(axis=0)
    return lengths


def _parameters(puzzle: Puzzle, block: Block, places: Indices) -> dict[str, list[int]]:
    """What `instance_at` gives for each place, at a hundredth of the cost."""
    first = instance_at(puzzle, block.r, block.c, block.start)
    params = {name: [value] * len(places) for name, value in first.items()}
    numbers = block.start + places
    for name, values in reversed(list(further_ranges(puzzle, block.r, block.c).items())):
        numbers, steps = np.divmod(numbers, len(values))
        params[name] = (values.start + steps * values.step).tolist()
    return params
