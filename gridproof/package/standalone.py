"""Written by `gridproof package`. It needs nothing but Python 3.

The puzzle's own code is in SOURCES, near the end. What comes before stands in for gridproof.
"""

from __future__ import annotations
import __future__

import contextlib
import importlib
import re
import subprocess
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, Callable, NoReturn  # noqa: UP035

ACCEPTED, REJECTED, FAILURE = 42, 43, 3
OUTPUT_BYTES = 32_000_000


class Puzzle(SimpleNamespace):
    parameters, ranges = ("R", "C"), None
    read_input = write_input = read_output = write_output = None


class Impossible:
    def __init__(self, certificate: object = None, explanation: str = "") -> None:
        self.certificate, self.explanation = certificate, explanation


class Absent(ModuleType):
    """A library that this machine lacks. It fails only when called, as a validator may not."""

    def __getattr__(self, name: str) -> Absent:
        if name.startswith("__"):
            raise AttributeError(name)
        return Absent(f"{self.__name__}.{name}")

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise ImportError(f"{self.__name__} is not part of plain Python")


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


def load(sources: dict[str, str | None], target: str) -> Any:
    """Return the object that `target` names as `module:name`."""
    present: dict[str, str | None] = {n: text for n, text in sources.items() if text is not None}
    sys.meta_path.insert(0, Importer({"gridproof": None, **present}))
    sys.meta_path.append(Importer(sources))  # a library that is installed comes before its absence
    for name in ("gridproof", "gridproof.puzzle", "gridproof.errors"):
        vars(importlib.import_module(name)).update(
            Puzzle=Puzzle,
            Impossible=Impossible,
            Verdict=importlib.import_module("gridproof.verdict").Verdict,
            SIZE=("R", "C"),
            SIZE_AND_START=("R", "C", "r0", "c0"),
            excerpt=lambda value: repr(value)[:40],
        )
    module, _, name = target.partition(":")
    with contextlib.redirect_stdout(sys.stderr):
        return getattr(importlib.import_module(module), name)


def read_input(puzzle: Any, text: str) -> list[dict[str, int]]:
    if puzzle.read_input:
        return [
            {name: case[name] for name in puzzle.parameters} for case in puzzle.read_input(text)
        ]
    words = text.split()
    if len(words) != len(puzzle.parameters):
        raise ValueError(f"expected {' '.join(puzzle.parameters)}")
    return [{name: int(words[i]) for i, name in enumerate(puzzle.parameters)}]


def write_input(puzzle: Any, cases: list[dict[str, int]]) -> str:
    text = (
        puzzle.write_input(cases) if puzzle.write_input else " ".join(map(str, cases[0].values()))
    )
    return text if text.endswith("\n") else text + "\n"


def read_output(puzzle: Any, data: bytes, cases: list[dict[str, int]]) -> list[list[int]]:
    text = data.decode("utf-8-sig").replace("\r\n", "\n")
    if puzzle.read_output:
        answers = [[n.__index__() for n in answer] for answer in puzzle.read_output(text, cases)]
    else:
        lines = [text] if len(cases) == 1 else filter(str.strip, text.splitlines())
        answers = [read_numbers(line.strip()) for line in lines]
    if len(answers) != len(cases):
        raise ValueError(f"it answers {len(answers)} of {len(cases)} cases")
    return answers


def read_numbers(text: str) -> list[int]:
    """Integers with spaces or commas between them, in brackets or not. `{ }` is none."""
    if text[:1] + text[-1:] in ("{}", "[]", "()"):
        text = text[1:-1].strip()
        if not text:
            return []
    words = [word for part in text.split(",") for word in part.split() or [""]]
    for word in words:
        if not re.fullmatch("[+-]?[0-9]{1,100}", word):
            raise ValueError(f"{word[:40]!r} is not an integer")
    return list(map(int, words))


def validate_input(puzzle: Any, rows: range, cols: range) -> int:
    """Each case must be in the domain, and the text exactly as the format writes it."""
    try:
        text = sys.stdin.buffer.read().decode()
        cases = read_input(puzzle, text)
        if not cases or write_input(puzzle, cases) != text:
            raise ValueError("the text is not exactly as the format writes it")
        for case in cases:
            size = {name: case[name] for name in (("R", "C") if "R" in case else ("N",))}
            limits = {"R": rows, "C": cols} if "R" in case else {"N": rows}
            if all(size[name] in limits[name] for name in size):
                start = {"r0": range(case.get("R", 0)), "c0": range(case.get("C", 0))}
                limits.update(puzzle.ranges(**size) if puzzle.ranges else start)
            if not all(case[name] in limits[name] for name in limits if name in case):
                raise ValueError(f"{case} is outside the limits")
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        return REJECTED
    return ACCEPTED


def validate_output(puzzle: Any) -> int:
    """Replay the contestant's answers. Only a claim of impossibility is taken from the jury."""
    test, answer, feedback = map(Path, sys.argv[1:4])
    cases = read_input(puzzle, test.read_text("utf-8-sig"))
    status, message = rule(puzzle, cases, read_output(puzzle, answer.read_bytes(), cases))
    (feedback / "judgemessage.txt").write_text(message + "\n", "utf-8", "replace")
    return status


def rule(puzzle: Any, cases: list[dict[str, int]], jury: list[list[int]]) -> tuple[int, str]:
    names = [f"Case {i + 1} of {len(cases)} {case}" for i, case in enumerate(cases)]
    for i, case in enumerate(cases):
        if jury[i] and not (verdict := puzzle.validate(jury[i], **case)).valid:
            return FAILURE, f"{names[i]}: the jury's answer is wrong. {verdict.message}"
    output = sys.stdin.buffer.read(OUTPUT_BYTES + 1)
    if len(output) > OUTPUT_BYTES:
        return REJECTED, f"The output is longer than {OUTPUT_BYTES:,} bytes."
    try:
        answers = read_output(puzzle, output, cases)
    except ImportError:
        raise
    except (Exception, SystemExit) as error:
        return REJECTED, f"The output cannot be read: {str(error)[:500]}"
    wrong = []
    for i, case in enumerate(cases):
        if not answers[i]:
            wrong += [f"{names[i]}: an answer exists."] if jury[i] else []
        elif not (verdict := puzzle.validate(answers[i], **case)).valid:
            wrong.append(f"{names[i]}: {verdict.message}")
        elif not jury[i]:
            return FAILURE, f"{names[i]}: this answer is valid, but the jury says none exists."
    return (REJECTED, wrong[0]) if wrong else (ACCEPTED, "Every answer is right.")


def answer_with(puzzle: Any, solve: Callable[..., Any]) -> int:
    """Be a submission: read the input, call `solve` on each case, and write the output."""
    with contextlib.redirect_stdout(sys.stderr):
        cases = read_input(puzzle, sys.stdin.read())
        results = [solve(**case) for case in cases]
        answers = [[] if isinstance(result, Impossible) else list(result) for result in results]
        plain = "".join("{" + ", ".join(map(str, answer)) + " }\n" for answer in answers)
        try:
            text = puzzle.write_output(answers, cases) if puzzle.write_output else plain
        except Exception:
            text = "The format cannot express this answer.\n"  # so it is wrong, and not a crash
    sys.stdout.write(text)
    return 0


def run_program(command: list[str], case: dict[str, int]) -> list[int]:
    """Ask a program that reads plain parameters and prints plain numbers."""
    words, here = " ".join(map(str, case.values())), Path(__file__).parent
    printed = subprocess.check_output(command, input=words, cwd=here, text=True)
    return read_numbers(printed.strip())
