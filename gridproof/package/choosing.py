"""Choose the instances that a contest should test."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import TypeAlias, TypeVar

from gridproof.engine.checking import verified_result
from gridproof.engine.sweeping import engine_for
from gridproof.puzzle import Impossible
from gridproof.space import Domain, Params, Run, instance_at

Item = TypeVar("Item")
#: The cases of one input file, each as its `smallest_first` key: its cells, then its parameters.
Test: TypeAlias = tuple[tuple[int, ...], ...]

_SAMPLE_CELLS = 6


class Jury:
    """The puzzle's own results. Only verified ones are handed out."""

    def __init__(self, domain: Domain) -> None:
        self.puzzle, self.runs = domain.puzzle, domain.runs_smallest_first()
        #: The instances that were asked for, and are called impossible without a proof.
        self.unproven: list[Params] = []
        self._claims, self._answer = cache(engine_for(self.puzzle).claims), cache(self._verified)

    def answer(self, params: Params) -> list[int] | None:
        """A replayed answer, `[]` if there provably is none, or None if that is unproven."""
        return self._answer(**params)

    def solvable(self, run: Run) -> list[Params]:
        claims = self._claims(run)
        return [case for i, case in enumerate(run.cases(self.puzzle)) if i not in claims]

    def impossible(self, run: Run) -> list[Params]:
        return [instance_at(self.puzzle, run.R, run.C, i) for i in sorted(self._claims(run))]

    def borders(self, run: Run) -> list[Params]:
        """The instances on both sides of each change between solvable and impossible."""
        claims = self._claims(run)
        changes = [i for i in range(1, run.stop) if (i in claims) != (i - 1 in claims)]
        return [instance_at(self.puzzle, run.R, run.C, n) for i in changes for n in (i - 1, i)]

    def _verified(self, /, **params: int) -> list[int] | None:
        result, verdict = verified_result(self.puzzle, params)
        if not verdict.valid:
            self.unproven.append(params)
            return None
        return [] if isinstance(result, Impossible) else result


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` evenly spaced items, among them the first and the last."""
    places = {n * (len(items) - 1) // max(1, count - 1) for n in range(count if items else 0)}
    return [items[place] for place in sorted(places)]


def standard_tests(jury: Jury, many: bool) -> dict[str, list[Params]]:
    """Groups of cases by name. There are `many` more if an input file can hold several."""
    runs, scale = jury.runs, 8 if many else 1

    def first(count: int, cases: Iterable[Params]) -> list[Params]:
        return list(islice((case for case in cases if jury.answer(case) is not None), count))

    def each(
        pick: Callable[[Run], list[Params]], count: int, sizes: Iterable[Run]
    ) -> Iterator[Params]:
        return (case for run in sizes for case in spread(pick(run), count))

    def everything(run: Run) -> list[Params]:
        return list(run.cases(jury.puzzle))

    shown = sorted(runs, key=lambda run: (run.cells < _SAMPLE_CELLS, min(run.R, run.C) == 1))
    rows, cols = {runs[0].R, runs[-1].R}, {runs[0].C, runs[-1].C}
    corners = [run for run in runs if run.R in rows and run.C in cols]
    return {
        "sample": first(1, each(jury.solvable, 1, shown))
        + first(1, each(jury.impossible, 1, runs)),
        "small": first(5 * scale, each(everything, 2 * scale, runs)),
        "edge": first(6 * scale, each(everything, 2, corners))
        + first(4 * scale, each(jury.borders, 4, runs[-2:])),
        "impossible": first(3 * scale, each(jury.impossible, 2, runs))
        + first(2 * scale, each(jury.impossible, 2, reversed(runs))),
        "middle": first(3 * scale, each(jury.solvable, scale, spread(runs, 5)[1:-1])),
        "largest": first(4 * scale, each(jury.solvable, 3, reversed(runs))),
    }


def greedy_cover(failing: Mapping[str, Iterable[Test]]) -> list[tuple[Test, list[str]]]:
    """Few tests on which all these solutions fail, each with the names of those that do.

    Take the test that kills the most survivors, and of those the smallest, until none is left.
    """
    kills: defaultdict[Test, set[str]] = defaultdict(set)
    for name, tests in failing.items():
        for test in tests:
            kills[test].add(name)
    in_order = sorted(kills, key=lambda test: (len(test), test))
    survivors, cover = set().union(*kills.values()), []
    while survivors:
        best = max(in_order, key=lambda test: len(kills[test] & survivors))
        cover.append((best, sorted(kills[best])))
        survivors -= kills[best]
    return cover
