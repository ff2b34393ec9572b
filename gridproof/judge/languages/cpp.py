"""C++ and C."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import ClassVar

from gridproof.judge.calls import Call
from gridproof.judge.languages.base import Language, Program
from gridproof.judge.limits import Limits

HEADERS = (".h", ".hpp")
_UNDEFINED = (
    "return-type|uninitialized|array-bounds|sequence-point|return-local-addr|div-by-zero|overflow|"
    "shift-count-overflow|shift-count-negative|aggressive-loop-optimizations|stringop-overflow|"
    "unsequenced|return-stack-address"
)


class Cpp(Language):
    name = "C++"
    suffixes: ClassVar[tuple[str, ...]] = (".cpp", ".cc", ".cxx", ".c++", ".hpp", ".h")
    tools = ("g++", "clang++", "c++")
    variable = "CXX"
    # C++17 brought names such as std::data, which clash with the globals of older solutions.
    standards: ClassVar = {f"C++{year}": f"-std=gnu++{year}" for year in (17, 11, 14, 20)}
    wrapper = ("gridproof_main.cpp", "gridproof_call.cpp", "gridproof_call.hpp")
    driver = "gridproof_driver.hpp"
    warning = rf"warning: .*\[-W({_UNDEFINED})"
    cheap_processes = 1000

    def needs(self, text: str, name: str, folder: Path) -> Iterable[str]:
        included = re.findall(r'(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', text)
        return [posixpath.normpath(PurePath(name).parent / path) for path in included]

    def clashing(self, text: str, name: str, rivals: Mapping[str, str]) -> Iterable[str]:
        return rivals.keys() - set(self.needs(text, name, Path()))

    def sources(self, program: Program) -> list[str]:
        texts = program.files.items()
        included = {path for name, text in texts for path in self.needs(text, name, Path())}
        return sorted(name for name in program.files.keys() - included if _is_unit(name))

    def for_wrapper(self, program: Program, call: Call) -> tuple[Program, dict[str, str]]:
        """The wrapper includes the solution, which must not be compiled by itself as well."""
        header = program.entry + ".h" * _is_unit(program.entry)
        arguments = ", ".join(f"parameters[{i}]" for i in range(len(call.parameters)))
        return program.with_entry_named(header), {"ENTRY": header, "ARGUMENTS": arguments}

    def compile(self, tool: str, program: Program, folder: Path) -> list[str]:
        flags = "-O2 -pthread -Wno-narrowing -Wreturn-type -Wuninitialized -Warray-bounds "
        flags += "-Wsequence-point -DONLINE_JUDGE -o gridproof-solution"
        flags += f' -DGRIDPROOF_DRIVER="{self.driver}"' * (self.driver in program.files)
        sources = [str(folder / name) for name in self.sources(program)]
        return [tool, *flags.split(), *sources, "-lm"]

    def run(self, tool: str, program: Program, folder: Path, limits: Limits) -> list[str]:
        return [str(folder / "gridproof-solution")]

    def drive(self, tool: str, folder: Path, limits: Limits) -> list[str]:
        # Symbols that were bound only when first used would be bound again in every case.
        return ["env", "GRIDPROOF_DRIVE=1", "LD_BIND_NOW=1", str(folder / "gridproof-solution")]


class C(Cpp):
    name = "C"
    suffixes = (".c",)
    tools = ("gcc", "clang", "cc")
    variable = "CC"
    standards: ClassVar = {"C17": "-std=gnu17"}
    takes_classes = False


def _is_unit(name: str) -> bool:
    return name.lower().endswith(Cpp.suffixes + C.suffixes) and not name.lower().endswith(HEADERS)
