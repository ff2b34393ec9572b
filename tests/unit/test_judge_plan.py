from itertools import pairwise

import pytest

from gridproof import registry
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import Plan
from gridproof.settings.model import Settings
from gridproof.space import Run


def plan(name, **options):
    options = JudgeOptions(**options)
    return Plan(options.domain(registry.get(name), Settings(max_cells=10**7)), options)


def tasks(plan):
    return list(plan.tasks(plan.runs))


def cases(plan, runs):
    return [case for run in runs for case in plan.puzzle.space.instances(run)]


@pytest.mark.parametrize("batch", [False, True])
def test_tasks_hold_every_instance_once_and_smallest_first(batch):
    whole = plan("lilypads", R=(1, 12), C=(3, 11), batch=batch)

    runs = [run for task in tasks(whole) for run in task.runs]

    keys = list(map(whole.puzzle.space.rank, cases(whole, runs)))
    assert keys == sorted(set(keys))
    assert len(keys) == 78 * 63


def test_a_grid_too_big_for_a_task_gets_one_for_each_instance():
    whole = plan("lilypads", R=2000, C=2000)

    first, _ = whole.tasks([Run((2000, 2000), 0, 2)])

    assert first.runs == [Run((2000, 2000), 0, 1)]


def test_the_rest_of_a_task_is_one_task_again():
    whole = plan("lilypads", R=(30, 40), C=(30, 40), batch=True)
    _, rest = tasks(whole)[7].split(1)

    assert [task.runs for task in whole.tasks(rest.runs)] == [rest.runs]


@pytest.mark.parametrize(("batch", "sizes"), [(True, [9]), (False, [1] * 9)])
def test_a_program_that_takes_many_cases_gets_many_even_from_a_small_plan(batch, sizes):
    small = plan("click-on-all", R=(1, 3), C=(1, 3), batch=batch)

    assert [task.instances for task in tasks(small)] == sizes


@pytest.mark.parametrize(
    ("name", "edges"),
    [
        ("lilypads", {(1, 1, 0, 0), (1, 50, 0, 49), (50, 1, 49, 0), (50, 50, 49, 49)}),
        ("click-on-all", {(R, C) for R in (1, 2, 30) for C in (1, 2, 3, 4, 30)}),
        ("collect-all-coins", {(2, 6), (4, 2), (29, 30), (30, 30)}),
    ],
)
def test_quick_has_the_edge_cases(name, edges):
    quick = plan(name, quick=True)

    chosen = [tuple(case.values()) for case in cases(quick, quick.runs)]

    assert edges <= set(chosen)
    assert 150 < len(chosen) == len(set(chosen)) <= 300


def test_the_command_line_repeats_the_terms():
    terms = {"where": {"K": (-2, 3)}, "seed": 4, "keep_going": True, "time_limit": 0.1234567}
    options = JudgeOptions(R=(2, 5), C=(7, 7), **terms)

    whole, one = (options.command_line("p", ["a b.py"], case) for case in (None, {"R": 3, "C": 7}))

    ending = "--time-limit 0.1234567 'a b.py'"
    assert (
        whole
        == f"gridproof judge p --rows 2-5 --cols 7 --where K=-2..3 --seed 4 --keep-going {ending}"
    )
    assert one == f"gridproof judge p --case 3,7 {ending}"


@pytest.mark.parametrize(("rows", "count"), [(1, 2), (15, 30), (30, 60), (31, 60), (500, 60)])
def test_the_spread_has_the_smallest_cases_and_reaches_the_largest(rows, count):
    whole = plan("click-on-all", R=(1, rows), C=(1, 2))
    ordered = list(map(whole.puzzle.space.locate, cases(whole, whole.runs)))

    places = sorted(set(map(ordered.index, whole.spread)))

    assert len(places) == count
    assert places[:15] == list(range(min(count, 15)))
    assert whole.spread[-1] == ordered[-1]
    assert max(b - a for a, b in pairwise(places)) <= 1 + len(ordered) / 45
