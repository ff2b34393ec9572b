"""Find plug-ins without running any: installed ones, and files on `GRIDPROOF_PUZZLE_PATH`."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from gridproof.plugins.watch import Watch

ENTRY_POINT_GROUP = "gridproof.puzzles"
#: The name under which a one-file plug-in is imported, whatever its file is called.
MODULE = "gridproof_plugin"

_DEFINITION = re.compile(rb"\bPUZZLE\s*(?::[^=\n]*)?=")
_ID = re.compile(rb"""^[^#\n]*?\b(?:id|\w*ID)\s*=\s*["']([a-z][a-z0-9-]*)["']""", re.MULTILINE)
#: Some file systems round their times to this, so a newer file can change without a new time.
_ROUNDING_SECONDS = 2

#: For each search path: the state in which its files were read, and what they defined.
_known: "dict[str, tuple[Watch, list[PluginSource]]]" = {}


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


def on_path() -> list[PluginSource]:
    """An edit takes effect at once, but unchanged files are not read again."""
    setting = os.environ.get("GRIDPROOF_PUZZLE_PATH", "")
    if (known := _known.get(setting)) and known[0].is_unchanged():
        return known[1]
    began, watch = time.time(), Watch(p for place in _places() for p in (place, *_files_in(place)))
    found = [source for place in _places() for source in _sources_in(place)]
    if watch.changed_at < began - _ROUNDING_SECONDS:
        _known[setting] = watch, found
    return found


def unreadable() -> list[Path]:
    return [place.absolute() for place in _places() if not os.access(place, os.R_OK)]


def _places() -> list[Path]:
    entries = os.environ.get("GRIDPROOF_PUZZLE_PATH", "").split(os.pathsep)
    return [Path(entry).expanduser() for entry in entries if entry]


def _files_in(place: Path) -> list[Path]:
    return sorted(place.glob("[!._]*.py")) if place.is_dir() else [place]


def _sources_in(place: Path) -> Iterator[PluginSource]:
    for path in _files_in(place):
        with suppress(OSError):  # The error for an unknown puzzle names what cannot be read.
            if _DEFINITION.search(text := path.read_bytes()) or path == place:
                yield PluginSource(_id_in(path, text), str(path.absolute()), text)


def _id_in(path: Path, text: bytes) -> str:
    """The id as the file spells it out, or else the file's name. The import confirms it."""
    found = _ID.search(_DEFINITION.split(text)[-1]) or _ID.search(text)
    return found[1].decode() if found else path.stem.lower().replace("_", "-")
