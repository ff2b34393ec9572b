import dataclasses
import gc
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from db.results import lookup
from db.results.contents import Contents, encode
from gridproof import Impossible, Puzzle, Verdict, registry
from gridproof.engine.batch import Batch
from gridproof.engine.members import Members
from gridproof.engine.sweeping import CompiledEngine
from gridproof.errors import NotComputed
from gridproof.findings.findings import rank_of
from gridproof.findings.reports import Failure
from gridproof.findings.sweep import Change, Damage, SweepFindings
from gridproof.space import Run
from tests.support.sweeps import codes, turn
from workers.kinds.sweep import verification

PADS, COINS = registry.get("lilypads"), registry.get("collect-all-coins")
RUNS = [Run((2, 2), 0, 4), Run((3, 7), 0, 21), Run((30, 30), 0, 900)]


def test_the_digest_ignores_how_the_work_was_split_and_whether_it_was_reused():
    whole = turn(PADS, RUNS)
    parts = SweepFindings()
    for run in reversed(RUNS):
        parts.merge(SweepFindings.from_json(turn(PADS, [run]).findings.to_json()))
    reused = turn(PADS, RUNS, whole.new)
    audited = turn(PADS, RUNS, whole.new, "audit")
    assert (
        whole.findings.digest == parts.digest == reused.findings.digest == audited.findings.digest
    )
    assert (reused.findings.reused, reused.findings.steps, reused.new) == (
        925,
        0,
        [],
    )
    assert audited.findings.steps == whole.findings.steps == 4**2 + 21**2 + 900**2


def test_the_digest_follows_the_answers(monkeypatch):
    ours = turn(COINS, [Run((3, 3), 0, 1)]).findings
    other = Batch.of([[0, 3, 4, 6, 5, 2, 8, 7, 1]], width=1)
    monkeypatch.setattr(CompiledEngine, "solve", lambda *_: other)
    theirs = turn(COINS, [Run((3, 3), 0, 1)]).findings
    assert ours.accepted == theirs.accepted == 1
    assert ours.digest != theirs.digest


