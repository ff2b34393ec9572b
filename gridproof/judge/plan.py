"""Which instances a judging runs, smallest first, and how they are shared out."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, islice

from gridproof.domain import Domain
from gridproof.engine.sweeping import engine_for
from gridproof.errors import InvalidInput
from gridproof.findings.judge import Scope
from gridproof.judge.building import Build, build, for_command
from gridproof.judge.formats import BatchFormat, Format
from gridproof.judge.languages import CPP
from gridproof.judge.options import JudgeOptions
from gridproof.judge.submissions import Submission
from gridproof.judge.workspace import Workspace
from gridproof.puzzle import Puzzle
from gridproof.space import Address, Params, Portion, Run, Space, cut

#: A bug that shows in one process of ten escapes so many of them twice in a thousand times.
SPREAD = 60
# A task's answers are held in memory, so a task has at most a million moves, or 1,000 cases.
# A kernel takes its answers as bytes, and is so quick that it needs larger tasks to keep it busy.
_TASK_COST, _KERNEL_TASK_COST = 1_000_000, 4_000_000
LEAST_PRICE = 1000
_LEAST_TASKS = 64
_LEAST_CASES_TOGETHER = 100
_LARGEST_PROBED = 1000
_OPTIMAL = " Optimal means as good as the puzzle's own answer."


def price(space: Space, run: Run) -> int:
    """The cost of judging one instance. For a short answer, most of it is not in the moves."""
    return max(space.steps(run.group), LEAST_PRICE)


@dataclass(frozen=True)
class Plan:
    domain: Domain
    options: JudgeOptions

    @property
    def puzzle(self) -> Puzzle:
        return self.domain.puzzle

    @cached_property
    def format(self) -> Format:
        usual = Format(self.puzzle, self.options.counted)
        is_batch = self.options.batch and not usual.is_own
        return BatchFormat(self.puzzle, self.options.counted) if is_batch else usual

    @cached_property
    def runs(self) -> list[Run]:
        return self.domain.runs_smallest_first()

    @cached_property
    def cost(self) -> int:
        return sum(run.instances * price(self.puzzle.space, run) for run in self.runs)

    @cached_property
    def capacity(self) -> int:
        """The most cases of one input. Every thread and every worker must find the same."""
        return self.format.capacity(self.puzzle.space.instance_at(self.runs[0].address()))

    @cached_property
    def spread(self) -> list[Address]:
        """The cases that always get a process of their own, ending with the last of the plan.

        A quarter of them are the smallest, and the others lie evenly up to the largest.
        """
        starts = [0, *accumulate(run.instances for run in self.runs)]
        total, spread = starts[-1], []
        smallest = min(total, SPREAD // 4)
        others = min(total, SPREAD) - smallest
        even = [smallest - 1 + (total - smallest) * (i + 1) // others for i in range(others)]
        for place in [*range(smallest), *even]:
            i = bisect(starts, place) - 1
            spread.append(self.runs[i].address(place - starts[i]))
        return spread

    @property
    def takes_many(self) -> bool:
        """Whether a program may get several cases in one input."""
        return self.format.is_own or self.options.batch

    @property
    def scope(self) -> Scope:
        requested, whole = self.domain.extent, Domain.standard(self.puzzle)
        # A judging of a few cases must not wait for a count of all the others.
        standard = requested if self.domain.where == whole.where else whole.known_extent
        return Scope(
            requested=requested.instances if requested else None,
            standard=standard.instances if standard else None,
            sampled=self.domain.sampled or self.options.case is not None,
            description=self.domain.describe() + _OPTIMAL * bool(self.puzzle.objective),
            sample=self.domain.sample.summary if self.domain.sampled else None,
        )

    def tasks(self, runs: Iterable[Run]) -> Iterator[Portion]:
        """Cut some of the runs, in order, into what one thread takes at a time.

        Which cases share an input can decide a verdict, so the cuts do not depend on the number of
        cores or workers. A program that takes many cases at once gets many even from a small plan.
        """
        least = self.takes_many * _LEAST_CASES_TOGETHER * LEAST_PRICE
        is_bulk = engine_for(self.puzzle).is_compiled and not self.takes_many
        most = _KERNEL_TASK_COST if is_bulk else _TASK_COST
        return self.portions(runs, min(most, max(least, self.cost // _LEAST_TASKS)))

    def portions(self, runs: Iterable[Run], cost: int) -> Iterator[Portion]:
        return cut(runs, partial(price, self.puzzle.space), cost)

    def full_inputs(self) -> list[list[Params]]:
        """A contest's costliest input files, each with as many cases as its format allows.

        They repeat the largest instance, repeat the largest that has an answer, and list the
        largest ones. The last of these is for solutions that remember earlier answers.
        """
        if not self.format.is_own or self.options.case is not None:
            return []
        space = self.puzzle.space
        ends = (
            run._replace(start=max(run.start, run.stop - _LARGEST_PROBED))
            for run in reversed(self.runs)
        )
        descending = (case for run in ends for case in reversed(space.instances(run)))
        largest = list(islice(descending, _LARGEST_PROBED))
        solvable = (case for case in largest if not self.puzzle.calls_impossible(case))
        fillings = largest[:1], [next(solvable, largest[0])], largest
        inputs = [self.format.full_input(cases) for cases in fillings]
        return [
            cases for i, cases in enumerate(inputs) if len(cases) > 1 and cases not in inputs[:i]
        ]

    def build(self, solution: Submission | Sequence[str], workspace: Workspace) -> Build:
        """Refuse a class that these options, or these instances, cannot be applied to."""
        if not isinstance(solution, Submission):
            return for_command(solution, workspace)
        self.options.require_suits(solution, self.puzzle)
        for name, (low, high) in self.domain.covered.bounds.items():
            is_huge = low < -(2**63) or high >= 2**63
            if is_huge and solution.language is CPP and solution.is_class(self.puzzle):
                raise InvalidInput(
                    f"{name} goes beyond a long long, so a C++ class cannot take it. Write a "
                    "program that reads its input, or narrow the range.",
                    field="filename",
                )
        return build(solution, self.puzzle, workspace, self.options.limits)
