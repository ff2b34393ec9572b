"""Find a puzzle by name. The built-in ones never depend on a plug-in's health."""

import re
from importlib import import_module
from typing import TYPE_CHECKING

from gridproof.errors import PluginError, UnknownPuzzle, excerpt
from gridproof.puzzle import Puzzle
from gridproof.puzzles import click_on_all, collect_all_coins, lilypads

if TYPE_CHECKING:
    from gridproof.plugins.plugin import Plugin
    from gridproof.plugins.sources import PluginSource

BUILTIN = {p.id: p for p in (collect_all_coins.PUZZLE, click_on_all.PUZZLE, lilypads.PUZZLE)}

# Most runs need no plug-in, so these are imported on first use.
_SOURCES, _PLUGINS = "gridproof.plugins.sources", "gridproof.plugins.plugin"


def ids() -> list[str]:
    """Every installed puzzle, without importing any plug-in."""
    sources = import_module(_SOURCES)
    found = {_folded(source.id): source.id for source in (*sources.installed(), *sources.on_path())}
    return [*BUILTIN, *sorted(name for name in found.values() if not _builtin(name))]


def resolve(name: str) -> str:
    """The id that `name` means: an id or Topcoder's spelling, in any letter case."""
    return (_builtin(name) or _sources_named(name)[0]).id


def get(name: str) -> Puzzle:
    """After an edit, a one-file plug-in gives a new puzzle with new versions."""
    return BUILTIN.get(name) or _builtin(name) or plugin(name).puzzle()


def plugin(name: str) -> "Plugin":
    source, *rivals = _sources_named(name)
    for rival in rivals:
        if rival.text != source.text:
            raise PluginError(f"Both {source.target} and {rival.target} define {source.id}.")
    found: Plugin = import_module(_PLUGINS).plugin_for(source)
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
    return re.sub("[-_]", "", str(name)).lower()
