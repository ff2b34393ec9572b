"""A solution's files as a contest would have received them, and the one in which it starts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Self

from gridproof.errors import InvalidInput
from gridproof.judge.calls import Call
from gridproof.judge.languages import JAVA, SCRIPT, Language, is_source, language_of
from gridproof.judge.languages.base import Program
from gridproof.judge.languages.cpp import HEADERS
from gridproof.judge.uploads import as_submitted, as_upload, called, files_in, is_zip
from gridproof.puzzle import Puzzle

_WRAPPERS = Path(__file__).with_name("wrappers")
_CANDIDATES_NAMED = 10
#: Moodle names a folder or a file as in `Ann Li_7_assignsubmission_file`.
_MOODLE_STUDENT = re.compile(r"(.*?)_assignsubmission_")


@dataclass(frozen=True)
class Submission(Program):
    name: str
    """The path or file name by which its author knows it."""
    language: Language
    main: str
    """The entry, as its author named it."""

    @classmethod
    def read(
        cls, path: Path, puzzle: Puzzle, main: str | None = None, *, alone: bool = False
    ) -> Self:
        return cls.of(str(path), as_upload(path, alone=alone), puzzle, main)

    @classmethod
    def of(cls, name: str, upload: bytes, puzzle: Puzzle, main: str | None = None) -> Self:
        """One source, or a zip archive. That starts in the file called `name`, if it has one."""
        own = PurePath(name).name
        files = {path: as_submitted(data) for path, data in files_in(name, upload).items()}
        _require_one_author(name, files)
        main = main or (own if own in files and is_source(own) else None)
        if "run" in files and main in (None, "run"):
            return cls(files, "run", name, SCRIPT, "run")
        codes = _codes(files)
        classes = _with_class(codes, Call.of(puzzle))
        programs = [path for path, code in codes.items() if re.search(language_of(path).main, code)]
        main = _chosen(name, list(codes), classes, programs + list(filter(is_zip, files)), main)
        language, text = language_of(main), files[main]
        submission = cls(files, main, name, language, main)
        if main == own or len(codes) == 1:
            # A contest gets the text of a lone source, and gives it a name of its own.
            entry = language.file_name(text, PurePath(main).stem)
            while entry in files and entry != main and language is not JAVA:
                entry = f"_{entry}"
            return submission.with_entry_named(str(PurePath(main).with_name(entry)))
        rivals = {path: files[path] for path in (classes if main in classes else programs)}
        left_out = set(language.clashing(text, main, rivals)) - {main}
        return replace(submission, files={p: t for p, t in files.items() if p not in left_out})

    def is_class(self, puzzle: Puzzle) -> bool:
        """One with neither the Topcoder class nor a `main` is taken for a faulty class."""
        if not self.language.takes_classes:
            return False
        codes = _codes(self.files)
        has_class = self.entry in _with_class(codes, Call.of(puzzle))
        return has_class or not re.search(self.language.main, codes[self.entry])

    def wrapped(self, puzzle: Puzzle) -> Self:
        """The program that calls its class. `wrappers` says what that reads and prints."""
        call, language = Call.of(puzzle), self.language
        program, fields = language.for_wrapper(Program(self.files, self.entry), call)
        fields = {
            "CLASS": call.class_name,
            "METHOD": call.method,
            "PARAMETERS": str(len(call.parameters)),
            "TEXT": str(int(puzzle.text)),
        } | fields
        placeholder = re.compile(rf"\bGRIDPROOF_({'|'.join(fields)})\b")
        wrapper = {
            name: placeholder.sub(lambda found: fields[found[1]], (_WRAPPERS / name).read_text())
            for name in language.wrapper
        }
        return replace(self, files={**program.files, **wrapper}, entry=language.wrapper[0])


def _require_one_author(name: str, files: Mapping[str, str]) -> None:
    """In a class's download, one student's `main` would otherwise pass for everyone."""
    students = {found[1] for found in map(_MOODLE_STUDENT.match, files) if found}
    if len(students) > 1:
        problem = f"is the work of {len(students)} students. Unpack it, and judge it as a folder"
        raise InvalidInput(f"{name!r} {problem}.", field="filename")


def _codes(files: Mapping[str, str]) -> dict[str, str]:
    return {path: language_of(path).code(files[path]) for path in sorted(files) if is_source(path)}


def _with_class(codes: Mapping[str, str], call: Call) -> list[str]:
    """The files that define the class. Its method may be in any file."""
    if not any(re.search(rf"\b{call.method}\s*\(", code) for code in codes.values()):
        return []
    definition = re.compile(rf"\b(class|struct)\s+{call.class_name}\b(?!\s*;)")
    return [path for path, code in codes.items() if definition.search(code)]


def _chosen(
    name: str, sources: list[str], classes: list[str], programs: list[str], main: str | None
) -> str:
    """The user's choice settles it, or else the class, the name `main` or the only program."""
    if not sources:
        problem = "is not a .py, .cpp, .c or .java file, and holds none"
        raise InvalidInput(f"{name!r} {problem}.", field="filename")
    units = [path for path in sources if not path.endswith(HEADERS)] or sources
    if main:
        found = called(main, sources)
    else:
        named = [p for p in classes or units if PurePath(p).stem.lower() in ("main", "__main__")]
        found = named or classes or programs or units
    if len(found) == 1:
        return found[0]
    listed = ", ".join((found or units)[:_CANDIDATES_NAMED])
    problem = f"could start in any of {listed}" if found else f"has no {main!r}, but {listed}"
    raise InvalidInput(f"{name!r} {problem}. Choose one with `--main`.", field="main")
