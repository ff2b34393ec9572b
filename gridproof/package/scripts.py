"""Write validators and submissions as single Python files that run without gridproof."""

import ast
import inspect
import sys
from importlib import import_module
from importlib.util import decode_source
from pathlib import Path

from gridproof import registry
from gridproof.plugins.host import MODULE
from gridproof.space import Domain

_HERE = Path(__file__).parent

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


class Scripts:
    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._sources, self._target = _puzzle_sources(domain.puzzle.id)

    def input_validator(self) -> str:
        return self._script(f"validate_input(puzzle, {self._domain.rows}, {self._domain.cols})")

    def output_validator(self) -> str:
        return self._script("validate_output(puzzle)")

    def own_solver(self) -> str:
        return self._script("answer_with(puzzle, puzzle.solve)")

    def around_class(self, path: Path, text: str, class_name: str, method: str) -> str:
        """As a module, so that its own tests under `if __name__ == "__main__"` do not run."""
        instance = f"importlib.import_module('solution').{class_name}()"
        solve = f"lambda **case: {instance}.{method}(*case.values())"
        return self._script(f"answer_with(puzzle, {solve})", _with_neighbours(path.parent, text))

    def around_program(self, command: list[str]) -> str:
        """Translates between a contest's format and a program that speaks the plain one."""
        return self._script(f"answer_with(puzzle, lambda **case: run_program({command}, case))")

    def _script(self, call: str, more: dict[str, str] | None = None) -> str:
        sources = {
            "gridproof.verdict": _text_of("gridproof.verdict"),
            **self._sources,
            **(more or {}),
        }
        for name in list(sources):
            while name := name.rpartition(".")[0]:
                sources.setdefault(name, "")
        sources.pop("gridproof")  # the script makes its own
        libraries = {name for text in sources.values() for name in _imports(text)}
        libraries -= {"gridproof", *sources, *sys.stdlib_module_names}
        entries = [f"    {name!r}: None,\n" for name in sorted(libraries)]
        entries += [f"    {name!r}: {_literal(text)},\n" for name, text in sorted(sources.items())]
        return (
            f"#!/usr/bin/env python3\n{(_HERE / 'standalone.py').read_text('utf-8')}\n\n"
            f"SOURCES = {{\n{''.join(entries)}}}\n\n"
            f"puzzle = load(SOURCES, {self._target!r})\n"
            f"sys.exit({call})\n"
        )


def with_launcher(path: str, script: str) -> dict[str, str]:
    """The script, and the two files that make a judge run it with `python3` and not with PyPy."""
    folder, _, name = path.rpartition("/")
    return {
        path: script,
        f"{folder}/build": "#!/bin/sh\n# There is nothing to compile.\n",
        f"{folder}/run": f'#!/bin/sh\nexec python3 "$(dirname "$0")/{name}" "$@"\n',
    }


def _puzzle_sources(puzzle_id: str) -> tuple[dict[str, str], str]:
    """The text of each module that the puzzle consists of, and where in them its `Puzzle` is."""
    if puzzle := registry.BUILTIN.get(puzzle_id):
        names = [f"{puzzle.package}.validator", f"{puzzle.package}.construction"]
        names += ["gridproof.puzzles.rejections", "gridproof.puzzles.route"]
        main = _BUILTIN.format(**vars(puzzle), numbers=_NUMBERS[puzzle.numbers_per_move])
        return {MODULE: main, **{name: _text_of(name) for name in names}}, f"{MODULE}:PUZZLE"
    process = registry.plugin(puzzle_id).process
    if process.source.text is not None:
        return {MODULE: decode_source(process.source.text)}, f"{MODULE}:PUZZLE"
    return process.call(["sources"], [{}])[0], process.source.target


def _with_neighbours(folder: Path, text: str) -> dict[str, str]:
    """A solution, and the files beside it that it imports."""
    sources, unread = {"solution": text}, [text]
    while unread:
        for name in _imports(unread.pop()) - sources.keys():
            if (path := folder / f"{name}.py").is_file():
                sources[name] = decode_source(path.read_bytes())
                unread.append(sources[name])
    return sources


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
    """Keeps the lines as they are, so that the jury can read and edit them."""
    return "'''" + text.replace("\\", "\\\\").replace("'''", r"\'\'\'") + "\n'''"
