"""The manual's `squares` and its variants, each as a plug-in and as a plain loop."""

import time
import timeit
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from string import Template
from typing import Any

_PLUGIN = Template("""
from gridproof import Impossible, Puzzle, Verdict

def solve($names):
    $delay
    if N % 4 == 2:
        return Impossible({"kind": "mod4"}, "No two squares differ by 2 modulo 4.")
    return [(N + 1) // 2, (N - 1) // 2] if N % 2 else [N // 4 + 1, N // 4 - 1]

def validate(answer, $names):
    if len(answer) != 2 or answer[0] ** 2 - answer[1] ** 2 != N:
        return Verdict.reject("wrong_difference", f"These squares do not differ by {N}.")
    return Verdict.accept()

def check_certificate(certificate, $names):
    return N % 4 == 2

PUZZLE = Puzzle(
    id="$id", rules="Find integers a and b such that a² − b² = N.", parameters=$parameters,
    solve=solve, validate=validate, check_certificate=check_certificate, $more
)

def plain_loop(instances):
    for $names in instances:
        result = solve($names)
        if isinstance(result, Impossible):
            assert check_certificate(result.certificate, $names)
        else:
            assert validate(result, $names).valid
""")
_WIDE = range(-(10**18), 10**18 + 1)


@dataclass(frozen=True)
class Squares:
    id: str = "squares"
    names: tuple[str, ...] = ("N",)
    """Any parameter but N is ignored by the functions, and goes from 1 to `narrow`."""
    narrow: int = 4
    delay: str = ""
    """A statement that the solver runs first."""
    more: str = ""
    """Further arguments of `Puzzle`."""

    @property
    def source(self) -> str:
        parameters = {n: _WIDE if n == "N" else range(1, self.narrow + 1) for n in self.names}
        fields = {"id": self.id, "delay": self.delay, "more": self.more}
        return _PLUGIN.substitute(fields, names=", ".join(self.names), parameters=parameters)

    def save(self, folder: Path) -> str:
        """Return the folder, for GRIDPROOF_PUZZLE_PATH."""
        folder.mkdir(exist_ok=True)
        (folder / f"{self.id}.py").write_text(self.source)
        return str(folder)

    def where(self, instances: int) -> dict[str, tuple[int, int]]:
        others = prod(self.narrow for name in self.names if name != "N")
        return {n: (1, instances // others if n == "N" else self.narrow) for n in self.names}

    def plain_loop(self, instances: int) -> float:
        """CPU seconds to solve and check, with nothing stored."""
        module: dict[str, Any] = {}
        exec(self.source, module)
        ranges = [range(low, high + 1) for low, high in self.where(instances).values()]
        each = product(*ranges) if len(ranges) > 1 else ranges[0]
        began = time.process_time()
        module["plain_loop"](each)
        return time.process_time() - began


def busy_for(seconds: float) -> str:
    """A statement that takes about so long on this machine."""
    terms, repeats = 1000, 200
    trials = timeit.repeat(f"sum(range({terms}))", timer=time.process_time, number=repeats)
    return f"sum(range({round(terms * repeats * seconds / min(trials))}))"