@pytest.mark.parametrize("kind", ["solve", "audit"])
def test_a_turn_leaves_no_cycles_for_the_collector_which_a_plug_in_seldom_runs(kind):
    puzzle = Puzzle(
        id="echo",
        rules="Say N.",
        parameters={"N": range(500)},
        solve=lambda N: [N],
        validate=lambda answer, N: Verdict.accept(),
    )
    runs = [Run((), 0, 200), Run((), 300, 500)]
    stored = turn(puzzle, runs).new

    def living():
        # `isinstance` would raise on a dead weak proxy that an earlier test has left.
        return sum(type(each) is Members for each in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = living()
        assert turn(puzzle, runs, stored, kind).findings.accepted == 400
        assert living() == before
    finally:
        gc.enable()


def test_it_is_the_encoded_bytes_that_are_replayed(monkeypatch):
    def faulty(contents):
        batch = dataclasses.replace(contents.batch, numbers=contents.batch.numbers[::-1].copy())
        return encode(dataclasses.replace(contents, batch=batch))

    monkeypatch.setattr(verification, "encode", faulty)
    assert codes(turn(COINS, [Run((5, 5), 0, 1)]).findings) == ["not_heads"]


@pytest.mark.parametrize(
    ("result", "code"),
    [
        (Impossible({"kind": "parity", "pairs": 40, "tails": 25}), "bad_certificate"),
        (Impossible(), "unproven"),
        ([], "unproven"),
        ([-1] * 25, "out_of_range"),
    ],
)
def test_a_rejected_result_is_not_stored(monkeypatch, result, code):
    monkeypatch.setattr(CompiledEngine, "solve", lambda *_: Batch.of([result], width=1))
    outcome = turn(COINS, [Run((5, 5), 0, 1)])
    (block,) = outcome.new
    contents = block.contents()
    assert codes(outcome.findings) == [code]
    assert (block.solved, block.impossible, contents.batch.holds(0)) == (0, 0, False)
    assert block.failed + block.unproven == 1
    with pytest.raises(NotComputed, match=code):
        lookup.result_at(
            lookup.Opened(block, block.instances(), contents), 0, COINS, {"R": 5, "C": 5}
        )


@pytest.mark.parametrize(("size", "count"), [(2, 1), (3, 0)])
def test_a_search_that_disagrees_with_the_solver_fails_the_instance(monkeypatch, size, count):
    monkeypatch.setattr(CompiledEngine, "count", lambda *_: [count])
    outcome = turn(COINS, [Run((size, size), 0, 1)])
    assert (outcome.findings.rejected, codes(outcome.findings)) == (1, ["search_disagrees"])


def test_an_answer_is_withheld_if_the_validators_disagree(monkeypatch):
    monkeypatch.setattr(COINS.part("kernel"), "replay", lambda *_: None)
    assert codes(turn(COINS, [Run((5, 5), 0, 1)]).findings) == ["validators_disagree"]


def test_an_audit_withholds_a_wrong_answer_whose_checksum_is_right_and_calls_it_no_damage():
    (run,) = runs = [Run((1, 17), 0, 1)]
    wrong = Contents(Batch.of([[0, 2, 1, *range(3, 17)]], width=1), solver=1)
    forged = verification.sealed(COINS, Members.of_run(run), wrong, encode(wrong))
    outcome = turn(COINS, runs, [forged], "audit")
    assert (outcome.findings.rejected, codes(outcome.findings)) == (1, ["not_heads"])
    assert (outcome.damaged, outcome.findings.damaged, outcome.new[0].failed) == ([], [], 1)


@pytest.mark.parametrize("lie", [{"solved": 0, "asserted": 1}, {"digest": b"other"}])
def test_an_audit_finds_a_block_that_is_sealed_with_untrue_counts(lie):
    runs = [Run((1, 17), 0, 1)]
    forged = turn(COINS, runs).new[0]._replace(**lie).sealed()
    outcome = turn(COINS, runs, [forged], "audit")
    assert (outcome.damaged, codes(outcome.findings)) == ([forged], ["damaged"])


def test_only_the_wanted_part_of_a_block_is_counted_but_all_of_it_is_stored():
    outcome = turn(PADS, [Run((3, 7), 2, 4), Run((3, 7), 20, 21)])
    assert (outcome.findings.accepted, outcome.findings.steps) == (3, 21 * 21)
    assert [block.solved for block in outcome.new] == [21]


@st.composite
def findings_of_shards(draw):
    """Each shard has a size of its own, as no block is in two shards."""
    shards, small = [], st.integers(0, 9)
    for C in draw(st.lists(st.integers(1, 40), min_size=1, max_size=6, unique=True)):
        run, found = Run((3, C), 0, 3 * C), SweepFindings(digest=draw(st.integers(0, 2**256)))
        for name in ("accepted", "searched", "reused", "steps", "changed", "standard_instances"):
            setattr(found, name, draw(small))
        found.proofs = Counter(draw(st.lists(st.sampled_from(["certificate", "asserted"]))))
        found.has_objective = draw(st.booleans())
        found.widen((members := Members.of_run(run)).bounds(PADS.space))
        if draw(st.booleans()):
            found.damaged.append(Damage((0, 3 * C), members.span, 3 * C, {"R": 3, "C": C}))
        for params in PADS.space.instances(run)[: draw(small)]:
            failure = Failure(params=params, code="wrong", message="Wrong.")
            draw(st.sampled_from([found.failures, found.shrunk])).add(
                rank_of(PADS, params), failure
            )
            found.differences.add(rank_of(PADS, params), Change(params=params, old="{ }"))
        shards.append(found)
    return shards


@given(findings_of_shards(), st.randoms())
def test_findings_merge_alike_in_any_order_and_grouping_and_through_json(shards, chance):
    expected = SweepFindings()
    for found in shards:
        expected.merge(found)
    assert expected.steps == sum(found.steps for found in shards)
    while len(shards) > 1:
        chance.shuffle(shards)
        merged = SweepFindings.from_json(json.loads(json.dumps(shards.pop().to_json())))
        merged.merge(shards.pop())
        shards.append(merged)
    assert shards == [expected]
