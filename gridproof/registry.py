"""Find a puzzle by name. The built-in ones never depend on a plug-in's health."""

import os
import time
from importlib import import_module
from typing import TYPE_CHECKING

from gridproof.errors import PluginError, UnknownPuzzle, excerpt
from gridproof.plugins.watch import Watch
from gridproof.puzzle import Puzzle
from gridproof.puzzles import click_on_all, collect_all_coins, lilypads

if TYPE_CHECKING:
    from gridproof.plugins.plugin import Plugin
    from gridproof.plugins.sources import PluginSource

BUILTIN = {p.id: p for p in (collect_all_coins.PUZZLE, click_on_all.PUZZLE, lilypads.PUZZLE)}

# Most runs need no plug-in, so these are imported on first use.
_SOURCES, _PLUGINS = "gridproof.plugins.sources", "gridproof.plugins.plugin"
#: Some file systems round their times to this, so a newer file can change without a new time.
_ROUNDING_SECONDS = 2

#: By name: the path that was searched, its files at that time, and the plug-in that was found.
_found: "dict[str, tuple[str | None, Watch, Plugin]]" = {}


def ids() -> list[str]:
    """Every installed puzzle, without importing any plug-in."""
    sources = import_module(_SOURCES)
    found = {_folded(source.id): source.id for source in (*sources.installed(), *sources.on_path())}
    return [*BUILTIN, *sorted(name for name in found.values() if not _builtin(name))]


def resolve(name: str) -> str:
    """The id that `name` means: an id or Topcoder's spelling, in any letter case."""
    return (_builtin(name) or _sources_named(name)[0]).id


def get(name: str) -> Puzzle:
    """After an edit, a plug-in gives a new puzzle with new versions."""
    return loaded(name) or plugin(name).puzzle()


def loaded(name: str) -> Puzzle | None:
    """What `get` would return, or None if that takes reading files or waiting for a plug-in."""
    if name in BUILTIN or (known := _found.get(_folded(name))) is None:
        return BUILTIN.get(name) or _builtin(name)
    path, watch, found = known
    is_same = path == os.environ.get("GRIDPROOF_PUZZLE_PATH") and watch.is_unchanged()
    return found.loaded if is_same and found.is_current() else None


def plugin(name: str) -> "Plugin":
    began, watch = time.time(), Watch(import_module(_SOURCES).searched())
    source, *rivals = _sources_named(name)
    for rival in rivals:
        if rival.text != source.text:
            raise PluginError(f"Both {source.target} and {rival.target} define {source.id}.")
    found: Plugin = import_module(_PLUGINS).plugin_for(source)
    if watch.changed_at < began - _ROUNDING_SECONDS:
        _found[_folded(name)] = os.environ.get("GRIDPROOF_PUZZLE_PATH"), watch, found
    return found


def _builtin(name: str) -> Puzzle | None:
    return next((p for p in BUILTIN.values() if _folded(p.id) == _folded(name)), None)


def _sources_named(name: str) -> "list[PluginSource]":
    """A file on the path hides an installed plug-in of the same name."""
    sources = import_module(_SOURCES)
    for find in (sources.on_path, sources.installed):
        if found := [source for source in find() if _folded(source.id) == _folded(name)]:
            return found
    message = f"Unknown puzzle {excerpt(name)}. Choose from {', '.join(ids())}."
    for place in sources.unreadable():
        message += f" GRIDPROOF_PUZZLE_PATH names {place}, which cannot be read."
    raise UnknownPuzzle(message, field="puzzle")


def _folded(name: str) -> str:
    return str(name).replace("-", "").replace("_", "").lower()
