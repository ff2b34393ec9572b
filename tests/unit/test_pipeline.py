import dataclasses
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from db.results import block_format, lookup
from db.results.block_format import Contents
from gridproof import Impossible, registry
from gridproof.engine.batch import Batch
from gridproof.engine.sweeping import CompiledEngine
from gridproof.errors import NotComputed
from gridproof.findings.findings import rank_of
from gridproof.findings.reports import Failure
from gridproof.space import Run
from workers.kinds.sweep.findings import SweepFindings
from workers.kinds.sweep.pipeline import Sweep

PADS, COINS = registry.get("lilypads"), registry.get("collect-all-coins")
RUNS = [Run((2, 2), 0, 4), Run((3, 7), 0, 21), Run((30, 30), 0, 900)]


def shard(puzzle=PADS, runs=RUNS, stored=()):
    return Sweep(puzzle, runs, lambda _: {b.key: b for b in stored}, checkpoint=lambda: None)


def codes(outcome):
    return [failure.code for failure in outcome.findings.failures.entries]


def test_the_digest_ignores_how_the_work_was_split_and_whether_it_was_reused():
    whole = shard().solve()
    parts = SweepFindings()
    for run in reversed(RUNS):
        parts.merge(SweepFindings.from_json(shard(runs=[run]).solve().findings.to_json()))
    reused = shard(stored=whole.new).solve()
    audited = shard(stored=whole.new).audit()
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
    ours = shard(COINS, [Run((3, 3), 0, 1)]).solve().findings
    other = Batch.of([[0, 3, 4, 6, 5, 2, 8, 7, 1]], width=1)
    monkeypatch.setattr(CompiledEngine, "solve", lambda *_: other)
    theirs = shard(COINS, [Run((3, 3), 0, 1)]).solve().findings
    assert ours.accepted == theirs.accepted == 1
    assert ours.digest != theirs.digest


def test_it_is_the_encoded_bytes_that_are_replayed(monkeypatch):
    encode = block_format.encode

    def faulty(contents):
        batch = dataclasses.replace(contents.batch, numbers=contents.batch.numbers[::-1].copy())
        return encode(dataclasses.replace(contents, batch=batch))

    monkeypatch.setattr(block_format, "encode", faulty)
    assert codes(shard(COINS, [Run((5, 5), 0, 1)]).solve()) == ["not_heads"]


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
    outcome = shard(COINS, [Run((5, 5), 0, 1)]).solve()
    (block,) = outcome.new
    contents = block_format.decode(block.payload)
    assert codes(outcome) == [code]
    assert (block.solved, block.impossible, contents.batch.holds(0)) == (0, 0, False)
    assert block.failed + block.unproven == 1
    with pytest.raises(NotComputed, match=code):
        lookup.result_at(block, contents, 0, COINS, {"R": 5, "C": 5})


@pytest.mark.parametrize(("size", "count"), [(2, 1), (3, 0)])
def test_a_search_that_disagrees_with_the_solver_fails_the_instance(monkeypatch, size, count):
    monkeypatch.setattr(CompiledEngine, "count", lambda *_: [count])
    outcome = shard(COINS, [Run((size, size), 0, 1)]).solve()
    assert (outcome.findings.rejected, codes(outcome)) == (1, ["search_disagrees"])


def test_an_answer_is_withheld_if_the_validators_disagree(monkeypatch):
    monkeypatch.setattr(COINS.part("kernel"), "replay", lambda *_: None)
    assert codes(shard(COINS, [Run((5, 5), 0, 1)]).solve()) == ["validators_disagree"]


def test_an_audit_replays_even_a_block_whose_checksum_is_right():
    runs = [Run((1, 17), 0, 1)]
    (block,) = shard(COINS, runs).solve().new
    payload = block_format.encode(Contents(Batch.of([[0, 2, 1, *range(3, 17)]], width=1)))
    forged = block._replace(payload=payload).sealed()
    outcome = shard(COINS, runs, [forged]).audit()
    assert (outcome.damaged, outcome.findings.rejected, codes(outcome)) == (
        [forged],
        1,
        ["not_heads"],
    )


def test_only_the_wanted_part_of_a_block_is_counted_but_all_of_it_is_stored():
    outcome = shard(runs=[Run((3, 7), 2, 4), Run((3, 7), 20, 21)]).solve()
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
        found.cover(PADS, run)
        if draw(st.booleans()):
            found.count_damage(PADS, run, [run])
        for params in PADS.space.instances(run)[: draw(small)]:
            failure = Failure(params=params, code="wrong", message="Wrong.")
            draw(st.sampled_from([found.failures, found.shrunk])).add(
                rank_of(PADS, params), failure
            )
            found.changes.add(rank_of(PADS, params), params)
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
