"""What a judging is asked to do, whether on this machine or on the queue."""

import re
import shlex
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from gridproof.domain import Domain
from gridproof.errors import InvalidInput
from gridproof.findings.judge import JudgeFindings, Scope
from gridproof.findings.reports import Model
from gridproof.judge.limits import DEFAULT_LIMITS, Limits
from gridproof.judge.submissions import Submission
from gridproof.puzzle import Puzzle
from gridproof.schemas.selection import Selection
from gridproof.settings.model import Settings
from gridproof.space import Params
from gridproof.space.values import write_range

_QUICK_SAMPLE = 300


class Terms(Model):
    case: str | None = None
    """Judge only the instance with these parameters, such as 3,3,1,2."""
    quick: bool = False
    """Judge a sample of 300 instances, with the edge cases among them."""
    keep_going: bool = False
    """Do not stop at the smallest failure."""
    batch: bool = False
    """The source is a program that answers many cases, a line for each."""
    counted: bool = False
    """The source is a program whose answers begin with how many numbers follow."""


class JudgeOptions(Terms, Selection):
    time_limit: Annotated[float, Field(gt=0, allow_inf_nan=False)] = DEFAULT_LIMITS.seconds
    memory_limit: Annotated[int, Field(gt=0)] = DEFAULT_LIMITS.megabytes

    @property
    def limits(self) -> Limits:
        return Limits(self.time_limit, self.memory_limit, output_bytes_per_step=64)

    def require_suits(self, submission: Submission, puzzle: Puzzle) -> None:
        if (self.batch or self.counted) and submission.is_class(puzzle):
            field = "batch" if self.batch else "counted"
            cause = f"{submission.name!r} has the Topcoder class, or no main"
            raise InvalidInput(f"`--{field}` is for a program, but {cause}.", field=field)

    def domain(self, puzzle: Puzzle, settings: Settings) -> Domain:
        if self.case is None:
            sample = self.sample or (_QUICK_SAMPLE if self.quick else None)
            return Selection.domain(self.model_copy(update={"sample": sample}), puzzle, settings)
        if self.has_bounds or self.quick or self.sample or self.all:
            message = "`--case` names one instance, so leave out any range or sample."
            raise InvalidInput(message, field="case")
        numbers = re.findall(r"[^\s,]+", self.case)
        return Domain.single(puzzle, puzzle.space.parse_in_order(numbers, settings.max_cells))

    def report_fields(
        self, found: JudgeFindings, scope: Scope, puzzle_id: str, solution: Sequence[str]
    ) -> dict[str, Any]:
        """All of a `JudgeReport` but its time. `solution` ends the commands that reproduce it."""
        reproduce = partial(self.command_line, puzzle_id, solution)
        fields = found.report_fields(scope, keep_going=self.keep_going, reproduce=reproduce)
        limits = self.model_dump(include={"time_limit", "memory_limit"})
        return fields | limits | {"puzzle": puzzle_id}

    def command_line(self, puzzle_id: str, solution: Sequence[str], case: Params | None) -> str:
        """The shell command that judges one case on these terms or, for None, all of them."""
        given = self.model_dump(include=set(JudgeOptions.model_fields), exclude_defaults=True)
        if case is not None:
            terms = given.keys() - {*Selection.model_fields, "case", "quick", "keep_going"}
            one = {"case": ",".join(map(str, case.values()))}
            given = one | {name: value for name, value in given.items() if name in terms}
        words = ["gridproof", "judge", puzzle_id]
        for name, value in given.items():
            flag = "--" + {"R": "rows", "C": "cols"}.get(name, name.replace("_", "-"))
            if name == "where":
                words += [word for each in self.as_query()["where"] for word in (flag, each)]
            elif isinstance(value, tuple):
                words += [flag, write_range(value)]
            else:
                words += [flag] if value is True else [flag, str(value).removesuffix(".0")]
        return shlex.join([*words, *solution])
