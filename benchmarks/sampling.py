"""How soon the default sample finds each usual bug, beside uniform random testing."""

import random
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory

from benchmarks.baseline import Reference
from benchmarks.measuring import Row
from gridproof import Puzzle
from gridproof.domain import Domain
from gridproof.engine.checking import check_answers
from gridproof.judge.formats import Format
from gridproof.space import Params

EXAMPLES = Path(__file__).parents[1] / "examples/plugin"
PUZZLES = ("weights", "pothole")


def uniform(puzzle: Puzzle, count: int) -> list[Params]:
    chance, cases = random.Random(0), list[Params]()
    while len(cases) < count:
        params: Params = {}
        for name in puzzle.space.names:
            values = puzzle.space.values(params, {})
            params[name] = chance.randint(values[0], values[-1])
        cases += [params] if puzzle.space.allows(params) else []
    return cases


def cases_needed(puzzle: Puzzle, command: list[str], cases: list[Params]) -> str:
    files, verdicts = Format(puzzle), []
    for together, text in files.inputs(cases):
        output = subprocess.check_output(command, input=text.encode())
        verdicts += check_answers(puzzle, together, files.read_output(output, together))
    failed = [number for number, verdict in enumerate(verdicts, 1) if not verdict.valid]
    if not failed:
        return f"not found in {len(cases):,}"
    return f"case {failed[0]:,} ({len(failed):,} of {len(cases):,} fail)"


def against_uniform(_: Reference | None = None) -> Iterator[Row]:
    """The sample is tried smallest first, as the judge does."""
    for name in PUZZLES:
        puzzle = run_path(str(EXAMPLES / f"{name}.py"))["PUZZLE"]
        sample = Domain.standard(puzzle).sample.instances
        for source in sorted(EXAMPLES.glob(f"{name}_solutions/wrong_answer/*.*")):
            with TemporaryDirectory() as folder:
                command = [sys.executable, "-S", str(source)]
                if source.suffix == ".cpp":
                    command = [f"{folder}/solution"]
                    subprocess.run(["g++", "-O2", "-o", *command, source], check=True)
                needed = partial(cases_needed, puzzle, command)
                baseline = f"uniform: {needed(uniform(puzzle, len(sample)))}"
                yield Row(f"{name}: {source.stem}", needed(sample), baseline, target="found")
