"""The driver for Python. `__init__.py` describes the protocol. It runs as a script.

Each case runs the solution's modules anew, which resets everything that they define. So the driver
takes only a solution whose code shows that it changes nothing else, such as another module.
"""

import ast
import builtins
import mmap
import os
import struct
import sys
import time
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_ANSWERS_FILE, _ANSWERS_OFFSET = 3, 2**18
_COUNT, _RECORD = struct.Struct("=q"), struct.Struct("=3q")

#: Calling into these modules leaves no trace that a later case could see. `random` is reseeded.
_STATELESS = """__future__ abc array bisect cmath collections copy dataclasses enum fractions
functools heapq itertools math operator random re statistics string typing"""
#: Of any other module, only these names may be used. The recursion limit is reset.
_HARMLESS = """sys.maxsize sys.setrecursionlimit sys.stderr sys.stdout
time.monotonic time.perf_counter time.time"""
#: These reach files, or attributes whose names the code does not show.
_UNCHECKABLE = """breakpoint compile delattr eval exec getattr globals locals open setattr vars
__builtins__ __import__ __loader__ __spec__"""


def main() -> None:
    wrapper = import_module("main")
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    file = mmap.mmap(_ANSWERS_FILE, 0)
    solve = _fresh_solver(wrapper.MODULE, wrapper.CLASS, wrapper.METHOD)
    pack = _pack_text if wrapper.ANSWERS_ARE_TEXT else _pack_numbers
    for request in requests:
        turn, *stretches = map(int, request.split())
        now, end = time.process_time_ns(), _ANSWERS_OFFSET
        deadline = now + turn
        for i, parameters in enumerate(_cases(stretches, wrapper.PARAMETERS)):
            number_bytes, answer = pack(solve(parameters))
            file[end : end + len(answer)] = answer
            end += (len(answer) + 7) & -8
            sys.stderr.flush()
            began, now = now, time.process_time_ns()
            _RECORD.pack_into(file, 8 + 24 * i, number_bytes, len(answer), now - began)
            _COUNT.pack_into(file, 0, i + 1)
            if now > deadline or 2 * end > len(file):
                break
        os.write(replies, b".")


def _cases(stretches: list[int], parameters: int) -> Iterator[tuple[int, ...]]:
    for start in range(0, len(stretches), 1 + parameters):
        count, *fixed, first = stretches[start : start + 1 + parameters]
        for last in range(first, first + count):
            yield *fixed, last


def _fresh_solver(entry: str, class_name: str, method: str) -> Callable[[tuple[int, ...]], object]:
    """Ends the process unless the solution can be reset."""
    paths = list(Path(__file__).parent.rglob("*.py"))
    if len({path.parent for path in paths}) > 1:
        sys.exit("Modules in a folder of their own would keep their state.")
    trees = {
        p: ast.parse(p.read_bytes()) for p in paths if p.stem not in ("main", "gridproof_driver")
    }
    nodes = [node for tree in trees.values() for node in ast.walk(tree)]
    if not _changes_only_itself(nodes, {path.stem for path in trees}):
        sys.exit("The solution may change what outlives a case.")
    codes: dict[str, CodeType] = {
        path.stem: compile(tree, path, "exec", dont_inherit=True) for path, tree in trees.items()
    }
    loaded: dict[str, ModuleType] = {}

    def import_anew(name: str, *rest: Any) -> ModuleType:
        if name not in codes:
            return __import__(name, *rest)
        if name not in loaded:
            module = loaded[name] = sys.modules[name] = ModuleType(name)
            vars(module).update(__builtins__=own_builtins, __file__=codes[name].co_filename)
            exec(codes[name], vars(module))
        return loaded[name]

    own_builtins = vars(builtins) | {"__import__": import_anew}
    recursion_limit = sys.getrecursionlimit()

    def solve(parameters: tuple[int, ...]) -> object:
        while loaded:  # This frees the last case's data without waiting for the collector.
            vars(loaded.popitem()[1]).clear()
        sys.setrecursionlimit(recursion_limit)
        if random := sys.modules.get("random"):
            random.seed()
        return getattr(getattr(import_anew(entry), class_name)(), method)(*parameters)

    return solve


def _changes_only_itself(nodes: list[ast.AST], own_modules: set[str]) -> bool:
    harmless, free_to_use = _HARMLESS.split(), own_modules | set(_STATELESS.split())
    own_objects = {"self", "cls"}
    other_modules: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            own_objects.add(node.name)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                if (package := alias.name.partition(".")[0]) not in free_to_use:
                    other_modules[alias.asname or package] = alias.name
        elif isinstance(node, ast.ImportFrom) and node.module not in free_to_use:  # noqa: SIM102
            if any(f"{node.module}.{alias.name}" not in harmless for alias in node.names):
                return False

    harmless_uses = set()
    for node in nodes:  # An attribute is walked before the name that it is taken from.
        if isinstance(node, ast.Attribute):
            owner = node.value.id if isinstance(node.value, ast.Name) else ""
            is_hidden = node.attr.startswith("_") and node.attr not in ("__init__", "__name__")
            if (is_hidden or not isinstance(node.ctx, ast.Load)) and owner not in own_objects:
                return False
            if node.attr in other_modules and owner in own_modules:
                return False
            if f"{other_modules.get(owner)}.{node.attr}" in harmless:
                harmless_uses.add(node.value)
        elif isinstance(node, ast.Name) and node not in harmless_uses:  # noqa: SIM102
            if node.id in other_modules or node.id in _UNCHECKABLE.split():
                return False
    return True


def _pack_text(answer: Any) -> tuple[int, bytes | bytearray]:
    return 0, str.encode(answer)


def _pack_numbers(answer: Any) -> tuple[int, bytes | bytearray]:
    """In the narrowest type that holds every number. Raises unless all are 64-bit integers."""
    if type(answer) not in (list, tuple, range, array):
        raise TypeError
    if set(map(type, answer)) - {int}:  # An array would take True for 1.
        raise TypeError
    numbers = answer.tolist() if isinstance(answer, array) else answer
    with suppress(ValueError):
        return 1, bytearray(numbers)
    with suppress(OverflowError):
        return 4, array("I", numbers).tobytes()
    return 8, array("q", numbers).tobytes()


if __name__ == "__main__":
    main()
