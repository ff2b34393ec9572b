"""A space of any shape is stored in blocks, and loses nothing to samples, edits or other jobs."""

import itertools
import time

import hypothesis
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from sqlalchemy import delete, update

from db import schema
from db.errors import Overtaken
from db.queue import jobs
from db.results import blocks, coverage, lookup, storing
from gridproof import Impossible, Puzzle, Verdict, registry
from gridproof.domain import Domain
from gridproof.errors import InvalidInput, LimitExceeded, NotComputed
from services.export.rows import Export
from tests.support.store import Store
from workers.kinds.sweep import pipeline, planning
from workers.kinds.sweep.kind import Solve
from workers.queue.submission import Submitter

PRIME = 2**61 - 1
sqlite_only = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


class Sums(Store):
    """A store with a plain puzzle in this process, which notes what its solver is asked."""

    def __init__(self, database, settings, monkeypatch):
        super().__init__(database, settings)
        self.solved, self._versions, self.monkeypatch = [], itertools.count(1), monkeypatch

    def edit(self, answer=lambda *values: [sum(values)], **fields):
        def solve(**params):
            self.solved.append(tuple(params.values()))
            return (
                Impossible({"fives": 1})
                if sum(params.values()) % 5 == 0
                else answer(*params.values())
            )

        def validate(numbers, **params):
            is_right = sum(numbers) == sum(params.values()) % PRIME
            return Verdict.accept() if is_right else Verdict.reject("wrong", "Add.")

        usual = {
            "solve": solve,
            "validate": validate,
            "check_certificate": lambda _, **params: sum(params.values()) % 5 == 0,
            "validator_version": next(self._versions),
        }
        self.puzzle = Puzzle(id="sums", rules="", **usual | fields)
        self.monkeypatch.setitem(registry.BUILTIN, "sums", self.puzzle)

    def start(self, kind="solve", **fields):
        return self.submitter.submit(kind, self.puzzle, fields)

    def sweep(self, kind="solve", **fields):
        self.solved.clear()
        return self.run_all(self.start(kind, **fields))

    def served(self, **where):
        domain = Domain.select(self.puzzle, where)
        names = list(self.puzzle.space.names)
        if not self.stored().served:
            return []
        pieces = Export(self.database, domain, partial=True, columns=names).rows(999, 10**6)
        return [row for rows in pieces for row in zip(*rows.values(), strict=True)]

    def stored(self):
        return self.do(coverage.of_puzzle, self.puzzle)


@pytest.fixture
def sums(database, settings, monkeypatch):
    return Sums(database, settings, monkeypatch)


@sqlite_only
@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ({"parameters": {"N": range(20_000)}}, 20_000),
        ({"parameters": {"N": range(5000), "K": range(4)}}, 20_000),
        ({"parameters": {"K": range(4), "N": range(0, 10**30, 2 * 10**26)}}, 20_000),
        ({"parameters": {"N": range(10_000), "K": lambda N: range(N % 4)}}, 15_000),
        (
            {
                "parameters": dict.fromkeys("AB", range(600)),
                "allowed": lambda A, B: A * A % 601 == B,
            },
            598,
        ),
    ],
    ids=["one", "narrow last", "narrow first", "dependent", "thin"],
)
def test_a_space_of_any_shape_is_exhausted_into_few_blocks(sums, fields, count):
    sums.edit(lambda *values: [sum(values) % PRIME], **fields)
    report = sums.sweep()
    assert (report.verdict, report.sampled, report.expected) == ("passed", False, count)
    assert len(set(sums.solved)) == len(sums.solved) == count
    assert sums.blocks() < 30
    assert sums.sweep("audit", stored=True).digest == report.digest
    assert (sums.sweep().reused, sums.solved) == (count, [])


def test_a_lookup_and_a_sample_solve_no_neighbours_and_a_sweep_absorbs_them(sums):
    sums.edit(parameters={"N": range(300), "K": range(3)})
    assert (sums.sweep(instance={"N": 7, "K": 1}).expected, sums.solved) == (1, [(7, 1)])
    sums.sweep(sample=40)
    before = set(sums.served())
    assert len(before) in (40, 41)
    report = sums.sweep()
    assert (report.reused, len(sums.solved)) == (len(before), 900 - len(before))
    assert before.isdisjoint(sums.solved)
    assert sums.blocks() <= 3
    assert report.digest == sums.sweep(force=True).digest


