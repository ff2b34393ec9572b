"""What running a solution can show."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self, TypeAlias

from gridproof.judge.limits import Fault
from gridproof.judge.plan import Task
from gridproof.space import Params
from gridproof.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Accepted:
    """So many instances of one grid size were answered well."""

    R: int
    C: int
    count: int = 1


@dataclass(frozen=True, slots=True)
class Unproven:
    """An empty answer that the puzzle can neither prove nor refute."""

    R: int
    C: int


@dataclass(frozen=True, slots=True)
class Rejected:
    """A wrong answer, or a fault in place of one."""

    params: Params
    verdict: Verdict
    answer: list[int] | None = None
    output: str = ""
    needs_other_cases: bool = False
    """The instance passes on its own."""

    @classmethod
    def of(cls, params: Params, fault: Fault) -> Self:
        return cls(params, Verdict.reject(fault.code, fault.message), output=fault.output)


@dataclass(frozen=True, slots=True)
class Unconfirmed:
    """A class failed after other cases, but not in a fresh process."""


Ruling: TypeAlias = Accepted | Unproven | Rejected
Finding: TypeAlias = Ruling | Unconfirmed


class Solution(Protocol):
    tasks_per_core: ClassVar[int]

    def judge(self, task: Task) -> Iterator[Finding]:
        """Account for every instance, with failures in order. Called from several threads."""
