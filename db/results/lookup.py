"""From a stored block to the result that users get. Nothing unverified passes here."""

from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeAlias

from db.connection.database import Database
from db.results import blocks
from db.results.block_format import Block
from db.results.contents import Contents
from gridproof.engine.batch import as_text
from gridproof.engine.members import Members
from gridproof.errors import NotComputed
from gridproof.puzzle import Puzzle
from gridproof.space import Params

#: The fields of `gridproof.Result`. An answer that is a list of numbers is still an array.
ResultFields: TypeAlias = dict[str, Any]

_WITHOUT_EXPLANATION = {
    "search": "A complete search finds no answer.",
    "asserted": "The puzzle gives no proof.",
}


class Opened(NamedTuple):
    """An intact block that today's validator has replayed, decoded."""

    block: Block
    members: Members
    contents: Contents


def look_up(database: Database, puzzle: Puzzle, params: Params) -> ResultFields:
    return result_at(*open_around(database, puzzle, params), puzzle, params)


def open_around(database: Database, puzzle: Puzzle, params: Params) -> tuple[Opened, int]:
    """The block that holds an instance, and the instance's place in it."""
    address = puzzle.space.locate(params)
    with database.read() as connection:
        block = blocks.around(connection, puzzle.id, address)
    is_intact = block and blocks.passes_check(database, block)
    members = block.instances() if block else None
    if not (block and members) or (place := members.place_of(address)) is None:
        reason = "has not been computed"
    elif not is_intact:
        reason = "is damaged in the store; solving it again mends it"
    elif not block.has_validator_of(puzzle):
        reason = "is stale: it awaits a replay by this version of the validator"
    else:
        return Opened(block, members, block.contents()), place
    raise NotComputed(f"{puzzle.id} {puzzle.space.describe(params)} {reason}.")


def result_at(opened: Opened, place: int, puzzle: Puzzle, params: Params) -> ResultFields:
    block, _, contents = opened
    if why := contents.withheld.get(place):
        instance = f"{puzzle.id} {puzzle.space.describe(params)}"
        raise NotComputed(f"{instance} was not verified ({why.code}). {why.message}")
    return {
        "puzzle": puzzle.id,
        "params": params,
        "solvable": place not in contents.batch.claims,
        "answer": text_at(contents, place) if puzzle.text else contents.batch.answer(place),
        **details_at(block, contents, place, puzzle),
    }


def text_at(contents: Contents, place: int) -> str | None:
    return None if place in contents.batch.claims else as_text(contents.batch.answer(place))


def details_at(block: Block, contents: Contents, place: int, puzzle: Puzzle) -> ResultFields:
    """The fields of a result that say how it is known to be right."""
    claim, method = contents.batch.claims.get(place), contents.method_at(puzzle, place)
    return {
        "certificate": claim and claim.certificate,
        "explanation": claim and (claim.explanation or _WITHOUT_EXPLANATION.get(method, "")),
        "solutions": contents.solutions_at(place),
        "verification": {
            "method": method,
            "solver_version": contents.solver_at(place),
            "validator_version": block.validator_version,
            "job": block.job_id,
            "verified_at": datetime.fromtimestamp(block.verified_at, UTC),
        },
    }
