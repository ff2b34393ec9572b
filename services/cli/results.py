"""The command that lists stored results."""

from itertools import islice
from typing import Annotated

import typer

from gridproof.client.listing import ResultSummary
from services.cli import options
from services.cli.connection import connect
from services.cli.tables import print_table
from services.cli.terminal import print_json, remark

app = typer.Typer(rich_markup_mode=None)


@app.command()
def results(
    name: options.PuzzleName,
    rows: options.Rows = None,
    cols: options.Cols = None,
    solvable: Annotated[
        bool | None,
        typer.Option("--solvable/--impossible", help="Only those with an answer, or without."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**5, help="At most this many.")] = 2500,
    as_json: options.Json = False,
) -> None:
    """List stored results, without their answers. This never computes."""
    with connect() as connection:
        listing = connection.client.stored(name, **options.bounds(rows, cols), solvable=solvable)
        found = list(islice(listing, limit))
        is_cut = next(listing, None) is not None
    if as_json:
        print_json([result.model_dump(mode="json") for result in found])
    elif found:
        print_table([*found[0].params, "SOLVABLE", "SOLUTIONS", "WHY NOT"], map(_cells, found))
    else:
        remark("No stored result matches.")
    if is_cut:
        remark(f"These are the first {limit:,}. Raise --limit, or use `export --no-answer`.")
    if listing.unverified:
        remark(f"Left out, with no verified result: {listing.unverified:,} in this range.")


def _cells(result: ResultSummary) -> list[object]:
    solutions = "-" if result.solutions is None else result.solutions
    solvable = "yes" if result.solvable else "no"
    return [*result.params.values(), solvable, solutions, result.explanation or ""]
