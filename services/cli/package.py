"""The command that writes a Kattis problem package."""

import re
from pathlib import Path
from typing import Annotated

import typer

from gridproof import registry
from gridproof.errors import InvalidInput
from gridproof.judge.folders import find_solutions
from gridproof.judge.limits import DEFAULT_LIMITS
from gridproof.judge.options import JudgeOptions
from gridproof.package.folder import PackageFolder
from gridproof.package.package import Package
from gridproof.settings import Settings
from gridproof.space import Domain, describe
from services.cli import options
from services.cli.terminal import printable, remark

app = typer.Typer(rich_markup_mode=None, add_completion=False)


@app.command()
def package(
    name: options.PuzzleName,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The package's folder.")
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
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="For each case, when judging the solutions.")
    ] = DEFAULT_LIMITS.seconds,
) -> None:
    """Write a Kattis problem package.

    Run it again to bring the package up to date. An edited statement or problem.yaml is kept.
    """
    if not 0 < time_limit < float("inf"):
        raise InvalidInput("--time-limit must be a positive number of seconds.")
    max_cells = Settings.load().max_cells
    domain = Domain.checked(registry.get(name), **options.bounds(rows, cols), max_cells=max_cells)
    folder = PackageFolder(output)
    made = Package(
        domain,
        find_solutions(solutions) if solutions else (),
        JudgeOptions(time_limit=time_limit),
        on_judging=lambda solution: remark(printable(f"Judging {solution.name}")),
    )
    folder.write(made.files)

    print(printable(f"Wrote {output} with {len(made.tests)} tests."))
    for test, cases, killed in made.kills:
        instances = describe(cases[0]) if len(cases) == 1 else f"{len(cases)} cases"
        print(printable(f"{test} ({instances}) kills {', '.join(killed)}"))
    for solution, verdict, _, codes in made.trials:
        if codes:
            also = f"{solution.name} also gets {', '.join(codes)}"
            remark(printable(f"{also}, so a judge may give it another verdict than {verdict}."))
    if unproven := made.jury.unproven:
        example = describe(unproven[0])
        remark(f"Instances that are called impossible without a proof are left out: {example}, …")
    if not re.fullmatch("[a-z0-9]+", output.resolve().name):
        remark(
            "Kattis takes the folder's name for the problem's, and allows only a-z and 0-9 in it."
        )
