"""Which bugs the default sample finds, how soon, and what it costs to precompute."""

import random
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory

from benchmarks.baseline import Reference
from benchmarks.commands import watched
from benchmarks.measuring import Row, empty_stack
from benchmarks.sampling_problems import PROBLEMS, Problem
from gridproof import Puzzle
from gridproof.domain import DEFAULT_SAMPLE, Domain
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
    """Fewer than `count` if `allowed` refuses more than 99 draws in 100."""
    chance = random.Random(0)

    def draw() -> Params:
        params: Params = {}
        for name in puzzle.space.names:
            values = puzzle.space.values(params, {})
            params[name] = chance.randint(values[0], values[-1])
        return params

    return list(islice(filter(puzzle.space.allows, (draw() for _ in range(100 * count))), count))


def missed(problem: Problem, cases: list[Params]) -> list[str]:
    puzzle, solve, bugs = problem

    def shows(bug: str, params: Params) -> bool:
        return solve(**params, bug=bug) != solve(**params)

    for bug, witness in bugs.items():
        assert shows(bug, puzzle.instance_from(witness)), f"{puzzle.id}: {bug} is no bug"
    return [bug for bug in bugs if not any(shows(bug, params) for params in cases)]


def bugs_caught() -> Iterator[Row]:
    total = caught = caught_by_uniform = 0
    for problem in PROBLEMS:
        puzzle, bugs = problem.puzzle, len(problem.bugs)
        sample = Domain.standard(puzzle).sample
        misses = missed(problem, sample.instances)
        by_uniform = bugs - len(missed(problem, uniform(puzzle, DEFAULT_SAMPLE)))
        named = f" (misses: {'; '.join(misses)})" if misses else ""
        named += ", with a shortfall" if sample.summary.shortfall else ""
        yield Row(puzzle.id, f"{bugs - len(misses)} of {bugs}{named}", f"uniform: {by_uniform}")
        total, caught = total + bugs, caught + bugs - len(misses)
        caught_by_uniform += by_uniform
    yield Row("Wrong solutions caught", f"{caught} of {total}", f"uniform: {caught_by_uniform}")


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
    yield from bugs_caught()
    yield from cases_until_caught()


def cases_until_caught() -> Iterator[Row]:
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
