"""How soon the default sample finds each usual bug, and what it costs to precompute."""

import random
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory

from benchmarks.baseline import Reference
from benchmarks.commands import watched
from benchmarks.measuring import Row, empty_stack
from gridproof import Puzzle
from gridproof.domain import Domain
from gridproof.engine.checking import check_answers
from gridproof.judge.formats import Format
from gridproof.space import Params

EXAMPLES = Path(__file__).parents[1] / "examples/plugin"
#: For each example, a range that is far smaller than its own but is still only sampled.
PUZZLES = {
    "weights": ["N=1-1000000", "K=1-2000"],
    "pothole": ["A=-1000..1000", "B=-1000..1000", "K=1-1000"],
}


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


def against_uniform(_: Reference) -> Iterator[Row]:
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


def precompute(_: Reference) -> Iterator[Row]:
    for name, narrow in PUZZLES.items():
        seconds, peak = from_nothing(name, [])
        _seconds, narrow_peak = from_nothing(name, narrow)
        yield Row(f"`precompute {name}`", f"{seconds:.1f} s", target="under 10 s")
        baseline = f"with {', '.join(narrow)}: {narrow_peak:.0f} MB"
        work, ratio = f"`precompute {name}`, peak memory", f"{peak / narrow_peak:.2f}×"
        yield Row(work, f"{peak:.0f} MB", baseline, ratio, "the same")


def from_nothing(name: str, where: list[str]) -> tuple[float, float]:
    with empty_stack() as stack:
        stack.settings["puzzle_path"] = str(EXAMPLES / f"{name}.py")
        return watched(stack, "precompute", name, *(f"--where={bounds}" for bounds in where))
