import dataclasses

import pytest

from db.results import block_format, lookup
from db.results.block_format import Contents
from gridproof import Impossible, registry
from gridproof.engine.batch import Batch
from gridproof.engine.sweeping import CompiledEngine
from gridproof.errors import NotComputed
from gridproof.findings.untyped import Findings
from gridproof.space import Run
from workers.kinds.sweep.pipeline import Sweep

PADS, COINS = registry.get("lilypads"), registry.get("collect-all-coins")
RUNS = [Run(2, 2, 0, 4), Run(3, 7, 0, 21), Run(30, 30, 0, 900)]


def shard(puzzle=PADS, runs=RUNS, stored=()):
    return Sweep(puzzle, runs, stored, checkpoint=lambda: None)


def codes(outcome):
    return [failure["code"] for failure in outcome.findings.listed("failures")]


def test_the_digest_ignores_how_the_work_was_split_and_whether_it_was_reused():
    whole = shard().solve(force=False)
    parts = Findings()
    for run in reversed(RUNS):
        parts.merge(Findings.from_json(shard(runs=[run]).solve(force=False).findings.to_json()))
    reused = shard(stored=whole.new).solve(force=False)
    audited = shard(stored=whole.new).audit()
    assert (
        whole.findings.totals["digest"]
        == parts.totals["digest"]
        == reused.findings.totals["digest"]
        == audited.findings.totals["digest"]
    )
    assert (reused.findings.totals["reused"], reused.findings.totals["steps"], reused.new) == (
        925,
        0,
        [],
    )
    assert (
        audited.findings.totals["steps"] == whole.findings.totals["steps"] == 4**2 + 21**2 + 900**2
    )


def test_the_digest_follows_the_answers(monkeypatch):
    ours = shard(COINS, [Run(3, 3, 0, 1)]).solve(force=False).findings
    other = Batch.of([[0, 3, 4, 6, 5, 2, 8, 7, 1]], width=1)
    monkeypatch.setattr(CompiledEngine, "solve", lambda *_: other)
    theirs = shard(COINS, [Run(3, 3, 0, 1)]).solve(force=False).findings
    assert ours.accepted == theirs.accepted == 1
    assert ours.totals["digest"] != theirs.totals["digest"]


def test_it_is_the_encoded_bytes_that_are_replayed(monkeypatch):
    encode = block_format.encode

    def faulty(contents):
        batch = dataclasses.replace(contents.batch, numbers=contents.batch.numbers[::-1].copy())
        return encode(dataclasses.replace(contents, batch=batch))

    monkeypatch.setattr(block_format, "encode", faulty)
    assert codes(shard(COINS, [Run(5, 5, 0, 1)]).solve(force=False)) == ["not_heads"]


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
    outcome = shard(COINS, [Run(5, 5, 0, 1)]).solve(force=False)
    (block,) = outcome.new
    contents = block_format.decode(block.payload)
    assert codes(outcome) == [code]
    assert (block.solved, block.impossible, contents.batch.holds(0)) == (0, 0, False)
    assert block.failed + block.unproven == 1
    with pytest.raises(NotComputed, match=code):
        lookup.result_from(block, contents, COINS, {"R": 5, "C": 5})


@pytest.mark.parametrize(("size", "count"), [(2, 1), (3, 0)])
def test_a_search_that_disagrees_with_the_solver_fails_the_instance(monkeypatch, size, count):
    monkeypatch.setattr(CompiledEngine, "count", lambda *_: [count])
    outcome = shard(COINS, [Run(size, size, 0, 1)]).solve(force=False)
    assert (outcome.findings.rejected, codes(outcome)) == (1, ["search_disagrees"])


def test_an_answer_is_withheld_if_the_validators_disagree(monkeypatch):
    monkeypatch.setattr(COINS.part("kernel"), "replay", lambda *_: None)
    assert codes(shard(COINS, [Run(5, 5, 0, 1)]).solve(force=False)) == ["validators_disagree"]


def test_an_audit_replays_even_a_block_whose_checksum_is_right():
    runs = [Run(1, 17, 0, 1)]
    (block,) = shard(COINS, runs).solve(force=False).new
    payload = block_format.encode(Contents(Batch.of([[0, 2, 1, *range(3, 17)]], width=1)))
    forged = block._replace(payload=payload).sealed()
    outcome = shard(COINS, runs, [forged]).audit()
    assert (outcome.damaged, outcome.findings.rejected, codes(outcome)) == (
        [forged],
        1,
        ["not_heads"],
    )
