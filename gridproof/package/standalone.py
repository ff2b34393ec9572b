"""Written by `gridproof package`. It needs nothing but Python 3.8 or later.

SOURCES, near the end, has the puzzle's own code and the parts of gridproof that this program
uses. What comes before it imports those, and stands in for the rest of gridproof.
"""

from __future__ import annotations
import __future__

import contextlib
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn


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
    """Return the puzzle that `target` names as `module:name`."""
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
    return puzzle
