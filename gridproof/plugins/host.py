"""The child process, which imports one plug-in and runs functions on its puzzle for the parent.

Each request is a pickled function and its arguments. Each reply is what that returned, or the
exception that it raised. Pickle is safe here, because a plug-in runs as the same user anyway.

The one argument is the descriptor of a file that the parent reads if a call fails, even by ending
this process. It names the plug-in's function that is under way, and the instance.
"""

import dataclasses
import gc
import mmap
import os
import pickle
import pkgutil
import select
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from gridproof.errors import GridproofError
from gridproof.plugins import versions
from gridproof.plugins.guard import Guard
from gridproof.plugins.sources import MODULE, PluginSource
from gridproof.puzzle import Puzzle
from gridproof.space.values import ascending

#: Python refuses to read or write longer integers, since the time for that grows as the square.
MAX_ANSWER_DIGITS = 100_000

_NOT_THE_PLUGINS = {"__main__", "gridproof", "db", "workers", *sys.stdlib_module_names}


def main(descriptor: int) -> None:
    # From now on, the plug-in finds stdin empty and prints to stderr.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    gc.set_threshold(100_000)  # Solvers and validators make many tuples, but hardly any cycles.
    sys.set_int_max_str_digits(MAX_ANSWER_DIGITS)
    threading.Thread(target=_end_with_parent, args=(requests.fileno(),), daemon=True).start()
    under_way, puzzle = mmap.mmap(descriptor, 0), None

    def reply(function: Callable[..., Any], *arguments: Any) -> None:
        try:
            value = function(*arguments)
        except Exception as error:
            value = error if isinstance(error, GridproofError) else RuntimeError(_summary(error))
        pickle.dump(value, replies)
        replies.flush()

    def load(source: PluginSource, seconds: float) -> tuple[dict[str, Any], list[Path]]:
        nonlocal puzzle
        guard, known = Guard(under_way, seconds), set(sys.modules)
        own = guard.around("import", _import, lambda puzzle: puzzle)(source)
        paths = versions.dependencies(own, source, imported=sys.modules.keys() - known)
        puzzle = guard.puzzle(versions.versioned(own, source, paths))
        return _describe(puzzle), paths

    with suppress(EOFError, BrokenPipeError):  # The parent is gone.
        reply(load, *pickle.load(requests))
        while True:
            function, arguments = pickle.load(requests)
            reply(function, puzzle, *arguments)


def _end_with_parent(requests: int) -> None:
    """One request can take an hour, and must not go on after its sender has been killed."""
    hangup = select.poll()
    hangup.register(requests, select.POLLHUP)
    hangup.poll()
    os._exit(0)


def _describe(puzzle: Puzzle) -> dict[str, Any]:
    """The puzzle's fields as plain data, with an Ellipsis in the place of each function."""

    def plain(value: object) -> object:
        return ... if callable(value) else value

    fields = {f.name: plain(getattr(puzzle, f.name)) for f in dataclasses.fields(Puzzle)}
    if isinstance(puzzle.parameters, Mapping):
        given = puzzle.parameters.items()
        fields["parameters"] = {name: ... if callable(v) else ascending(v) for name, v in given}
    return fields | {"samples": puzzle.examples}


def module_texts(_: Puzzle, target: str) -> dict[str, str]:
    """The text of each module of an installed plug-in's package that has been imported."""
    package = target.partition(":")[0].partition(".")[0]
    own = {name: m for name, m in sys.modules.items() if name.partition(".")[0] == package}
    return {name: _text_of(module) for name, module in own.items()}


def _text_of(module: ModuleType) -> str:
    """It is empty for a compiled module, and for one that was made at run time."""
    spec: Any = module.__spec__
    return (spec and spec.loader.get_source(spec.name)) or ""


def _import(source: PluginSource) -> Puzzle:
    if source.text is None:
        puzzle = pkgutil.resolve_name(source.target)
    else:
        module = sys.modules[MODULE] = ModuleType(MODULE)
        module.__file__ = source.target
        exec(compile(source.text, source.target, "exec"), vars(module))
        if (puzzle := getattr(module, "PUZZLE", None)) is None:
            raise NameError(f"{source.target} defines no PUZZLE")
    if not isinstance(puzzle, Puzzle):
        raise TypeError(f"{source.target} gives a {type(puzzle).__name__}, not a gridproof.Puzzle")
    if puzzle.id != source.id:
        mend = "name the entry point so" if source.text is None else f'write id="{puzzle.id}"'
        raise ValueError(f"its id is {puzzle.id!r}, not {source.id!r}: {mend}")
    try:
        puzzle.examples  # noqa: B018 (Reading them checks them.)
    except GridproofError as error:
        raise ValueError(f"one of its samples is no instance. {error}") from None
    return puzzle


def _summary(error: Exception) -> str:
    """Name the line of the plug-in's own code at which it happened, if there is one."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in _NOT_THE_PLUGINS:
            place = f" ({Path(frame.f_code.co_filename).name}:{line})"
    return f"{type(error).__name__}: {str(error)[:500]}{place}"


if __name__ == "__main__":
    main(int(sys.argv[1]))
