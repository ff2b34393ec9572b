"""The command that checks one answer on this machine."""

import sys
from dataclasses import asdict

import typer

from gridproof import registry
from gridproof.engine.checking import check_answer, max_answer_bytes
from gridproof.errors import LimitExceeded
from gridproof.settings.light import setting
from gridproof.space import MAX_CELLS
from services.cli import options
from services.cli.terminal import print_json, printable, remark

app = typer.Typer(rich_markup_mode=None)


@app.command(context_settings=options.TAKES_NUMBERS)
def check(
    name: options.PuzzleName,
    numbers: options.Numbers = None,
    counted: options.Counted = False,
    as_json: options.Json = False,
) -> None:
    """Check the answer on stdin, here and without a server."""
    puzzle, max_cells = registry.get(name), setting("max_cells", MAX_CELLS)
    params = puzzle.space.parse_in_order(options.numbers(numbers), max_cells)
    if sys.stdin.isatty():
        remark("Type or paste the answer, then press Enter and Ctrl-D.")
    limit = max_answer_bytes(max_cells)
    text = sys.stdin.buffer.read(limit + 1)
    if len(text) > limit:
        raise LimitExceeded(f"The answer is past the limit of {limit:,} bytes.")

    verdict = check_answer(puzzle, params, text, counted)
    if as_json:
        print_json(asdict(verdict))
    else:
        print(printable(f"{verdict.code}: {verdict.message}"))
        if illegal := verdict.first_illegal:
            print(printable(f"first illegal move: {illegal.code}: {illegal.message}"))
    if verdict.refutes:
        remark(printable(f"warning: {verdict.message}"))
    raise typer.Exit(0 if verdict.valid else 1)
