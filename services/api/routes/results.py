"""Read a range of stored results: as pages without their answers, or as one export."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Annotated

from fastapi import Depends, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from db.results import lookup
from db.results.listing import Excerpt, Reader
from gridproof.domain import MAX_SAMPLE, Domain
from gridproof.errors import InvalidInput
from gridproof.puzzle import Puzzle
from gridproof.schemas.resources import ResultPage, ResultSummary
from gridproof.space import Address
from services.api.context import AppContext, PathPuzzle
from services.api.inputs import Paged, RangeQuery, cursor_at
from services.api.route import Policy, new_router
from services.api.streaming import body_of, encoding_for, spool_file
from services.export import text
from services.export.rows import MAX_SEED, Export

router = new_router("answers", prefix="/v1/puzzles/{puzzle}")

_MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv"}
_PAGE_NUMBERS = 2**27  # A page of very large grids ends early, after a fraction of a second.


class ResultFilter(RangeQuery):
    solvable: bool | None = None
    """Only instances with an answer, or only those without."""


class ResultQuery(ResultFilter, Paged):
    limit: int = Field(200, ge=1, le=1000)


class ExportQuery(ResultFilter):
    format: text.TextFormat = "jsonl"
    partial: bool = False
    """Export what is verified, even if that is not the whole range."""
    columns: str | None = Field(None, max_length=1000, examples=["R,C,solutions"])
    """The fields of a row, between commas: parameters, solvable, answer, solutions, certificate,
    explanation, method, solver_version, validator_version, job and verified_at."""
    answer: bool = True
    """False leaves the answers out."""
    sample: int | None = Field(None, ge=1, le=MAX_SAMPLE)
    """Only so many rows, drawn at random and given in the usual order."""
    seed: int | None = Field(None, ge=0, le=MAX_SEED)
    """Of the sample. Left out: 0."""


@router.get("/results")
@Policy("read", max_concurrent=2)
def list_results(
    context: AppContext, puzzle: PathPuzzle, query: Annotated[ResultQuery, Query()]
) -> ResultPage:
    """Verified results, ordered by their parameters. This never computes."""
    reader = Reader(context.database, query.domain(puzzle, context.settings), query.solvable)
    verified = unverified = cursor = None
    if values := query.position(tuple[int, ...]):
        reader.start = _located(reader.domain, values, context.settings.max_cells)
    items: list[ResultSummary] = []
    for piece in reader.read(max_rows=query.limit + 1):
        items += _summaries(puzzle, piece)
        if len(items) > query.limit or (items[1:] and reader.decoded > _PAGE_NUMBERS):
            del items[query.limit + 1 :]
            cursor = cursor_at(*items.pop().params.values())
            break
    if not values:  # This comes last, so that it leaves out any damage that the page has met.
        verified, extent = reader.census().served, reader.domain.known_extent
        unverified = extent and extent.instances - verified
    return ResultPage(items=items, next_cursor=cursor, verified=verified, unverified=unverified)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={
        200: {
            "content": {media_type: {} for media_type in _MEDIA_TYPES.values()},
            "description": "One row per instance: its parameters, `solvable` and `answer`.",
            "headers": {
                "X-Total-Count": {"schema": {"type": "integer"}, "description": "Rows."},
                "X-Columns": {"schema": {"type": "string"}, "description": "NAME=TYPE of each."},
            },
        }
    },
)
@Policy("read", max_concurrent=100, reader_seconds=600)
def export(
    context: AppContext,
    puzzle: PathPuzzle,
    query: Annotated[ExportQuery, Query()],
    request: Request,
    spool: Annotated[IO[bytes], Depends(spool_file)],
) -> Response:
    """A range that is not wholly verified is refused with 409 `incomplete`.

    If something fails on the way, the last line is a problem and the connection is broken off.
    """
    table = Export(
        context.database,
        query.domain(puzzle, context.settings),
        columns=None if query.columns is None else query.columns.split(","),
        **query.model_dump(include={"solvable", "partial", "answer", "sample", "seed"}),
    )
    headers = {
        "X-Total-Count": str(table.total),
        "X-Columns": ",".join(map("=".join, table.columns.items())),
        "Vary": "Accept-Encoding",
    }
    if encoding := encoding_for(request.headers.get("accept-encoding", "")):
        headers["Content-Encoding"] = encoding
    body = body_of(table, query.format, encoding, spool)
    return StreamingResponse(body, 200, headers, _MEDIA_TYPES[query.format])


def _located(domain: Domain, values: tuple[int, ...], max_cells: int) -> Address:
    """A cursor is the instance at which the list goes on."""
    space = domain.puzzle.space
    with suppress(InvalidInput):
        params = space.parse_in_order(list(map(str, values)), max_cells)
        if params in domain:
            return space.address(values)
    raise InvalidInput("This cursor belongs to another range.", field="cursor")


def _summaries(puzzle: Puzzle, piece: Excerpt) -> Iterator[ResultSummary]:
    block, contents, places, params = piece
    for n, place in enumerate(places.tolist()):
        yield ResultSummary(
            puzzle=puzzle.id,
            params={name: values[n] for name, values in params.items()},
            solvable=place not in contents.batch.claims,
            **lookup.details_at(block, contents, place, puzzle),
        )
