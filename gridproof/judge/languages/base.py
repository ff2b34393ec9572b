"""What the judge asks of a language: how to read a source, wrap it, build it and run it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

from gridproof.judge.calls import Call
from gridproof.judge.limits import Limits

# Each alternative matches to the end if it is not closed, so that no text is scanned twice.
STRING = r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?"""


@dataclass(frozen=True)
class Program:
    files: Mapping[str, str]
    """Texts by their relative paths."""
    entry: str
    """The main one of the files."""

    def with_entry_named(self, entry: str) -> Self:
        others = {name: text for name, text in self.files.items() if name != self.entry}
        return replace(self, files=others | {entry: self.files[self.entry]}, entry=entry)


class Language:
    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = ()
    tools: ClassVar[tuple[str, ...]] = ()
    """Compilers or interpreters. The first one that is installed is used."""
    variable: ClassVar[str] = ""
    """The environment variable that names another tool, or adds flags."""
    standards: ClassVar[Mapping[str, str]]
    """The name and the flag of each. They are tried in order until one builds."""
    wrapper: ClassVar[tuple[str, ...]] = ()
    """Files in `wrappers`, beginning with the entry."""
    takes_classes: ClassVar[bool] = True
    driver: ClassVar[str] = ""
    """A file in `drivers`."""
    comment: ClassVar[str] = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
    main: ClassVar[str] = r"\bmain\s*\("
    """Matches the code of a program, as opposed to that of a class."""
    warning: ClassVar[str] = r"(?!)"
    """Finds those of the compiler's lines that warn of undefined behaviour."""
    runtime_seconds: ClassVar[float] = 0
    runtime_megabytes: ClassVar[int] = 0
    runtime_threads: ClassVar[int] = 0
    cheap_processes: ClassVar[int] = 0
    """So many real processes take only seconds, so a range of that size needs no driver."""

    def code(self, text: str) -> str:
        """The text without its comments and strings."""
        return re.sub(f"{self.comment}|{STRING}", " ", text, flags=re.DOTALL)

    def file_name(self, text: str, stem: str) -> str:
        """The name under which a single source is built."""
        return "solution" + self.suffixes[0]

    def needs(self, text: str, name: str, folder: Path) -> Iterable[str]:
        """Paths within `folder` that the file `name` may import or include."""
        return ()

    def belongs(self, text: str, name: str, user: str) -> bool:
        """Whether the file `name`, which `needs` found for the source `user`, is part of it."""
        return True

    def clashing(self, text: str, name: str, rivals: Mapping[str, str]) -> Iterable[str]:
        """Of the sources that could be the main one, those that do not build with `name`."""
        return ()

    def sources(self, program: Program) -> list[str]:
        """The files to hand to a compiler."""
        return [program.entry]

    def for_wrapper(self, program: Program, call: Call) -> tuple[Program, dict[str, str]]:
        """Rename what would clash with the wrapper, and give values for its placeholders."""
        return program, {}

    def compile(self, tool: str, program: Program, folder: Path) -> list[str]:
        raise NotImplementedError

    def run(self, tool: str, program: Program, folder: Path, limits: Limits) -> list[str]:
        raise NotImplementedError

    def drive(self, tool: str, folder: Path, limits: Limits) -> list[str]:
        raise NotImplementedError


class Script(Language):
    """A folder with a `run` script, and perhaps a `build` script, as in a Kattis package."""

    name = "Script"
    takes_classes = False
    tools = ("sh",)
    standards: ClassVar = {"its build script says": ""}

    def compile(self, tool: str, program: Program, folder: Path) -> list[str]:
        return [tool, "-c", "if [ -f build ]; then ./build; fi"]

    def run(self, tool: str, program: Program, folder: Path, limits: Limits) -> list[str]:
        return [str(folder / "run")]
