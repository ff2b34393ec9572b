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


def pairs(values, more):
    return f"""
from gridproof import Layout, Puzzle, Verdict
PUZZLE = Puzzle(
    id="pairs", rules="", parameters={{"A": {values}, "B": {values}}}, solve=lambda A, B: [A],
    validate=lambda answer, A, B: Verdict.accept(), {more}
)
"""


def put_on_path(monkeypatch, folder, text):
    """Write a plug-in's file, whose name is not its id, and return it."""
    path = folder / "my_problem.py"
    path.write_text(text, encoding="utf-8")
    monkeypatch.setenv("GRIDPROOF_PUZZLE_PATH", str(folder))
    return path


def lamps(monkeypatch):
    monkeypatch.setenv("GRIDPROOF_PUZZLE_PATH", str(LAMPS))
    return registry.get("lamps")


#: A puzzle that is no grid: huge and negative parameters, text, an objective and asserted claims.
TERMS = """
from gridproof import Impossible, Layout, Puzzle, Verdict

def solve(N, K):
    if N % 2:
        return Impossible()
    whole, rest = divmod(abs(N), K)
    return " ".join(str(term if N > 0 else -term) for term in [K] * whole + [rest] if term)

def validate(answer, N, K):
    terms = [int(word) for word in answer.split()]
    if sum(terms) != N or any(term % 2 or abs(term) > K for term in terms):
        return Verdict.reject("wrong_sum", "These are not even terms, up to K, whose sum is N.")
    return Verdict.accept(score=len(terms))

PUZZLE = Puzzle(
    id="terms",
    rules="Write N as a sum of as few even numbers as you can, each from -K to K.",
    parameters={"N": range(-10**100, 10**100 + 1), "K": lambda N: range(2, max(abs(N), 8) + 1, 2)},
    allowed=lambda N, K: abs(N) <= 20 * K,
    text=True, objective="min", trust_impossible=True, solve=solve, validate=validate,
    layout=Layout(cases=50, prefix="Case #{}:", impossible="NO"), samples=[(10, 4)],
)
"""
