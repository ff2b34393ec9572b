"""List stored results without their answers."""

from typing import Annotated, Any

from fastapi import Query
from pydantic import Field

from db.results import coverage
from db.results.row_reader import RowReader
from db.results.rows import ANSWER, COLUMNS, Rows
from gridproof.client.listing import ResultPage, ResultSummary
from gridproof.errors import InvalidInput
from gridproof.puzzle import Puzzle
from gridproof.space import Domain, Position, position_of
from services.api.context import AppContext, PathPuzzle
from services.api.inputs import Paged, RangeQuery, cursor_at
from services.api.route import Policy, new_router

router = new_router("answers")

_PAGE_NUMBERS = 2**27  # a page of very large grids ends early, after a fraction of a second


class ResultFilter(RangeQuery, Paged):
    solvable: bool | None = None
    """Only instances with an answer, or only those that were proved impossible."""
    limit: int = Field(200, ge=1, le=1000)


@router.get("/puzzles/{puzzle}/results")
@Policy("read", max_concurrent=2)
def list_results(
    context: AppContext, puzzle: PathPuzzle, query: Annotated[ResultFilter, Query()]
) -> ResultPage:
    """Verified results, ordered by their parameters. This never computes."""
    domain = query.domain(puzzle, context.settings)
    names = [*puzzle.parameters, *(name for name in COLUMNS if name != ANSWER)]
    start = _start(domain, query)
    reader = RowReader(context.database, domain, names, query.solvable, position=start)
    items: list[ResultSummary] = []
    cursor = None
    for rows in reader.read(max_rows=query.limit + 1):
        items += _summaries(puzzle, rows)
        if len(items) > query.limit or (items[1:] and reader.decoded > _PAGE_NUMBERS):
            del items[query.limit + 1 :]
            cursor = cursor_at(*position_of(puzzle, items.pop().params))
            break
    unverified = None
    if start is None:
        with context.database.read() as connection:
            unverified = domain.instances - coverage.in_domain(connection, domain).verified
    return ResultPage(items=items, next_cursor=cursor, unverified=unverified)


def _start(domain: Domain, query: Paged) -> Position | None:
    if not (key := query.position(tuple[int, int, int])):
        return None
    start = Position(key[:-1], key[-1])
    if not (domain.has_size(start.R, start.C) and 0 <= start.number < 10**9):
        raise InvalidInput("This cursor belongs to another range.", field="cursor")
    return start


def _summaries(puzzle: Puzzle, rows: Rows) -> list[ResultSummary]:
    def summary(values: tuple[Any, ...]) -> ResultSummary:
        row = dict(zip(rows.columns, values, strict=True))
        params = {name: row[name] for name in puzzle.parameters}
        nested = {"puzzle": puzzle.id, "params": params, "verification": row}
        return ResultSummary.model_validate(row | nested)

    return list(map(summary, zip(*rows.columns.values(), strict=True)))
