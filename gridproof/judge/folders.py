"""A folder of solutions: a class's homework, or a setter's, sorted by what each should get."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, TypeAlias, get_args

from gridproof.errors import GridproofError, InvalidInput
from gridproof.findings.judge import Expectation, FolderReport, FolderRow, JudgeReport
from gridproof.judge.languages.cpp import HEADERS
from gridproof.judge.submissions import Submission
from gridproof.judge.uploads import as_upload, called, files_in, is_litter, is_submitted, is_zip
from gridproof.puzzle import Puzzle

#: A solution's report, or why there is none.
Judged: TypeAlias = JudgeReport | GridproofError

_EXPECTATIONS: dict[str, Expectation] = {name: name for name in get_args(Expectation)}
_NOTES = ("readme", "readme.md", "readme.txt", "submissions.yaml")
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


class Entry(NamedTuple):
    """Where one submission is, and how to read it."""

    path: Path
    main: str | None
    alone: bool = False

    @classmethod
    def in_folder(cls, path: Path, main: str | None) -> "Entry":
        """It sees none of its neighbours, and `main` applies only if it has such a file."""
        with suppress(InvalidInput):  # Judging it will name the cause.
            if main and not called(main, files_in(path.name, as_upload(path, alone=True))):
                main = None
        return cls(path, main, alone=True)

    def read(self, puzzle: Puzzle) -> Submission:
        return Submission.read(self.path, puzzle, self.main, alone=self.alone)

    @property
    def words(self) -> list[str]:
        """How a command names it. A path must not look like an option there."""
        name = f"./{self.path}" if str(self.path).startswith("-") else str(self.path)
        return [*["--alone"] * self.alone, *(["--main", self.main] if self.main else []), name]


def is_folder_of_solutions(path: Path, main: str | None = None) -> bool:
    """A folder inside `accepted` and its kin is one submission.

    So is one that has the file `main`, and no folder or archive to which that name could apply.
    """
    with suppress(OSError):  # Reading it as a file will name the cause.
        if main and (path / main).is_file():
            return any(each.is_dir() or is_zip(each.name) for each in _entries(path))
        return path.is_dir() and path.resolve().parent.name not in _EXPECTATIONS
    return False


def find_solutions(folder: Path) -> list[Listed]:
    """Every entry that may be someone's work, whether it can be judged or not."""
    if found := list(_find(folder, folder, _EXPECTATIONS.get(folder.resolve().name))):
        return found
    raise InvalidInput(f"{str(folder)!r} holds no solution.")


def _find(folder: Path, top: Path, expected: Expectation | None) -> Iterator[Listed]:
    """No deeper folder sets an expectation, or a student could bring one that excuses the class."""
    for path in _entries(folder):
        if not expected and path.name in _EXPECTATIONS and path.is_dir():
            yield from _find(path, top, _EXPECTATIONS[path.name])
        elif not expected or (is_submitted(path.name) and not path.name.endswith(HEADERS)):
            yield Listed(path, path.relative_to(top).as_posix(), expected)


def _entries(folder: Path) -> list[Path]:
    paths = (path for path in folder.iterdir() if not is_litter(path.name))
    return sorted(path for path in paths if path.name.lower() not in _NOTES)


def kattis_verdict(code: str) -> Expectation | None:
    """The folder that a rejection belongs in. There is none for a source that does not build."""
    return _KATTIS_VERDICTS.get(code, "wrong_answer")


def report(puzzle_name: str, listed: Sequence[Listed], outcomes: Sequence[Judged]) -> FolderReport:
    """There are fewer outcomes than solutions if the judging was interrupted."""
    rows = [_row(*pair) for pair in zip_longest(listed, outcomes)]
    reports = [row.report for row in rows]
    deciding = [row for row in rows if row.expected] or rows
    passed = all(each and not each.refuted for each in reports) and all(
        _meets(row.report, row.expected or "accepted") for row in deciding
    )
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
        met=_meets(report, expected) if expected else None,
        report=report,
        error=None if report else str(outcome or "The judging was interrupted."),
    )


def _meets(report: JudgeReport | None, expected: Expectation) -> bool:
    if report is None or report.refuted:
        return False
    if expected == "accepted":
        return report.verdict == "passed"
    seen = set(map(kattis_verdict, report.reasons))
    return expected in seen and seen <= set(_BY_GRAVITY[: _BY_GRAVITY.index(expected) + 1])
