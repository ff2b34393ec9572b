"""Write validators and submissions as single Python files that run without gridproof.

Each is one file because DOMjudge keeps no sub-folders in a validator.
"""

import ast
import inspect
import sys
import textwrap
from importlib import import_module, metadata
from pathlib import Path

from gridproof import registry
from gridproof.package import standalone
from gridproof.plugins.sources import MODULE
from gridproof.puzzle import Impossible, Layout, Puzzle

#: A script reads files and weighs scores with the very code that the judge uses.
_SHARED_MODULES = (
    "gridproof.errors",
    "gridproof.verdict",
    "gridproof.judge.formats",
    "gridproof.package.programs",
    "gridproof.reading.notation",
    "gridproof.reading.text",
)

#: A built-in solver needs NumPy, so this follows the same construction in plain Python.
_BUILTIN = """\
from gridproof import Puzzle
from {package}.validator import validate


def solve(R, C, **start):
    from {package}.construction import is_impossible, route

    if is_impossible(R, C):
        return []
    cells = [
        (leg.row(line, p), leg.col(line, p))
        for leg in route(R, C, **start)
        for line in range(leg.lines)
        for p in range(leg.length)
    ]
    return {numbers}


PUZZLE = Puzzle(parameters={parameters!r}, solve=solve, validate=validate)
"""
_NUMBERS = {1: "[r * C + c for r, c in cells]", 2: "[n for cell in cells for n in cell]"}


def program(puzzle: Puzzle, name: str, function: str, *arguments: object) -> dict[str, str | bytes]:
    """The files of a program that calls a function of `programs`.

    `build` and `run` make a judge use `python3` and not PyPy, and none of its installed libraries.
    """
    module = puzzle_sources(puzzle)[1].partition(":")[0]
    return {
        **(puzzle.apply(_dependencies, module) if puzzle.depends_on else {}),
        name: script(puzzle, function, *arguments),
        "build": "#!/bin/sh\n# There is nothing to compile.\n",
        "run": f'#!/bin/sh\nexec python3 -E -S "$(dirname "$0")/{name}" "$@"\n',
    }


def puzzle_sources(puzzle: Puzzle) -> tuple[dict[str, str], str]:
    """The text of each of the puzzle's modules, and where its `Puzzle` is, as `module:name`."""
    if not (builtin := registry.BUILTIN.get(puzzle.id)):
        return registry.plugin(puzzle.id).module_texts()
    names = [f"{builtin.package}.validator", f"{builtin.package}.construction"]
    names += ["gridproof.puzzles.rejections", "gridproof.puzzles.route"]
    main = _BUILTIN.format(**vars(builtin), numbers=_NUMBERS[builtin.numbers_per_move])
    return {MODULE: main, **{name: _text_of(name) for name in names}}, f"{MODULE}:PUZZLE"


def script(puzzle: Puzzle, function: str, *arguments: object) -> str:
    sources, target = puzzle_sources(puzzle)
    sources = sources | {name: _text_of(name) for name in _SHARED_MODULES}
    sources |= _library("webencodings")  # `text` decodes with it.
    classes = map(inspect.getsource, (Impossible, Layout))
    sources["gridproof.puzzle"] = "\n\n".join(["from dataclasses import dataclass\n", *classes])
    for name in list(sources):
        while name := name.rpartition(".")[0]:
            sources.setdefault(name, "")
    libraries = {name for text in sources.values() for name in _imports(text)}
    libraries -= {*sources, *sys.stdlib_module_names}
    entries = [f"    {name!r}: None,\n" for name in sorted(libraries)]
    entries += [f"    {name!r}: {_literal(text)},\n" for name, text in sorted(sources.items())]
    return (
        f"#!/usr/bin/env python3\n{inspect.getsource(standalone)}\n\n"
        f"SOURCES = {{\n{''.join(entries)}}}\n\n"
        f"puzzle = load(SOURCES, {target!r}, impossible_word={puzzle.impossible_word!r})\n"
        f"from gridproof.package.programs import Format, {function}\n"
        f"sys.exit({function}({', '.join(['Format(puzzle)', *map(repr, arguments)])}))\n"
    )


def _dependencies(puzzle: Puzzle, module: str) -> dict[str, bytes]:
    """Those of `depends_on` that lie right beside the plug-in. This runs in its process."""
    beside = Path(str(sys.modules[module].__file__)).parent.iterdir()
    return {f.name: f.read_bytes() for f in beside if f.name in puzzle.depends_on and f.is_file()}


def _library(name: str) -> dict[str, str]:
    """The modules of a library that is plain Python and has been imported, and its licence."""
    modules = {n: _text_of(n) for n in sorted(sys.modules) if n.partition(".")[0] == name}
    licences = [file.read_text() for file in metadata.files(name) or () if file.name == "LICENSE"]
    return modules | {name: textwrap.indent("".join(licences), "# ") + modules[name]}


def _imports(text: str) -> set[str]:
    """The packages that a module imports whatever happens: not in a function, nor under `try`."""
    names = []
    for statement in ast.parse(text).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            names.append(statement.module)
    return {name.partition(".")[0] for name in names}


def _text_of(module: str) -> str:
    return inspect.getsource(import_module(module))


def _literal(text: str) -> str:
    """Keep the lines as they are, so that the jury can read and edit them."""
    return "'''" + text.replace("\\", "\\\\").replace("'''", r"\'\'\'") + "\n'''"
