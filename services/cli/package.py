"""A setter's commands: test a puzzle's validator, and write a Kattis problem package."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from gridproof import registry
from gridproof.errors import LimitExceeded
from gridproof.judge.folders import find_solutions
from gridproof.judge.limits import DEFAULT_LIMITS, Limits
from gridproof.package import mutation
from gridproof.package.folder import opened
from gridproof.package.package import Package
from gridproof.package.trials import describe_input
from gridproof.puzzle import Puzzle
from gridproof.reading.notation import format_answer
from gridproof.settings.model import Settings
from services.cli import options
from services.cli.judge import MemoryLimit, Sandbox, TimeLimit
from services.cli.reports.sample import lines
from services.cli.terminal import print_json, printable, remark

app = typer.Typer(rich_markup_mode=None, add_completion=False)

_SHOWN_LENGTH = 40


@app.command()
def package(
    name: options.PuzzleName,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder, or NAME.zip for DOMjudge.")
    ],
    solutions: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            exists=True,
            file_okay=False,
            help="Include these solutions, and add tests that kill the wrong ones.",
        ),
    ] = None,
    rows: options.Rows = None,
    cols: options.Cols = None,
    where: options.Where = None,
    sample: options.Sample = None,
    seed: options.Seed = None,
    all: options.All = False,
    time_limit: TimeLimit = DEFAULT_LIMITS.seconds,
    memory_limit: MemoryLimit = DEFAULT_LIMITS.megabytes,
    sandbox: Sandbox = None,
) -> None:
    """Write a Kattis problem package.

    Run it again to bring the package up to date. It keeps an edited statement or problem.yaml, and
    checks the tests and submissions that you have added.
    """
    puzzle, settings = registry.get(name), Settings.load()
    domain = options.selection(rows, cols, where, sample, seed, all).domain(puzzle, settings)
    if not domain.sampled and domain.steps > settings.max_steps:
        raise LimitExceeded(
            f"Verifying this range takes {domain.steps:,} steps, which is past the limit of "
            f"{settings.max_steps:,} (GRIDPROOF_MAX_STEPS). Narrow it, or give --sample."
        )
    with opened(output) as folder:
        made = Package(
            domain,
            folder,
            find_solutions(solutions) if solutions else (),
            Limits(time_limit, memory_limit),
            sandboxed=sandbox is not False,
            on_step=lambda step: remark(printable(step)),
        )
        folder.write(made.files, made.own)

    print(printable(f"Wrote {output} with {len(made.tests)} tests."))
    for test, killed in made.kills:
        instances = describe_input(puzzle, test.cases)
        print(printable(f"{test.name} ({instances}) kills {', '.join(killed)}"))
    print(domain.describe(), *(lines(domain.sample.summary) if domain.sampled else ()), sep="\n")
    for slow, seconds in made.slow.items():
        print(printable(f"{slow} needs {seconds:.2f} s, more than half of the time limit."))
    if made.unchecked:
        print(printable(f"Kept, but not checked: {', '.join(made.unchecked)}"))
    if made.unproven:
        first, count = puzzle.space.describe(made.unproven[0]), len(made.unproven)
        remark(
            f"The tests leave out what is impossible without a proof: {count:,}, from {first} on."
        )
    if not re.fullmatch(r"[a-z0-9]+(\.zip)?", output.resolve().name):
        remark("Kattis names the problem after its folder, and allows only a-z and 0-9 in that.")


@app.command()
def mutate(
    name: options.PuzzleName,
    rows: options.Rows = None,
    cols: options.Cols = None,
    where: options.Where = None,
    sample: options.Sample = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
) -> None:
    """Test a puzzle's validator on damaged answers.

    Exits 1 if the validator crashes, accepts junk, or finds a mutant better than the solver's
    answer. Other mutants that it accepts are shown too, but they may be valid.
    """
    puzzle = registry.get(name)
    domain = options.selection(rows, cols, where, sample, seed).domain(puzzle, Settings.load())
    scores = mutation.mutate(domain)
    sound = mutation.is_sound(scores)
    if as_json:
        kinds = {kind: asdict(score) for kind, score in scores.items()}
        print_json({"puzzle": puzzle.id, "sound": sound, "kinds": kinds})
    else:
        for kind, score in scores.items():
            _print(puzzle, kind, score)
        print("passed: no crash, and no junk accepted" if sound else "FAILED: see above")
    raise typer.Exit(0 if sound else 1)


def _print(puzzle: Puzzle, kind: str, score: mutation.Score) -> None:
    counts = f"{score.tried:,} tried, {score.accepted:,} accepted, {score.crashed:,} crashed"
    doubt = " (these may be valid)" if score.accepted and score.may_be_valid else ""
    print(f"{kind + ':':<14}{counts}{doubt}")
    for example in score.examples:
        change, answer = example.change, example.answer
        if len(answer) <= _SHOWN_LENGTH:
            change += f" {answer!r}" if isinstance(answer, str) else f" {format_answer(answer)}"
        instance = puzzle.space.describe(example.params)
        print(printable(f"  {instance}, {change}: {example.crash or 'accepted'}"))
