"""A folder of solutions, whose sub-folders may say what is expected, as in Kattis packages."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast, get_args

from gridproof.errors import GridproofError, InvalidInput
from gridproof.findings.judge_report import Expectation, FolderReport, FolderRow, JudgeReport
from gridproof.judge.languages import HEADERS, SUFFIXES

#: A solution's report, or why there is none.
Judged: TypeAlias = JudgeReport | GridproofError

_NO_SOURCES = ("", ".md", ".txt", ".yaml", ".class", ".o")
_KATTIS_VERDICTS: dict[str, Expectation | None] = {
    "compile_error": None,
    "time_limit": "time_limit_exceeded",
    "crashed": "run_time_error",
    "memory_limit": "run_time_error",
    "output_limit": "run_time_error",
}
# Kattis lets a solution that must fail in one of these ways also fail in the earlier ones.
_BY_GRAVITY = ("wrong_answer", "time_limit_exceeded", "run_time_error")


class Listed(NamedTuple):
    path: Path
    name: str
    """Its path within the folder."""
    expected: Expectation | None


def is_folder_of_solutions(path: Path) -> bool:
    """A folder inside `accepted` and its kin is not. It is one submission."""
    with suppress(OSError):  # Reading it as a file will name the cause.
        return path.is_dir() and path.resolve().parent.name not in get_args(Expectation)
    return False


def find_solutions(folder: Path) -> list[Listed]:
    """The submissions at any depth, by name. Headers and hidden files are left out."""
    if found := list(_find(folder, folder)):
        return found
    raise InvalidInput(f"{str(folder)!r} holds no .py, .cpp or .java file.")


def _find(folder: Path, top: Path) -> Iterator[Listed]:
    """Where a verdict is expected, a file in an unknown language is listed too, and misses it."""
    name = folder.resolve().name
    expected = cast(Expectation, name) if name in get_args(Expectation) else None
    for path in sorted(folder.glob("[!.]*")):
        suffix = path.suffix.lower()
        if path.name.startswith("__") or suffix in HEADERS:
            continue
        if path.is_dir() and not expected:
            yield from () if path.is_symlink() else _find(path, top)
        elif path.is_dir() or suffix in SUFFIXES or (expected and suffix not in _NO_SOURCES):
            yield Listed(path, path.relative_to(top).as_posix(), expected)


def kattis_verdict(code: str) -> Expectation | None:
    """The folder that a rejection belongs in. There is none for a source that does not build."""
    return _KATTIS_VERDICTS.get(code, "wrong_answer")


def report(puzzle_name: str, listed: Sequence[Listed], outcomes: Sequence[Judged]) -> FolderReport:
    """There are fewer outcomes than solutions if the judging was interrupted."""
    rows = [_row(*pair) for pair in zip_longest(listed, outcomes)]
    reports = [row.report for row in rows]
    met = [row.met for row in rows if row.expected]
    passed = all(met) if met else all(each and each.verdict == "passed" for each in reports)
    return FolderReport(
        puzzle=next((each.puzzle for each in reports if each), puzzle_name),
        verdict="passed" if passed else "failed",
        sampled=any(each.sampled for each in reports if each),
        solutions=rows,
    )


def _row(solution: Listed, outcome: Judged | None) -> FolderRow:
    report, expected = outcome if isinstance(outcome, JudgeReport) else None, solution.expected
    return FolderRow(
        solution=solution.name,
        expected=expected,
        met=report is not None and _meets(report, expected) if expected else None,
        report=report,
        error=None if report else str(outcome or "The judging was interrupted."),
    )


def _meets(report: JudgeReport, expected: Expectation) -> bool:
    if expected == "accepted":
        return report.verdict == "passed"
    seen = set(map(kattis_verdict, report.reasons))
    return expected in seen and seen <= set(_BY_GRAVITY[: _BY_GRAVITY.index(expected) + 1])
