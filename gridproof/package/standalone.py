"""Written by `gridproof package`. It needs nothing but Python 3.8 or later.

SOURCES, near the end, has the puzzle's own code and the parts of gridproof that read a contest's
files. What comes before stands in for the rest of gridproof.
"""

from __future__ import annotations
import __future__

import contextlib
import inspect
import subprocess
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from itertools import zip_longest
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

ACCEPTED, REJECTED, FAILURE = 42, 43, 3
WRAPPER = "gridproof_call.py"


class Puzzle(SimpleNamespace):
    parameters, text = ("R", "C"), False
    ranges = allowed = objective = layout = None
    read_input = write_input = read_output = write_output = None


class MissingLibrary(BaseException):
    """This is no `Exception`, so that it is never taken for a contestant's fault."""


class Absent(ModuleType):
    """A library beyond Python's own. Only the solver may need one, so it fails when called."""

    def __getattr__(self, name: str) -> Absent:
        if name.startswith("__"):
            raise AttributeError(name)
        return Absent(f"{self.__name__}.{name}")

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise MissingLibrary(f"{self.__name__} is not part of plain Python")


class Importer:
    """Imports modules from their text. One whose text is None is `Absent`."""

    def __init__(self, sources: dict[str, str | None]) -> None:
        self.sources = sources

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self.sources and name.partition(".")[0] not in self.sources:
            return None
        has_parts = any(other.startswith(f"{name}.") for other in self.sources)
        is_package = has_parts or not self.sources.get(name)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return Absent(spec.name) if self.sources.get(spec.name) is None else None

    def exec_module(self, module: ModuleType) -> None:
        name, flags = module.__name__, __future__.annotations.compiler_flag
        module.__file__ = __file__
        exec(compile(self.sources.get(name) or "", f"<{name}>", "exec", flags), vars(module))


def load(sources: dict[str, str | None], target: str, impossible_word: str | None) -> Any:
    """Return the `Format` of the puzzle that `target` names as `module:name`."""
    present: dict[str, str | None] = {n: text for n, text in sources.items() if text is not None}
    sys.meta_path.insert(0, Importer(present))
    sys.meta_path.append(Importer(sources))  # A module beside this file comes before its absence.
    vars(import_module("gridproof.puzzle"))["Puzzle"] = Puzzle
    for module_name in ("gridproof.puzzle", "gridproof.verdict"):
        public = vars(import_module(module_name)).items()
        vars(import_module("gridproof")).update({n: v for n, v in public if n[0].isupper()})
    module_name, _, name = target.partition(":")
    with contextlib.redirect_stdout(sys.stderr):
        puzzle = getattr(import_module(module_name), name)
    puzzle.impossible_word = impossible_word
    return import_module("gridproof.judge.formats").Format(puzzle)


def validate_input(files: Any, bounds: dict[str, tuple[int, int]]) -> int:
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


def read_cases(files: Any, text: str) -> list[dict[str, int]]:
    """A hook may give the parameters in any order."""
    return [{n: case[n] for n in files.puzzle.parameters} for case in files.read_input(text)]


def is_instance(puzzle: Any, case: dict[str, int]) -> bool:
    """This repeats the rule of gridproof's `Space`, which needs a later Python than a judge's."""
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


def validate_output(files: Any) -> int:
    """Replay the contestant's answers. The jury's only say what is impossible, and what is best."""
    test, answer, feedback = map(Path, sys.argv[1:4])
    cases = read_cases(files, import_module("gridproof.reading.text").decode(test.read_bytes()))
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
        weigh = import_module("gridproof.verdict").against_own_score
        verdict = weigh(verdict, best.score, puzzle.objective)
    return FAILURE if verdict.refutes else ACCEPTED if verdict.valid else REJECTED, verdict.message


def replay(puzzle: Any, case: dict[str, int], answer: Any) -> Any:
    """The validator's verdict, or None for a claim that no answer exists."""
    if import_module("gridproof.judge.formats").is_claim(answer):
        return None
    try:
        return puzzle.validate(answer, **case)
    except ValueError as error:
        if not puzzle.text:
            raise
        message = f"The answer cannot be read: {str(error)[:200]}"
        return import_module("gridproof.verdict").Verdict.reject("malformed", message)


def solve(files: Any) -> int:
    """Be a submission that answers with the puzzle's own solver."""
    with contextlib.redirect_stdout(sys.stderr):
        cases = read_cases(files, sys.stdin.read())
        results = [files.puzzle.solve(**case) for case in cases]
        as_they_are = (str, import_module("gridproof").Impossible)
        answers = [r if isinstance(r, as_they_are) else list(r) for r in results]
        text = files.write_output(answers, cases)
    sys.stdout.buffer.write(text.encode())
    return 0


def translate(files: Any) -> int:
    """Be a submission that asks a wrapped Topcoder class: the given command, or `WRAPPER`."""
    cases = read_cases(files, sys.stdin.read())
    lines = "".join(" ".join(map(str, case.values())) + "\n" for case in cases)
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
