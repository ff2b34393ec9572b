"""A plug-in's process works ahead of the sweep that reads its results."""

import time

import pytest

from gridproof import registry
from gridproof.engine.batch import Batch
from gridproof.engine.sweeping import engine_for
from gridproof.errors import PluginError
from gridproof.space import Run
from tests.support.plugins import counting, put_on_path

RUNS = [Run(1, C, 0, 1) for C in (1, 2, 3, 4)]


@pytest.fixture
def engine_of(monkeypatch, tmp_path):
    def load(text):
        put_on_path(monkeypatch, tmp_path, text)
        return engine_for(registry.get("counting"))

    return load


def test_work_done_ahead_counts_only_for_the_very_same_answers(engine_of):
    engine = engine_of(counting("if C == 2: return [5]\n    if C == 3: return Impossible()"))
    with engine.expecting(RUNS):
        found = [engine.replay(run, engine.solve(run)) for run in RUNS]
        changed = engine.replay(RUNS[3], Batch.of([[0, 1, 3, 2]], width=1))
    assert [[v.code for v in each.values()] for each in found] == [[], ["order"], ["unproven"], []]
    assert changed[0].code == "order"


def test_a_validator_that_fails_ahead_is_named_with_its_instance(engine_of):
    accepting = "    return Verdict.accept()"
    engine = engine_of(counting().replace(accepting, f"    1 / (C - 2)\n{accepting}"))
    with pytest.raises(PluginError, match="validate on 1×2: Zero"), engine.expecting(RUNS):
        list(map(engine.solve, RUNS))


@pytest.mark.parametrize(
    ("fault", "cause"), [("1 / 0", "ZeroDivisionError"), ("os._exit(3)", "exit status 3")]
)
def test_a_call_in_between_takes_neither_the_results_nor_the_fault(engine_of, fault, cause):
    engine = engine_of(counting(f"time.sleep(0.03)\n    if C == 4: {fault}"))
    with engine.expecting(RUNS):
        assert engine.solve(RUNS[0]).result(0) == [0]
        assert engine.puzzle.validate([1, 0], R=1, C=2).code == "order"
        assert engine.solve(RUNS[1]).result(0) == [0, 1]
        with pytest.raises(PluginError, match=f"solve on 1×4: .*{cause}"):
            list(map(engine.solve, RUNS[2:]))


def test_a_sweep_can_stop_between_slow_runs_and_leaves_nothing_behind(engine_of):
    engine = engine_of(counting("time.sleep(1000 if C == 3 else 0.03)"))
    with engine.expecting(RUNS):
        assert engine.solve(RUNS[0]).result(0) == [0]
    assert engine.puzzle.solve(R=2, C=2) == [0, 1, 2, 3]


def test_one_process_serves_sweep_after_sweep(engine_of):
    engine, pids = engine_of(counting("return [os.getpid()]")), set()
    for _ in range(2):
        with engine.expecting(RUNS):
            pids |= {engine.solve(run).result(0)[0] for run in RUNS}
    assert len(pids) == 1


def test_waiting_for_a_paused_reader_is_not_charged_to_the_plug_in(engine_of):
    engine, runs = engine_of(counting()), [Run(200, 200, 0, 1)] * 3
    registry.plugin("counting").process.seconds = 1
    with engine.expecting(runs):
        engine.solve(runs[0])
        time.sleep(1.5)  # the next answer does not fit into the pipe
        assert [engine.replay(run, engine.solve(run)) for run in runs[1:]] == [{}, {}]
