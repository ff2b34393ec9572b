"""The programs that a package ships: two validators, the jury's submission, and a translator.

Contest packages carry a copy of this file, so it keeps to what Python 3.8 can run.
"""

from __future__ import annotations

import contextlib
import inspect
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path
from typing import Any

from gridproof.judge.formats import Format, as_lines, is_claim
from gridproof.puzzle import Impossible
from gridproof.reading.text import decode
from gridproof.verdict import Verdict, against_own_score

ACCEPTED, REJECTED, FAILURE = 42, 43, 3
WRAPPER = "gridproof_call.py"


def validate_input(files: Format, bounds: dict[str, tuple[int, int]]) -> int:
    """Each case must be an instance within the bounds, and the text exactly as it is written."""
    try:
        text = sys.stdin.buffer.read().decode()
        cases = read_cases(files, text)
        lines = text.splitlines(True), files.write_input(cases).splitlines(True)
        for number, (given, right) in enumerate(zip_longest(*lines, fillvalue=""), 1):
            if given != right:
                raise ValueError(f"Line {number} must be {right[:200]!r}, not {given[:200]!r}.")
        for case in cases:
            is_within = all(low <= case[name] <= high for name, (low, high) in bounds.items())
            if not (is_within and is_instance(files.puzzle, case)):
                raise ValueError(f"{case} is outside the limits.")
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        return REJECTED
    return ACCEPTED


def read_cases(files: Format, text: str) -> list[dict[str, int]]:
    """A hook may give the parameters in any order."""
    return [{n: case[n] for n in files.puzzle.parameters} for case in files.read_input(text)]


def is_instance(puzzle: Any, case: dict[str, int]) -> bool:
    """`Space` needs a later Python than a judge may have. A test holds this to the same rule."""
    if isinstance(puzzle.parameters, (tuple, list)):  # It is a grid.
        size = {name: case[name] for name in (("R", "C") if "R" in case else ("N",))}
        if puzzle.ranges:
            return all(case[name] in values for name, values in puzzle.ranges(**size).items())
        return "r0" not in case or (0 <= case["r0"] < case["R"] and 0 <= case["c0"] < case["C"])
    earlier: dict[str, int] = {}
    for name, values in puzzle.parameters.items():
        if callable(values):
            asked = inspect.signature(values).parameters
            takes_all = any(argument.kind is argument.VAR_KEYWORD for argument in asked.values())
            values = values(**{n: v for n, v in earlier.items() if takes_all or n in asked})
        if case[name] not in values:
            return False
        earlier[name] = case[name]
    return puzzle.allowed is None or bool(puzzle.allowed(**case))


def validate_output(files: Format) -> int:
    """Replay the contestant's answers. The jury's only say what is impossible, and what is best."""
    test, answer, feedback = map(Path, sys.argv[1:4])
    cases = read_cases(files, decode(test.read_bytes()))
    jury = files.read_output(answer.read_bytes(), cases)
    try:
        answers = files.read_output(sys.stdin.buffer.read(), cases)
    except (ValueError, SystemExit) as error:
        status, message = REJECTED, str(error)
    else:
        rulings = [rule(files.puzzle, case, jury[i], answers[i]) for i, case in enumerate(cases)]
        statuses = [status for status, _ in rulings]
        status = next(worst for worst in (FAILURE, REJECTED, ACCEPTED) if worst in statuses)
        i = statuses.index(status)
        message = f"Case {i + 1} of {len(cases)} {cases[i]}: {rulings[i][1]}"
        message = "Every answer is right." if status == ACCEPTED else message
    print(message, file=sys.stderr)
    (feedback / "judgemessage.txt").write_text(message + "\n", "utf-8", "replace")
    return status


def rule(puzzle: Any, case: dict[str, int], jury: Any, answer: Any) -> tuple[int, str]:
    best, verdict = replay(puzzle, case, jury), replay(puzzle, case, answer)
    if best and not best.valid:
        return FAILURE, f"The jury's answer is wrong. {best.message}"
    if verdict is None:
        return (REJECTED, "An answer exists.") if best else (ACCEPTED, "No answer exists.")
    if verdict.valid and best is None:
        return FAILURE, "This answer is valid, but the jury says that none exists."
    if verdict.valid and puzzle.objective:
        verdict = against_own_score(verdict, best.score, puzzle.objective)
    return FAILURE if verdict.refutes else ACCEPTED if verdict.valid else REJECTED, verdict.message


def replay(puzzle: Any, case: dict[str, int], answer: Any) -> Any:
    """The validator's verdict, or None for a claim that no answer exists."""
    if is_claim(answer):
        return None
    try:
        return puzzle.validate(answer, **case)
    except ValueError as error:
        if not puzzle.text:
            raise
        return Verdict.reject("malformed", f"The answer cannot be read: {str(error)[:200]}")


def solve(files: Format) -> int:
    """Be a submission that answers with the puzzle's own solver."""
    with contextlib.redirect_stdout(sys.stderr):
        cases = read_cases(files, sys.stdin.read())
        results = [files.puzzle.solve(**case) for case in cases]
        answers = [r if isinstance(r, (str, Impossible)) else list(r) for r in results]
        text = files.write_output(answers, cases)
    sys.stdout.buffer.write(text.encode())
    return 0


def translate(files: Format) -> int:
    """Be a submission that asks a wrapped Topcoder class: the given command, or `WRAPPER`."""
    cases = read_cases(files, sys.stdin.read())
    lines = as_lines(cases)
    command = sys.argv[1:] or [sys.executable, str(Path(__file__).with_name(WRAPPER))]
    done = subprocess.run(command, input=lines.encode(), stdout=subprocess.PIPE, check=False)
    try:
        printed = done.stdout.decode(errors="replace").split("\0")
        with contextlib.redirect_stdout(sys.stderr):
            text = files.write_output(list(map(files.read_answer, printed)), cases)
    except Exception:
        text = "The format cannot express this answer.\n"  # It is wrong, but it did not crash.
    sys.stdout.buffer.write(text.encode())
    return int(done.returncode != 0)
