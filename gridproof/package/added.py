"""The tests and submissions that a setter has put into a package by hand."""

import re
from collections.abc import Collection, Mapping

from gridproof.engine.checking import check_answers
from gridproof.errors import InvalidInput, VerificationFailed
from gridproof.judge.folders import Listed, find_solutions
from gridproof.judge.formats import Format
from gridproof.judge.languages import is_source
from gridproof.package.folder import PackageFolder
from gridproof.package.jury import Test, jury_output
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


def submissions(folder: PackageFolder) -> list[Listed]:
    """Those that are in a verdict's folder, and in a language that the judge knows."""
    sources = [name.split("/") for name in folder.own if is_source(name) or name.endswith("/run")]
    names = {"/".join(parts[1:3]) for parts in sources if parts[0] == "submissions"}
    found = find_solutions(folder.path / "submissions") if names else ()
    return [solution for solution in found if solution.name in names and solution.expected]


def require_unchanged(solution: Listed, shipped: Collection[str]) -> None:
    """The package keeps it as it is, so it must have run without a wrapper, a script or a new name.

    The name of a lone file does not matter, except in Java.
    """
    path = solution.path
    given = {file.relative_to(path).as_posix() for file in path.rglob("*")} or {path.name}
    is_lone = len(given) == len(shipped) == 1 and not min(given).endswith(".java")
    if not is_lone and any(is_source(name) or name == "build" for name in given ^ {*shipped}):
        raise InvalidInput(
            f"problemtools cannot run the added {solution.name} as it is. Move it among the "
            "--solutions, where it gets the files that it needs."
        )
