"""Find a puzzle by name. The built-in ones never depend on a plug-in's health."""

import re
from functools import cache

from gridproof.errors import UnknownPuzzle, excerpt
from gridproof.puzzle import Puzzle
from gridproof.puzzles import click_on_all, collect_all_coins, lilypads

ENTRY_POINT_GROUP = "gridproof.puzzles"

BUILTIN = {p.id: p for p in (collect_all_coins.PUZZLE, click_on_all.PUZZLE, lilypads.PUZZLE)}


def ids() -> list[str]:
    """Every installed puzzle, without importing any plug-in."""
    return [*BUILTIN, *sorted(_plugin_targets())]


def resolve(name: str) -> str:
    """The id that `name` means: an id or Topcoder's spelling, in any letter case."""
    for known in (BUILTIN.keys, _plugin_targets):
        for puzzle_id in known():
            if _folded(puzzle_id) == _folded(name):
                return puzzle_id
    message = f"Unknown puzzle {excerpt(name)}. Choose from {', '.join(ids())}."
    raise UnknownPuzzle(message, field="puzzle")


def get(name: str) -> Puzzle:
    if name in BUILTIN:
        return BUILTIN[name]
    puzzle_id = resolve(name)
    if puzzle_id in BUILTIN:
        return BUILTIN[puzzle_id]
    from gridproof.engine import plugin_process  # deferred: most runs need no plug-in

    return plugin_process.process_for(puzzle_id, _plugin_targets()[puzzle_id]).puzzle()


@cache
def _plugin_targets() -> dict[str, str]:
    from importlib.metadata import entry_points  # deferred: it is slow to import

    taken = {_folded(puzzle_id) for puzzle_id in BUILTIN}
    found = entry_points(group=ENTRY_POINT_GROUP)
    return {entry.name: entry.value for entry in found if _folded(entry.name) not in taken}


def _folded(name: str) -> str:
    return re.sub("[-_]", "", str(name)).lower()
