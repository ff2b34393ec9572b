"""Find plug-ins without running any: installed ones, and files on `GRIDPROOF_PUZZLE_PATH`."""

import os
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

ENTRY_POINT_GROUP = "gridproof.puzzles"
#: The name under which a one-file plug-in is imported, whatever its file is called.
MODULE = "gridproof_plugin"

_DEFINITION = re.compile(rb"\bPUZZLE\s*(?::[^=\n]*)?=")
_ID = re.compile(rb"""^[^#\n]*?\b(?:id|\w*ID)\s*=\s*["']([a-z][a-z0-9-]*)["']""", re.MULTILINE)


class PluginSource(NamedTuple):
    id: str
    target: str
    """An entry point's `module:name`, or the path of a file."""
    text: bytes | None = None
    """A file's contents when it was found."""


@cache
def installed() -> list[PluginSource]:
    # The import is slow, and a plug-in on the path does not need it.
    entries = import_module("importlib.metadata").entry_points(group=ENTRY_POINT_GROUP)
    targets = {entry.name: "".join(entry.value.partition("[")[0].split()) for entry in entries}
    return [PluginSource(name, target) for name, target in targets.items()]


def on_path() -> Iterator[PluginSource]:
    """Read afresh each time, so that an edit takes effect at once."""
    for place in _places():
        for path in _files_in(place):
            try:
                text = path.read_bytes()
            except OSError:
                continue  # The error for an unknown puzzle names what cannot be read.
            if _DEFINITION.search(text) or path == place:
                yield PluginSource(_id_in(path, text), str(path.absolute()), text)


def searched() -> list[Path]:
    """The folders and files that decide what `on_path` finds."""
    return [path for place in _places() for path in (place, *_files_in(place))]


def unreadable() -> list[Path]:
    return [place.absolute() for place in _places() if not os.access(place, os.R_OK)]


def _places() -> list[Path]:
    entries = os.environ.get("GRIDPROOF_PUZZLE_PATH", "").split(os.pathsep)
    return [Path(entry).expanduser() for entry in entries if entry]


def _files_in(place: Path) -> list[Path]:
    return sorted(place.glob("[!._]*.py")) if place.is_dir() else [place]


def _id_in(path: Path, text: bytes) -> str:
    """The id as the file spells it out, or else the file's name. The import confirms it."""
    found = _ID.search(_DEFINITION.split(text)[-1]) or _ID.search(text)
    return found[1].decode() if found else path.stem.lower().replace("_", "-")
