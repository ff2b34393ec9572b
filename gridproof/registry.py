"""Find a puzzle by name. The built-in ones never depend on a plug-in's health."""

from typing import TYPE_CHECKING

from gridproof.errors import PluginError, UnknownPuzzle, excerpt
from gridproof.plugins import sources
from gridproof.puzzle import Puzzle
from gridproof.puzzles import click_on_all, collect_all_coins, lilypads

if TYPE_CHECKING:
    from gridproof.plugins.plugin import Plugin

BUILTIN = {p.id: p for p in (collect_all_coins.PUZZLE, click_on_all.PUZZLE, lilypads.PUZZLE)}


def ids() -> list[str]:
    """Every installed puzzle, without importing any plug-in."""
    found = {_folded(source.id): source.id for source in (*sources.installed(), *sources.on_path())}
    return [*BUILTIN, *sorted(name for name in found.values() if not _builtin(name))]


def resolve(name: str) -> str:
    """The id that `name` means: an id or Topcoder's spelling, in any letter case."""
    return (_builtin(name) or _sources_named(name)[0]).id


def get(name: str) -> Puzzle:
    """After an edit, a plug-in gives a new puzzle with new versions."""
    return _builtin(name) or plugin(name).puzzle()


def loaded(name: str) -> Puzzle | None:
    """What `get` would return, or None if that takes waiting for a plug-in's import."""
    return _builtin(name) or plugin(name).loaded


def plugin(name: str) -> "Plugin":
    from gridproof.plugins.plugin import plugin_for  # Most runs need no plug-in.

    source, *rivals = _sources_named(name)
    for rival in rivals:
        if rival.text != source.text:
            raise PluginError(f"Both {source.target} and {rival.target} define {source.id}.")
    return plugin_for(source)


def _builtin(name: str) -> Puzzle | None:
    return BUILTIN.get(name) or {_folded(p.id): p for p in BUILTIN.values()}.get(_folded(name))


def _sources_named(name: str) -> list[sources.PluginSource]:
    """A file on the path hides an installed plug-in of the same name."""
    for find in (sources.on_path, sources.installed):
        if found := [source for source in find() if _folded(source.id) == _folded(name)]:
            return found
    message = f"Unknown puzzle {excerpt(name)}. Choose from {', '.join(ids())}."
    for place in sources.unreadable():
        message += f" GRIDPROOF_PUZZLE_PATH names {place}, which cannot be read."
    raise UnknownPuzzle(message, field="puzzle")


def _folded(name: str) -> str:
    return str(name).replace("-", "").replace("_", "").lower()
