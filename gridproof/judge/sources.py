"""A solution's source text, as a contest would have received it."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Self

from gridproof.engine.sweeping import engine_for
from gridproof.errors import InvalidInput, MalformedAnswer
from gridproof.judge.languages import SUFFIXES, Language
from gridproof.judge.limits import MEGABYTE
from gridproof.puzzle import Puzzle
from gridproof.reading.text import decode

_SOURCE_BYTES = 64 * MEGABYTE
_CUT_BEGINS = re.compile(r"\s*(//+|#+|/\*+)\s*(BEGIN CUT HERE|CUT begin)\b")
_CUT_ENDS = re.compile(r"\s*(//+|#+|/\*+)\s*(END CUT HERE|CUT end)\b")
# Each alternative matches to the end if it is not closed, so that no text is scanned twice.
_COMMENT_OR_STRING = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?""", re.DOTALL
)


def class_name(puzzle: Puzzle) -> str:
    return "".join(word.capitalize() for word in puzzle.id.split("-"))


def as_argument(name: str) -> str:
    """A source's name as a word of a command, where it must not look like an option."""
    return f"./{name}" if name.startswith("-") else name


def language_of(name: str) -> Language:
    if language := SUFFIXES.get(PurePath(name).suffix.lower()):
        return language
    raise InvalidInput(
        f"{name!r} is not a .py, .cpp or .java file. To run a program on this machine, put its "
        "command after --, as in: gridproof judge PUZZLE -- ./solution",
        field="filename",
    )


@dataclass(frozen=True)
class Source:
    name: str
    """The path or file name by which its author knows it."""
    language: Language
    text: str

    @classmethod
    def read(cls, path: Path) -> Self:
        language_of(str(path))
        try:
            with path.open("rb") as file:
                data = file.read(_SOURCE_BYTES + 1)
        except OSError as error:
            raise InvalidInput(f"Cannot read {str(path)!r}: {error.strerror}.") from None
        if len(data) > _SOURCE_BYTES:
            raise InvalidInput(f"{str(path)!r} is larger than {_SOURCE_BYTES // MEGABYTE} MB.")
        return cls.of(str(path), data)

    @classmethod
    def of(cls, name: str, data: bytes) -> Self:
        language = language_of(name)
        try:
            return cls(name, language, _without_cut_regions(decode(data)))
        except MalformedAnswer as error:
            raise InvalidInput(f"Cannot read {name!r}. {error}") from None

    def has_class(self, puzzle: Puzzle) -> bool:
        """Whether it seems to define the Topcoder class and its method."""
        code, method = self._code(), engine_for(puzzle).topcoder_method
        patterns = (rf"\b(class|struct)\s+{class_name(puzzle)}\b", rf"\b{method}\s*\(")
        return all(re.search(pattern, code) for pattern in patterns)

    def file_name(self) -> str:
        """The name for a copy. It never comes from an upload's file name."""
        pattern = self.language.file_named_after
        named = pattern and re.search(pattern, _outside_braces(self._code()), re.ASCII)
        return (named[1] if named else "solution") + self.language.suffixes[0]

    def _code(self) -> str:
        return _COMMENT_OR_STRING.sub(" ", self.text)


def _without_cut_regions(text: str) -> str:
    """Blank what editor plug-ins remove before they submit. Every line keeps its number."""
    lines = re.split("\r\n|\r|\n", text)
    begin = None
    for number, line in enumerate(lines):
        if begin is None and _CUT_BEGINS.match(line):
            begin = number
        elif begin is not None and _CUT_ENDS.match(line):
            lines[begin : number + 1] = [""] * (number + 1 - begin)
            begin = None
    return "\n".join(lines)


def _outside_braces(code: str) -> str:
    depth, outside = 0, []
    for piece in re.split("([{}])", code):
        depth += (piece == "{") - (piece == "}")
        if depth == 0:
            outside.append(piece)
    return " ".join(outside)
