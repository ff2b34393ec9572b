"""One-file plug-ins for tests that run in this process."""

from pathlib import Path

from gridproof import registry

LAMPS = Path(__file__).parents[2] / "examples/plugin/lamps.py"

#: Count from 0 to R * C - 1. Tests put their own code in the two gaps.
COUNTING = """
import os, pathlib, time
from gridproof import Impossible, Puzzle, Verdict

def solve(R, C, **further):
    {solver}
    return list(range(R * C))

def validate(answer, R, C, **further):
    return Verdict.accept() if answer == list(range(R * C)) else Verdict.reject("order", "Count.")

PUZZLE = Puzzle(
    id="counting", rules="Count.", rows=range(1, 5), cols=range(1, 5), numbers_per_move=1,
    solve=solve, validate=validate, {more}
)
"""


def counting(solver="pass", more=""):
    return COUNTING.format(solver=solver, more=more)


def put_on_path(monkeypatch, folder, text):
    """Write a plug-in's file, whose name is not its id, and return it."""
    path = folder / "my_problem.py"
    path.write_text(text, encoding="utf-8")
    monkeypatch.setenv("GRIDPROOF_PUZZLE_PATH", str(folder))
    return path


def lamps(monkeypatch):
    monkeypatch.setenv("GRIDPROOF_PUZZLE_PATH", str(LAMPS))
    return registry.get("lamps")