def overtake(sums, **other):
    """Have another job run between the next turn's reading and its commit."""

    def read_too_early(puzzle, task):
        turn, Solve._take_turn = pipeline.solve(puzzle, task), staticmethod(pipeline.solve)
        sums.run_all(sums.start(**other))
        return turn

    sums.monkeypatch.setattr(Solve, "_take_turn", staticmethod(read_too_early))


def test_of_two_jobs_whose_instances_interleave_the_later_one_starts_again(sums):
    sums.edit(parameters={"N": range(50), "K": range(3)})
    job_id = sums.start(where={"K": (0, 0)})
    overtake(sums, where={"K": (1, 1)})
    with pytest.raises(Overtaken):
        sums.run(sums.claim(job_id))
    sums.expire_and_recover()
    assert sums.run_all(job_id).verdict == "passed"
    assert sums.served() == [(N, K) for N in range(50) for K in (0, 1)]


def test_a_lookup_within_a_running_sweep_does_not_set_it_back(sums):
    sums.edit(parameters={"N": range(50), "K": range(3)})
    job_id = sums.start()
    overtake(sums, instance={"N": 7, "K": 1})
    sums.run(sums.claim(job_id))
    assert (sums.report(job_id).verdict, len(sums.served())) == ("passed", 150)


def test_two_jobs_in_different_parts_of_one_block_do_not_hinder_each_other(sums):
    sums.edit(parameters={"N": range(30), "K": range(2)})
    sums.sweep(where={"K": (0, 0)})
    assert sums.blocks() == 1
    job_id = sums.start(where={"N": (0, 9)})
    overtake(sums, where={"N": (20, 25)})
    sums.run(sums.claim(job_id))
    filled = [(N, 1) for N in (*range(10), *range(20, 26))]
    assert sums.served() == sorted([(N, 0) for N in range(30)] + filled)
    assert sums.sweep("audit", stored=True).verdict == "passed"


@sqlite_only
@pytest.mark.parametrize(
    ("edit", "kept"),
    [
        ({"parameters": {"N": range(5, 25), "K": range(1, 9)}}, 15 * 2),
        ({"parameters": {"N": range(20), "K": range(3)}, "allowed": lambda N, K: N % 2}, 30),
        ({"parameters": {"N": range(20)}}, 0),
        ({"rows": range(1, 3), "cols": range(1, 3)}, 0),
    ],
    ids=["moved", "thinned", "fewer parameters", "now a grid"],
)
def test_what_an_edit_takes_away_is_set_aside_and_comes_back_with_the_rollback(sums, edit, kept):
    original = {"parameters": {"N": range(20), "K": range(3)}}
    sums.edit(**original)
    digest = sums.sweep().digest
    sums.edit(**edit)
    assert sums.stored().unreplayed == 60
    report = sums.sweep("audit", stored=True)
    assert (report.expected, report.verdict) == (kept, "passed" if kept else "incomplete")
    assert (sums.stored().served, sums.stored().stale, sums.stored().failed) == (kept, 0, 0)
    sums.edit(**original)
    assert (sums.sweep().digest, sums.solved) == (digest, [])


@sqlite_only
@pytest.mark.parametrize(("K", "kept"), [(range(1, 9), 3), (range(4), 0)])
def test_a_grids_results_are_never_replayed_as_another_instances(sums, K, kept):
    grid = {"rows": range(2, 3), "cols": range(2, 3), "parameters": ("N", "K"), "picture": "none"}
    sums.edit(**grid, ranges=lambda N: {"K": range(1, 4)})
    sums.sweep()
    sums.edit(**grid, ranges=lambda N: {"K": K})
    sums.sweep("audit", stored=True)
    assert (sums.stored().served, sums.stored().failed) == (kept, 0)
    assert (sums.sweep().verdict, len(sums.solved)) == ("passed", len(K) - kept)


