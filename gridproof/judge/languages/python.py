"""Python."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import ClassVar

from gridproof.judge.calls import Call
from gridproof.judge.languages.base import Language, Program
from gridproof.judge.limits import Limits


class Python(Language):
    name = "Python"
    suffixes = (".py",)
    standards: ClassVar = {"Python 3": ""}
    wrapper = ("main.py",)
    driver = "gridproof_driver.py"
    comment = r"""#[^\n]*|'''.*?(?:'''|\Z)|""" + r'""".*?(?:"""|\Z)'
    main = r"\b(print|stdout|write|input|stdin|main)\b"
    runtime_seconds = 0.1

    def needs(self, text: str, name: str, folder: Path) -> Iterator[str]:
        for statement in re.findall(r"\b(?:from|import)[ \t]+([\w., \t]+)", self.code(text)):
            for module in re.findall(r"\w{1,100}", statement):
                yield f"{module}.py"
                for path in folder.glob(f"{module}/**/*.py"):
                    yield path.relative_to(folder).as_posix()

    def for_wrapper(self, program: Program, call: Call) -> tuple[Program, dict[str, str]]:
        """The entry gets a name that can be imported, and that is not the wrapper's."""
        path = PurePath(program.entry)
        stem = re.sub(r"\W", "_", path.stem) + "_" * (program.entry == "main.py")
        entry = path.with_name(f"{stem}.py").as_posix()
        module = entry.removesuffix(".py").replace("/", ".")
        return program.with_entry_named(entry), {"MODULE": module}

    def compile(self, tool: str, program: Program, folder: Path) -> list[str]:
        check = "import sys; sys.tracebacklimit = 0; path = sys.argv[1]; "
        check += "compile(open(path, 'rb').read(), path, 'exec')"
        return [tool, "-I", "-S", "-c", check, str(folder / program.entry)]

    def run(self, tool: str, program: Program, folder: Path, limits: Limits) -> list[str]:
        return [tool, "-B", str(folder / program.entry)]

    def drive(self, tool: str, folder: Path, limits: Limits) -> list[str]:
        return [tool, "-B", str(folder / self.driver)]
