"""The command that tests a puzzle's own validator."""

import typer

from gridproof import registry
from gridproof.package import mutation
from gridproof.package.mutation import Example, Score
from gridproof.reading.notation import format_answer
from gridproof.settings import Settings
from gridproof.space import Domain, describe
from services.cli import options
from services.cli.terminal import print_json, printable

app = typer.Typer(rich_markup_mode=None, add_completion=False)

_SHOWN_NUMBERS = 40


@app.command()
def mutate(
    name: options.PuzzleName,
    rows: options.Rows = None,
    cols: options.Cols = None,
    as_json: options.Json = False,
) -> None:
    """Test a puzzle's validator on damaged answers.

    Exits 1 if the validator crashes or accepts junk. Swapped or copied moves that it accepts are
    shown too, but they may be valid.
    """
    max_cells = Settings.load().max_cells
    domain = Domain.checked(registry.get(name), **options.bounds(rows, cols), max_cells=max_cells)
    scores = mutation.mutate(domain)
    sound = mutation.is_sound(scores)
    if as_json:
        kinds = {kind: _as_json(score) for kind, score in scores.items()}
        print_json({"puzzle": domain.puzzle.id, "sound": sound, "kinds": kinds})
    else:
        for kind, score in scores.items():
            _print(kind, score)
        print("passed: no crash, and no junk accepted" if sound else "FAILED: see above")
    raise typer.Exit(0 if sound else 1)


def _print(kind: str, score: Score) -> None:
    counts = f"{score.tried:,} tried, {score.accepted:,} accepted, {score.crashed:,} crashed"
    doubt = " (these may be valid)" if score.accepted and kind in mutation.MAY_BE_VALID else ""
    print(f"{kind + ':':<14}{counts}{doubt}")
    for example in score.examples:
        print(printable(f"  {_line(example)}"))


def _line(example: Example) -> str:
    params, (_, change, answer), crash = example
    shown = ""
    if isinstance(answer, list) and len(answer) <= _SHOWN_NUMBERS:
        shown = f" {format_answer(answer)}"
    return f"{describe(params)}, {change}{shown}: {crash or 'accepted'}"


def _as_json(score: Score) -> dict[str, object]:
    examples = [
        {"params": params, "change": mutant.change, "answer": mutant.answer, "crash": crash}
        for params, mutant, crash in score.examples
    ]
    return vars(score) | {"examples": examples}
