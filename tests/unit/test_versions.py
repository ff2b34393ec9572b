"""What new versions, good and bad, do to one stored block."""

import pytest

from db.results import lookup
from gridproof import Impossible
from gridproof.engine.batch import Batch
from gridproof.engine.sweeping import CompiledEngine
from gridproof.errors import NotComputed
from gridproof.space import Run
from tests.support import releases
from tests.support.releases import (
    ALSO_SOUND,
    FORGES_A_PROOF,
    GIVES_UP,
    MIRRORED,
    ORIGINAL,
    TOO_STRICT,
    WRONG,
    release,
)
from tests.support.sweeps import codes, turn

RUN = Run((3, 6), 0, 18)
UNLUCKY, LUCKY = ({"R": 3, "C": 6, "r0": 0, "c0": c0} for c0 in (releases.UNLUCKY, 0))


class OneBlock:
    block = None

    def sweep(self, puzzle, method="solve", **options):
        done = turn(puzzle, [RUN], filter(None, [self.block]), method, **options)
        assert done.damaged == []
        (self.block,) = done.new or [self.block]
        return done.findings

    def served(self, puzzle, params):
        if not self.block.has_validator_of(puzzle):
            raise NotComputed("stale")
        opened = lookup.Opened(self.block, self.block.instances(), self.block.contents())
        return lookup.result_at(opened, params["c0"], puzzle, params)

    def answer(self, puzzle):
        return self.served(puzzle, LUCKY)["answer"].tolist()

    def solver_of(self, puzzle, params):
        return self.served(puzzle, params)["verification"]["solver_version"]


@pytest.fixture
def store(monkeypatch):
    releases.install(monkeypatch)
    return OneBlock()


def test_a_new_solver_causes_no_outage_and_reports_what_changed(store):
    store.sweep(release())
    assert store.solver_of(release(MIRRORED), LUCKY) == ORIGINAL
    assert store.sweep(release(MIRRORED), "audit").accepted == 18

    before = store.answer(release(MIRRORED))
    found = store.sweep(release(MIRRORED))
    assert (found.accepted, found.changed) == (18, 18)
    first = found.differences.entries[0]
    assert first.params == LUCKY
    for shown, answer in ((first.old, before), (first.new, store.answer(release(MIRRORED)))):
        assert shown == f"{{{', '.join(map(str, answer[:12]))}, … }}"
    assert first.old != first.new
    assert store.solver_of(release(MIRRORED), LUCKY) == MIRRORED
    assert store.sweep(release(MIRRORED), force=True).changed == 0


@pytest.mark.parametrize(
    ("solver", "code"), [(WRONG, "wrong_start"), (GIVES_UP, "refuted"), (FORGES_A_PROOF, "refuted")]
)
def test_a_bad_solver_fails_every_time_and_replaces_nothing(store, solver, code):
    store.sweep(release())
    good = store.block
    for _ in range(2):
        found = store.sweep(release(solver))
        assert (found.verdict, found.rejected, codes(found)) == ("failed", 1, [code])
        assert store.block == good
    assert store.sweep(release()).reused == 18


@pytest.mark.parametrize("method", ["solve", "audit"])
def test_a_new_validator_withholds_until_a_replay_that_solves_nothing(store, monkeypatch, method):
    store.sweep(release())
    with pytest.raises(NotComputed, match="stale"):
        store.served(release(validator=ALSO_SOUND), LUCKY)
    monkeypatch.setattr(CompiledEngine, "solve", None)
    found = store.sweep(release(validator=ALSO_SOUND), method)
    assert (found.accepted, found.steps, found.reused) == (18, 18 * 18, 0)
    assert (
        store.served(release(validator=ALSO_SOUND), LUCKY)["verification"]["validator_version"] == 2
    )


@pytest.mark.parametrize("method", ["solve", "audit"])
def test_what_a_wrong_validator_rejected_comes_back_with_the_rollback(store, monkeypatch, method):
    store.sweep(release())
    good, strict = store.block, release(validator=TOO_STRICT)
    assert codes(store.sweep(strict, method)) == ["too_strict"]
    with pytest.raises(NotComputed, match="too_strict"):
        store.served(strict, UNLUCKY)
    assert store.served(strict, LUCKY)["solvable"]

    monkeypatch.setattr(CompiledEngine, "solve", None)
    assert store.sweep(release(WRONG), any_solver=True).accepted == 18
    assert store.block == good


def test_a_solver_that_mends_one_instance_and_breaks_another_fills_the_gap(store, monkeypatch):
    store.sweep(release(WRONG))
    solve = CompiledEngine.solve

    def breaks_the_first(engine, run):
        batch = solve(engine, run)
        return Batch.of([[0, 0], *batch.results()[1:]], width=2)

    monkeypatch.setattr(CompiledEngine, "solve", breaks_the_first)
    assert codes(store.sweep(release(MIRRORED))) == ["wrong_length"]
    assert [store.solver_of(release(MIRRORED), p) for p in (LUCKY, UNLUCKY)] == [WRONG, MIRRORED]
    assert store.sweep(release(MIRRORED), "audit").accepted == 18


@pytest.mark.parametrize(
    ("result", "count", "outcome"),
    [
        (Impossible(), 0, (18, 0, 0)),
        (Impossible(), 7, (0, 18, 0)),
        (Impossible(), None, (0, 0, 18)),
        ([], 7, (0, 0, 18)),
    ],
)
def test_a_search_settles_a_claim_without_a_certificate(store, monkeypatch, result, count, outcome):
    monkeypatch.setattr(CompiledEngine, "solve", lambda *_: Batch.of([result] * 18, width=2))
    monkeypatch.setattr(CompiledEngine, "count", lambda *_: [count] * 18)
    found = store.sweep(release())
    assert (found.accepted, found.rejected, found.unproven) == outcome
