"""Work out a plug-in's versions from its files, since nobody remembers to raise a number.

This runs in the plug-in's process, once the plug-in has been imported.
"""

import dataclasses
import hashlib
import os
import re
import sys
import time
from contextlib import suppress
from importlib import util
from pathlib import Path
from zipimport import zipimporter

from gridproof.plugins.sources import PluginSource
from gridproof.puzzle import Puzzle

_STANDARD_LIBRARY = Path(os.__file__).parent
_INSTALLED = re.compile("/(site|dist)-packages/")


def versioned(puzzle: Puzzle, source: PluginSource, paths: list[Path]) -> Puzzle:
    """The versions that the plug-in states go into those that it gets."""
    code = source.text or b""
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            code += b"\0" + bytes(Path(path.name)) + hashlib.file_digest(file, "sha256").digest()

    def version(stated: int) -> int:
        digest = hashlib.sha256(code if stated == 1 else b"%b\0%d" % (code, stated)).digest()
        return int.from_bytes(digest) % (2**31 - 1) + 1

    solver, validator = version(puzzle.solver_version), version(puzzle.validator_version)
    return dataclasses.replace(puzzle, solver_version=solver, validator_version=validator)


def dependencies(puzzle: Puzzle, source: PluginSource, imported: set[str]) -> list[Path]:
    """The files and folders that count as the plug-in, besides the text of a one-file plug-in."""
    if isinstance(puzzle.depends_on, str):
        raise TypeError(f"depends_on must be a list, such as [{puzzle.depends_on!r}]")
    own_file, names = source.target, set(filter(_is_own_code, imported))
    if source.text is None:
        module = source.target.partition(":")[0]
        own_file = str(sys.modules[module].__file__)
        names |= _distributed_with(module.partition(".")[0])
    paths = [path for name in sorted(names) for path in _code_of(name)]
    for name in puzzle.depends_on:
        if not (path := Path(own_file).parent / name).exists():
            raise FileNotFoundError(f"depends_on names {path}, which does not exist")
        paths += [path, *_below(path)]
    return paths


def _is_own_code(name: str) -> bool:
    """Whether it is a top-level module or package that is neither Python's own nor installed."""
    if "." in name or not (spec := getattr(sys.modules[name], "__spec__", None)):
        return False
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations or []
    return any(
        not Path(place).is_relative_to(_STANDARD_LIBRARY) and not _INSTALLED.search(place)
        for place in map(str, places)
    )


def _distributed_with(package: str) -> set[str]:
    """The package, and the others of its distribution."""
    from importlib import metadata  # This is slow, and a plug-in on the path does not need it.

    owners = metadata.packages_distributions()
    others = {
        name for name in owners if name.isidentifier() and owners[name] == owners.get(package)
    }
    return others | {package}


def _code_of(name: str) -> list[Path]:
    """All files of a package count, since a function may import one of them later."""
    if not (spec := util.find_spec(name)):
        return []
    if isinstance(spec.loader, zipimporter):
        return [Path(spec.loader.archive)]
    folders = spec.submodule_search_locations or []
    inside = [path for folder in folders for path in _below(Path(folder))]
    paths = [path for path in inside or [Path(spec.origin or "")] if path.suffix in (".py", ".so")]
    for path in paths:
        # Python would miss a second edit of the same size within a second, and run the old code.
        if 0 <= time.time() - path.stat().st_mtime < 2:
            with suppress(OSError):
                Path(util.cache_from_source(path)).unlink()
    return paths


def _below(folder: Path) -> list[Path]:
    """Without what editors and Python leave there."""
    found = (path for path in folder.glob("[!.]*") if path.name != "__pycache__")
    return [each for path in sorted(found) for each in (path, *_below(path))]
