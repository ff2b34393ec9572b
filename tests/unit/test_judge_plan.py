import pytest

from gridproof import registry
from gridproof.judge.plan import Plan
from gridproof.space import Domain, smallest_first


def cases(puzzle, runs):
    return [tuple(case.values()) for run in runs for case in run.cases(puzzle)]


@pytest.mark.parametrize("wanted", [1, 7, 100_000])
def test_tasks_hold_every_instance_once_and_smallest_first(wanted):
    domain = Domain.checked(registry.get("lilypads"), R=(1, 12), C=(3, 11))

    tasks = Plan.complete(domain).tasks(wanted)

    keys = [smallest_first(case) for task in tasks for s in task for case in s.cases(domain.puzzle)]
    assert keys == sorted(set(keys))
    assert len(keys) == domain.instances


def test_a_grid_too_big_for_a_task_gets_one_for_each_instance():
    domain = Domain.checked(registry.get("lilypads"), R=2000, C=2000, max_cells=10**7)

    (run,) = next(Plan.complete(domain).tasks(1))

    assert run.numbers == range(1)


@pytest.mark.parametrize("moves", [0, 100, 10**9])
def test_splitting_loses_nothing(moves):
    plan = Plan.complete(Domain.checked(registry.get("lilypads"), R=(1, 6), C=(1, 6)))

    opening, rest = plan.split(moves)

    assert opening.moves <= moves
    tasks = [*opening.tasks(3), *rest.tasks(3)]
    puzzle = plan.domain.puzzle
    assert cases(puzzle, [s for task in tasks for s in task]) == cases(puzzle, plan.runs)


@pytest.mark.parametrize(
    ("name", "edges"),
    [
        ("lilypads", {(1, 1, 0, 0), (1, 50, 0, 49), (50, 1, 25, 0), (50, 50, 49, 49)}),
        ("click-on-all", {(R, C) for R in (1, 2, 3, 4, 30) for C in (1, 2, 3, 4, 30)}),
        ("collect-all-coins", {(2, 6), (8, 2), (29, 30), (30, 30)}),
    ],
)
def test_quick_has_the_edge_cases_and_is_the_same_every_time(name, edges):
    domain = Domain.checked(registry.get(name))

    chosen = cases(domain.puzzle, Plan.quick(domain).runs)

    assert edges <= set(chosen)
    assert 150 < len(chosen) == len(set(chosen)) < 500
    assert chosen == cases(domain.puzzle, Plan.quick(domain).runs)


def test_quick_stays_within_the_requested_sizes():
    domain = Domain.checked(registry.get("lilypads"), R=(7, 8), C=40)

    assert {(s.R, s.C) for s in Plan.quick(domain).runs} == {(7, 40), (8, 40)}