@sqlite_only
def test_a_slow_solver_commits_often_and_its_rest_is_shared_out(sums, monkeypatch):
    monkeypatch.setattr(pipeline, "_TURN_SECONDS", 0.01)
    sums.edit(lambda N: time.sleep(0.004) or [N], parameters={"N": range(60)})
    job_id = sums.start()
    sums.run(sums.claim(job_id))
    assert sums.shards(job_id) == ["done", "pending", "pending"]
    assert 0 < sums.job(job_id).done == len(sums.served()) < 10

    sums.do(jobs.cancel, job_id)
    sums.submitter.retry(sums.job(job_id))
    report = sums.run_all(job_id)
    assert (report.verdict, report.reused, sorted(sums.solved)) == ("passed", 0, sums.served())
    assert (sums.job(job_id).done, sums.job(job_id).cost_done) == (60, sums.job(job_id).cost)


@sqlite_only
def test_a_turn_reads_a_bounded_part_of_what_a_thin_range_reaches_through(sums, monkeypatch):
    monkeypatch.setattr(pipeline, "_BLOCK_INSTANCES", 64)
    sums.edit(parameters={"N": range(40), "K": range(20)})
    sums.sweep(where={"K": (1, 19)})
    monkeypatch.setattr("workers.kinds.sweep.turns._TURN_BYTES", 10_000)
    job_id = sums.start(where={"K": (0, 0)})
    assert (sums.run_all(job_id).verdict, len(sums.served())) == ("passed", 800)
    assert len(sums.shards(job_id)) > 3
    for fields, expected in (({"stored": True}, 800), ({"where": {"K": (3, 4)}}, 80)):
        report = sums.sweep("audit", **fields)
        assert (report.verdict, report.expected) == ("passed", expected)


@sqlite_only
def test_a_submission_neither_draws_nor_walks(sums):
    asked = []
    sums.edit(parameters={"N": range(10**7)}, allowed=lambda N: asked.append(N) or N < 0)
    sampled, walked = sums.start(sample=50), sums.start()
    assert (sums.solved, asked, sums.job(sampled).total, sums.job(walked).total) == ([], [], 0, 0)

    sums.edit(parameters={"N": range(10**18)})
    job_id = sums.submitter.submit("solve", sums.puzzle, {}, jobs.JobOptions("key"))
    assert sums.run_all(job_id).expected == 3000
    assert sums.submitter.submit("solve", sums.puzzle, {}, jobs.JobOptions("key")) == job_id
    with pytest.raises(LimitExceeded, match="GRIDPROOF_MAX_"):
        sums.start(all=True)


@sqlite_only
def test_a_job_that_is_heading_past_its_bytes_stops_early(sums, monkeypatch):
    sums.settings = sums.settings.model_copy(update={"max_store_bytes": 100_000})
    sums.submitter = Submitter(sums.database, sums.settings)
    monkeypatch.setattr(planning, "_SHARD_COST", 1)
    sums.edit(lambda N: [N**3 % 999_983, N - N**3 % 999_983], parameters={"N": range(10**6)})
    with pytest.raises(LimitExceeded, match="GRIDPROOF_MAX_STORE_BYTES"):
        sums.sweep()
    assert len(sums.solved) < 10_000


bounds = st.tuples(st.integers(0, 11), st.integers(0, 6)).map(lambda b: (b[0], min(11, sum(b))))
wheres = st.fixed_dictionaries({}, optional={"A": bounds, "B": bounds})


@sqlite_only
def test_a_check_that_uses_up_its_certificate_does_not_pass_the_next_one(sums):
    claim = Impossible({"divisors": [5]})

    def check(certificate, N):
        while certificate["divisors"]:
            if N % certificate["divisors"].pop():
                return False
        return True

    sums.edit(parameters={"N": range(10)}, solve=lambda N: claim, check_certificate=check)
    report = sums.sweep()
    assert (report.impossible, report.failed) == (2, 8)


