"""From a stored block to the result that users get. Nothing unverified passes here."""

from datetime import UTC, datetime
from typing import Any, TypeAlias

from db.connection.database import Database
from db.results import block_format, blocks
from db.results.block_format import Block, Contents
from gridproof.engine.batch import Numbers
from gridproof.errors import NotComputed
from gridproof.puzzle import Impossible, Puzzle
from gridproof.space import Params, describe, position_of

#: The fields of `gridproof.Result`, with the answer as an array.
Result: TypeAlias = dict[str, Any]


def look_up(database: Database, puzzle: Puzzle, params: Params) -> Result:
    R, C, start, _ = block_format.block_around(puzzle, position_of(puzzle, params))
    with database.read() as connection:
        block = servable(blocks.get(connection, (puzzle.id, R, C, start)), puzzle, params)
    return result_from(block, block_format.decode(block.payload), puzzle, params)


def servable(block: Block | None, puzzle: Puzzle, params: Params) -> Block:
    if block is None:
        reason = "has not been computed"
    elif not block.is_intact():
        reason = "is damaged in the store; solving it again mends it"
    elif not block.has_validator_of(puzzle):
        reason = "is stale: it awaits a replay by this version of the validator"
    else:
        return block
    raise NotComputed(f"{puzzle.id} {describe(params)} {reason}.")


def result_from(block: Block, contents: Contents, puzzle: Puzzle, params: Params) -> Result:
    i = position_of(puzzle, params).number - block.start
    return result_at(block, contents, i, params, contents.batch.answer(i))


def result_at(block: Block, contents: Contents, i: int, params: Params, answer: Numbers) -> Result:
    if i in contents.withheld:
        why = contents.withheld[i]
        raise NotComputed(
            f"{block.puzzle} {describe(params)} was not verified ({why.code}). {why.message}"
        )
    claim = contents.batch.claims.get(i)
    return {
        "puzzle": block.puzzle,
        "params": params,
        "solvable": claim is None,
        "answer": answer,
        "certificate": claim and claim.certificate,
        "explanation": claim and explanation_of(claim),
        "solutions": contents.solutions[i] if contents.solutions else None,
        "verification": {
            "method": "certificate" if claim else "replay",
            "solver_version": contents.solvers.get(i, block.solver_version),
            "validator_version": block.validator_version,
            "job": block.job_id,
            "verified_at": datetime.fromtimestamp(block.verified_at, UTC),
        },
    }


def explanation_of(claim: Impossible) -> str:
    """A claim that is served without a certificate was proved by a search."""
    by_search = "A complete search finds no answer." if claim.certificate is None else ""
    return claim.explanation or by_search
