"""What a built-in puzzle has beyond the public interface."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType

from gridproof.puzzle import Impossible, Puzzle

# A sweep asks for a part thousands of times, and even a repeated import takes microseconds.
_import = cache(import_module)


@dataclass(frozen=True, kw_only=True, eq=False)
class BuiltinPuzzle(Puzzle):
    package: str
    topcoder_method: str

    def part(self, name: str) -> ModuleType:
        """Import a file of the puzzle's folder on demand: checking needs no NumPy or Numba."""
        return _import(f"{self.package}.{name}")

    def calls_impossible(self, params: Mapping[str, int]) -> bool:
        return bool(self.part("construction").is_impossible(params["R"], params["C"]))


def solve_with(package: str) -> Callable[..., list[int] | Impossible]:
    """Offer a folder's batch solver as a `Puzzle.solve`, so that there is one construction."""

    def solve(**params: int) -> list[int] | Impossible:
        index = params.get("r0", 0) * params["C"] + params.get("c0", 0)
        solver = _import(f"{package}.solver")
        batch = solver.solve(params["R"], params["C"], range(index, index + 1))
        result: list[int] | Impossible = batch.result(0)
        return result

    return solve
