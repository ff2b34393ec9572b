"""What a judging is asked to do, whether on this machine or on the queue."""

import re
import shlex
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from gridproof.errors import InvalidInput
from gridproof.findings.reports import Model
from gridproof.judge.formats import Format
from gridproof.judge.limits import DEFAULT_LIMITS, Limits
from gridproof.judge.plan import Plan
from gridproof.judge.sources import Source
from gridproof.puzzle import Puzzle
from gridproof.space import Domain, Params, parse_params


class JudgeOptions(Model):
    R: tuple[int, int] | None = None
    C: tuple[int, int] | None = None
    case: str | None = None
    """The parameters of one instance, such as 3,3,1,2."""
    quick: bool = False
    keep_going: bool = False
    batch: bool = False
    counted: bool = False
    time_limit: Annotated[float, Field(gt=0, allow_inf_nan=False)] = DEFAULT_LIMITS.seconds
    memory_limit: Annotated[int, Field(gt=0)] = DEFAULT_LIMITS.megabytes

    @property
    def limits(self) -> Limits:
        return Limits(self.time_limit, self.memory_limit)

    @property
    def is_sample(self) -> bool:
        return self.quick or self.case is not None

    def requested(self, puzzle: Puzzle, max_cells: int) -> Domain:
        if self.case is None:
            return Domain.checked(puzzle, self.R, self.C, max_cells)
        return self.plan(puzzle, max_cells).domain

    def plan(self, puzzle: Puzzle, max_cells: int) -> Plan:
        if self.case is None:
            domain = self.requested(puzzle, max_cells)
            return Plan.quick(domain) if self.quick else Plan.complete(domain)
        if self.R or self.C or self.quick:
            message = "--case names one instance, so leave out --rows, --cols and --quick."
            raise InvalidInput(message, field="case")
        numbers = re.findall(r"[^\s,]+", self.case)
        if len(numbers) > len(puzzle.parameters):
            message = f"Too many numbers. {puzzle.id} takes {', '.join(puzzle.parameters)}."
            raise InvalidInput(message, field="case")
        given = dict(zip(puzzle.parameters, numbers, strict=False))
        return Plan.single(puzzle, parse_params(puzzle, given, max_cells))

    def groups_cases(self, puzzle: Puzzle) -> bool:
        """Whether a program gets several cases in one input."""
        return self.batch or Format(puzzle).is_own

    def calls_class(self, source: Source, puzzle: Puzzle) -> bool:
        """A source without the class is a program only if something says how that would answer."""
        if not (self.counted or self.groups_cases(puzzle)):
            return True
        has_class = source.has_class(puzzle)
        if has_class and (self.batch or self.counted):
            raise InvalidInput(
                f"--batch and --counted are for a command or a program, but {source.name!r} has "
                "the Topcoder class.",
                field="batch" if self.batch else "counted",
            )
        return has_class

    def command_line(self, puzzle_id: str, solution: Sequence[str], case: Params | None) -> str:
        """The shell command that judges one case on these terms or, for None, all of them."""
        options = self
        if case is not None:
            only = {"case": ",".join(map(str, case.values())), "quick": False, "keep_going": False}
            options = self.model_copy(update=only | {"R": None, "C": None})
        words = ["gridproof", "judge", puzzle_id]
        for name, about in JudgeOptions.model_fields.items():
            if (value := getattr(options, name)) != about.default:
                flag = {"R": "rows", "C": "cols"}.get(name, name.replace("_", "-"))
                words += [f"--{flag}"] if value is True else [f"--{flag}", _written(value)]
        return shlex.join([*words, *solution])


def _written(value: object) -> str:
    if isinstance(value, tuple):
        return "-".join(map(str, dict.fromkeys(value)))
    return f"{value:g}" if isinstance(value, float) else str(value)
