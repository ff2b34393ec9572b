"""Stream a range of stored results as JSON Lines."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

import orjson
from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from db import block_format, blocks, coverage, results
from db.block_format import Block
from db.database import Database
from db.errors import Conflict
from gridproof.errors import GridproofError
from gridproof.puzzle import Puzzle
from gridproof.space import Domain, instance_at
from services.api.context import PathPuzzle, Shared
from services.api.inputs import Sizes
from services.api.problems import from_error

router = APIRouter(tags=["answers"])

MEDIA_TYPE = "application/x-ndjson"
_PIECE_BYTES = 2**20
_LINE = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE


class Incomplete(Conflict):
    code = "incomplete"


class ExportOptions(Sizes):
    partial: bool = False
    """Export what is verified, even if that is not the whole range."""


@router.get(
    "/v1/puzzles/{puzzle}/export",
    response_class=StreamingResponse,
    responses={
        200: {
            "content": {MEDIA_TYPE: {}},
            "description": "One line per instance: its parameters, `solvable` and `answer`.",
            "headers": {"X-Total-Count": {"schema": {"type": "integer"}, "description": "Lines."}},
        }
    },
)
def export(
    context: Shared, puzzle: PathPuzzle, options: Annotated[ExportOptions, Query()]
) -> Response:
    """A range that is not wholly verified is refused with 409 `incomplete`.

    If something fails on the way, the last line is a problem and the connection is broken off.
    """
    domain = options.domain(puzzle, context.settings.max_cells)
    with context.database.read() as connection:
        verified = coverage.in_domain(connection, domain).verified
    if not verified:
        raise Incomplete("Nothing in this range is verified yet. Precompute it first.")
    if verified < domain.instances and not options.partial:
        raise Incomplete(
            f"Only {verified:,} of the {domain.instances:,} instances in this range are verified. "
            "Precompute the rest, or ask for a partial export (--partial)."
        )
    return StreamingResponse(
        _stream(context.database, domain),
        media_type=MEDIA_TYPE,
        headers={"X-Total-Count": str(verified)},
    )


def _stream(database: Database, domain: Domain) -> Iterator[bytes]:
    try:
        for block in _blocks(database, domain):
            yield from _pieces(domain.puzzle, block)
    except GridproofError as error:
        yield bytes(from_error(error).body) + b"\n"
        raise


def _blocks(database: Database, domain: Domain) -> Iterator[Block]:
    """A few at a time, with no connection held in between."""
    after = (domain.rows[0], 0, 0)
    while True:
        with database.read() as connection:
            page = blocks.servable_after(connection, domain, after, limit=8)
        if not page:
            return
        yield from page
        after = page[-1][1:4]


def _pieces(puzzle: Puzzle, block: Block) -> Iterator[bytes]:
    """Written out, a block's answers can be hundreds of megabytes."""
    instance = partial(instance_at, puzzle, block.r, block.c)
    results.servable(block, puzzle, instance(block.start))
    contents = block_format.decode(block.payload)
    batch, piece = contents.batch, bytearray()
    for i in range(len(batch)):
        if i not in contents.withheld:
            row = {"solvable": i not in batch.claims, "answer": batch.answer(i)}
            piece += orjson.dumps(instance(block.start + i) | row, option=_LINE)
        if len(piece) >= _PIECE_BYTES or i == len(batch) - 1:
            yield bytes(piece)
            piece.clear()
