"""Stream a range of stored results as JSON Lines."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from db.results.row_reader import RowReader
from db.results.rows import Rows
from services.api.context import AppContext, PathPuzzle
from services.api.inputs import RangeQuery
from services.api.route import Policy, new_router
from services.api.streaming import SpooledResponse, encoding_for
from services.export import packed
from services.export.selection import MAX_SAMPLE, MAX_SEED, select
from services.export.text import json_lines

router = new_router("answers")

MEDIA_TYPE = "application/x-ndjson"
_PIECE_ROWS, _PIECE_NUMBERS = 2**13, 2**20
_TURN_BYTES, _TURN_NUMBERS = 2**22, 2**24


class ExportOptions(RangeQuery):
    partial: bool = False
    """Export what is verified, even if that is not the whole range."""
    columns: str | None = Field(None, max_length=1000, examples=["R,C,solutions"])
    """The fields of a line, between commas: parameters, solvable, answer, solutions, certificate,
    explanation, method, solver_version, validator_version, job and verified_at."""
    answer: bool = True
    """False leaves the answers out."""
    sample: int | None = Field(None, ge=1, le=MAX_SAMPLE)
    """Only so many lines, drawn at random and given in the usual order."""
    seed: int | None = Field(None, ge=0, le=MAX_SEED)
    """Of the sample. Left out: 0."""


@router.get(
    "/puzzles/{puzzle}/export",
    response_class=StreamingResponse,
    responses={
        200: {
            "content": {MEDIA_TYPE: {}},
            "description": "One line per instance: its parameters, `solvable` and `answer`.",
            "headers": {"X-Total-Count": {"schema": {"type": "integer"}, "description": "Lines."}},
        }
    },
)
@Policy("read", max_concurrent=100)
def export(
    context: AppContext,
    puzzle: PathPuzzle,
    options: Annotated[ExportOptions, Query()],
    request: Request,
) -> Response:
    """A range that is not wholly verified is refused with 409 `incomplete`.

    If something fails on the way, the last line is a problem and the connection is broken off.
    """
    reader, total = select(
        context.database,
        options.domain(puzzle, context.settings),
        columns=None if options.columns is None else options.columns.split(","),
        **options.model_dump(include={"partial", "answer", "sample", "seed"}),
    )
    is_packed = packed.MEDIA_TYPE in request.headers.get("accept", "")
    return SpooledResponse(
        partial(_turn, reader, packed.packed_lines if is_packed else json_lines),
        packed.MEDIA_TYPE if is_packed else MEDIA_TYPE,
        {"X-Total-Count": str(total), "Vary": "Accept, Accept-Encoding"},
        encoding_for(request.headers.get("accept-encoding", "")),
    )


def _turn(reader: RowReader, lines: Callable[[Rows], Iterator[bytes]]) -> Iterator[bytes]:
    """A turn is short in work as well as in bytes, because other exports wait for theirs."""
    size, enough_work = 0, reader.decoded + _TURN_NUMBERS
    for rows in reader.read(_PIECE_ROWS, _PIECE_NUMBERS):
        for piece in lines(rows):
            size += len(piece)
            yield piece
        if size >= _TURN_BYTES or reader.decoded >= enough_work:
            return
