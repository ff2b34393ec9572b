import pytest

from gridproof import registry
from gridproof.judge.plan import Plan, tasks
from gridproof.space import Domain, Run, smallest_first


def cases(puzzle, runs):
    return [tuple(case.values()) for run in runs for case in run.cases(puzzle)]


def cut(plan, grouped=False):
    return list(tasks(plan.runs, plan.cost, grouped))


@pytest.mark.parametrize("grouped", [False, True])
def test_tasks_hold_every_instance_once_and_smallest_first(grouped):
    domain = Domain.checked(registry.get("lilypads"), R=(1, 12), C=(3, 11))

    runs = [run for task in cut(Plan.complete(domain), grouped) for run in task.runs]

    keys = [smallest_first(case) for run in runs for case in run.cases(domain.puzzle)]
    assert keys == sorted(set(keys))
    assert len(keys) == domain.instances


def test_a_grid_too_big_for_a_task_gets_one_for_each_instance():
    domain = Domain.checked(registry.get("lilypads"), R=2000, C=2000, max_cells=10**7)
    plan = Plan.complete(domain)

    assert next(tasks(plan.runs, plan.cost, grouped=True)).runs == [Run(2000, 2000, 0, 1)]


def test_a_shard_of_whole_tasks_is_cut_into_the_same_tasks_again():
    plan = Plan.complete(Domain.checked(registry.get("lilypads"), R=(30, 40), C=(30, 40)))
    shard = cut(plan)[7:19]

    again = tasks([run for task in shard for run in task.runs], plan.cost, grouped=False)

    assert list(again) == shard


def test_a_program_that_takes_many_cases_gets_many_even_from_a_small_plan():
    plan = Plan.complete(Domain.checked(registry.get("click-on-all"), R=(1, 3), C=(1, 3)))

    assert [task.instances for task in cut(plan, grouped=True)] == [9]
    assert [task.instances for task in cut(plan)] == [1] * 9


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
