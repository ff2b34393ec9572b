"""The tests and submissions that a setter has put into a package by hand."""

import re
from collections.abc import Iterator, Mapping

from gridproof.engine.checking import check_answers
from gridproof.errors import InvalidInput, VerificationFailed
from gridproof.judge.folders import Listed, find_solutions
from gridproof.judge.formats import Format
from gridproof.judge.languages import is_source
from gridproof.judge.submissions import Submission
from gridproof.package.cases import Test, jury_output
from gridproof.package.folder import PackageFolder
from gridproof.puzzle import Puzzle
from gridproof.reading.text import decode

#: BAPCtools keeps files that are meant to be invalid in folders of their own.
_TEST = re.compile(r"(data/(?!invalid_|valid_|bad/).*)\.(?:in|ans)")
_NAME = re.compile(r"data/(sample|secret)(/\w[\w.-]*)+", re.ASCII)


def tests(puzzle: Puzzle, own: Mapping[str, bytes]) -> list[Test]:
    """Raise unless each is an input with right answers. One without answers gets the solver's."""
    found, files = [], Format(puzzle)
    for name in sorted({match[1] for match in map(_TEST.fullmatch, own) if match}):
        try:
            if not (_NAME.fullmatch(name) and f"{name}.in" in own):
                raise InvalidInput(f"It needs a .in file whose path matches {_NAME.pattern}.")
            text = own[f"{name}.in"].decode()
            cases = list(map(puzzle.space.check, files.read_input(decode(text.encode()))))
            answer = own.get(f"{name}.ans", jury_output(puzzle, cases).encode()).decode()
            verdicts = check_answers(puzzle, cases, files.read_output(answer.encode(), cases))
            for case, verdict in zip(cases, verdicts, strict=True):
                if verdict.refutes or not verdict.valid:
                    raise InvalidInput(f"On {puzzle.space.describe(case)}: {verdict.message}")
        except (InvalidInput, UnicodeError) as error:
            raise VerificationFailed(f"The added test {name} is not valid. {error}") from None
        found.append(Test(name, cases, text, answer))
    return found


def submissions(puzzle: Puzzle, folder: PackageFolder) -> Iterator[Listed]:
    """Those that are in a verdict's folder, and in a language that the judge knows."""
    sources = [name.split("/") for name in folder.own if is_source(name) or name.endswith("/run")]
    names = {"/".join(parts[1:3]) for parts in sources if parts[0] == "submissions"}
    for solution in find_solutions(folder.path / "submissions") if names else ():
        if solution.name in names and solution.expected:
            if Submission.read(solution.path, puzzle, alone=True).is_class(puzzle):
                advice = "Move it among the --solutions, where it gets one."
                raise InvalidInput(f"The added {solution.name} has no main program. {advice}")
            yield solution


def require_time_limit(own: Mapping[str, bytes], seconds: float) -> None:
    """DOMjudge prefers the limit in this file to the one that gridproof writes."""
    stated = re.search(rb"(?m)^\s*timelimit\W+(\d+\.?\d*)", own.get("domjudge-problem.ini", b""))
    if stated and float(stated[1]) != seconds:
        raise InvalidInput(f"domjudge-problem.ini needs --time-limit {float(stated[1]):g}.")