@sqlite_only
def test_after_an_edit_an_assertion_is_served_only_if_the_solver_repeats_it(sums):
    trusting = {"parameters": {"N": range(10)}, "trust_impossible": True}
    sums.edit(**trusting, solve=lambda N: Impossible() if N < 4 else [N])
    assert sums.sweep().asserted == 4

    sums.edit(**trusting, solve=lambda N: Impossible() if N < 1 else [N])
    report = sums.sweep("audit", stored=True)
    assert (report.verdict, report.asserted, report.unproven) == ("incomplete", 1, 3)
    assert sums.served() == [(N,) for N in (0, *range(4, 10))]
    assert (sums.sweep().solved, len(sums.served())) == (9, 10)


@sqlite_only
def test_a_single_answer_may_lie_outside_a_grids_standard_sizes(sums):
    sums.edit(rows=range(1, 3), cols=range(1, 3), numbers_per_move=1)
    assert sums.sweep(instance={"R": 7, "C": 4}).verdict == "passed"
    assert sums.served(R=(7, 7), C=(4, 4)) == [(7, 4)]


class Operations(RuleBasedStateMachine):
    """`self.held` is every instance that has been solved, and not deleted or damaged since."""

    def __init__(self, sums):
        super().__init__()
        self.sums, self.held, self.gap = sums, set(), 3
        for table in (schema.blocks, schema.jobs):
            sums.execute(delete(table))
        self.edit(3)

    def instances(self, where):
        return set(self.sums.puzzle.space.addresses(where))

    @rule(gap=st.integers(2, 4))
    def edit(self, gap):
        parameters = dict.fromkeys("AB", range(12))
        self.sums.edit(parameters=parameters, allowed=lambda A, B: (A + 2 * B) % gap != 0)
        self.sums.sweep("audit", stored=True)

    @rule(where=wheres, force=st.booleans())
    def solve(self, where, force):
        try:
            report = self.sums.sweep(where=where, force=force)
        except InvalidInput:
            assert not self.instances(where)
            return
        assert (report.verdict, report.expected) == ("passed", len(self.instances(where)))
        assert force or self.held.isdisjoint(self.sums.solved)
        self.held |= {*self.sums.solved}
        assert self.sums.sweep("audit", where=where).digest == report.digest

    @rule(where=wheres)
    def delete(self, where):
        space = self.sums.puzzle.space
        storing.delete_results(self.sums.database, "sums", lambda m: m.matching(space, where))
        self.held = {a for a in self.held if space.instance_at(a) not in Domain(None, where)}

    @rule(pick=st.integers(0, 99), mend=st.booleans())
    def damage(self, pick, mend):
        if entries := list(blocks.index(self.sums.database.read, "sums")):
            key, members, *_ = entries[pick % len(entries)]
            self.sums.execute(update(schema.blocks).filter_by(key=key).values(payload=b"junk"))
            self.held -= {*members}
            assert self.sums.sweep("audit", stored=True).verdict == "failed"
            if mend:
                self.sums.sweep(damaged=True)
                self.held |= {*self.sums.solved}
                assert self.sums.stored().damaged_blocks == 0

    @invariant()
    def exactly_what_was_solved_is_served_from_blocks_that_do_not_overlap(self):
        sums, expected = self.sums, self.held & self.instances({})
        assert (sums.served(), sums.stored().served) == (sorted(expected), len(expected))
        spans = [entry.members.span for entry in blocks.index(sums.database.read, "sums")]
        assert all(before[1] < after[0] for before, after in itertools.pairwise(spans))
        for A, B in sorted(self.instances({"A": (5, 5)})):
            try:
                found = lookup.look_up(sums.database, sums.puzzle, {"A": A, "B": B})
                assert found["answer"].tolist() == ([A + B] if (A + B) % 5 else [])
            except NotComputed:
                assert (A, B) not in expected


@sqlite_only
def test_any_sequence_of_operations_loses_nothing(sums, monkeypatch):
    monkeypatch.setattr(pipeline, "_FIRST_INSTANCES", 7)
    monkeypatch.setattr(pipeline, "_BLOCK_INSTANCES", 16)
    monkeypatch.setattr("db.generation.CACHE_TRUST_SECONDS", 0)
    monkeypatch.setattr(storing, "CACHE_TRUST_SECONDS", 0)
    budget = hypothesis.settings(max_examples=10, stateful_step_count=12)
    run_state_machine_as_test(lambda: Operations(sums), settings=budget)
