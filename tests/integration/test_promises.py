"""Whatever is done to a store, "passed" is true and nothing verified is lost."""

import contextlib

import hypothesis
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import delete, update

from db import schema
from db.errors import Conflict
from db.queue import jobs
from db.results import blocks, lookup
from db.results.addressing import key_of
from gridproof import registry
from gridproof.errors import Interrupted, NotComputed
from gridproof.space import Run
from tests.support import releases
from tests.support.releases import FORGES_A_PROOF, ORIGINAL, TOO_STRICT, WRONG, release
from tests.support.store import PADS, Store
from workers.kinds.sweep import planning
from workers.queue.submission import start_over

ROWS = (3, 4)
RANGE = {"R": ROWS, "C": (6, 6)}
RUNS = [Run((R, 6), 0, 6 * R) for R in ROWS]
DAMAGE = [{"payload": b"junk"}, {"solved": 0}, {"checksum": b""}]


@pytest.fixture
def store(database, settings, monkeypatch):
    monkeypatch.setattr(planning, "_SHARD_COST", 1)  # a shard for each size
    monkeypatch.setitem(registry.BUILTIN, PADS.id, release())
    releases.install(monkeypatch)
    return Store(database, settings)


def served(store, run):
    """The block's validator, and what a lookup gives for each instance that it serves."""
    puzzle, found = registry.get(PADS.id), {}
    block = store.do(blocks.get_many, PADS.id, [key := key_of((*run.group, 0))]).get(key)
    if block and block.is_intact() and block.has_validator_of(puzzle):
        opened = lookup.Opened(block, block.instances(), block.contents())
        for number, params in enumerate(puzzle.space.instances(run)):
            with contextlib.suppress(NotComputed):
                found[number] = lookup.result_at(opened, number, puzzle, params)
    return block and block.validator_version, found


class Operations(RuleBasedStateMachine):
    def __init__(self, store):
        super().__init__()
        self.store, self.jobs = store, []
        self.answered = {
            run.group[0]: set() for run in RUNS
        }  # instances that had a valid answer served
        self.damaged_under = set()  # jobs that cannot know of damage behind their backs
        for table in (schema.blocks, schema.jobs):
            store.execute(delete(table))
        registry.BUILTIN[PADS.id] = release()

    def open_jobs(self):
        return [job for job in map(self.store.job, self.jobs) if job.state in schema.OPEN_JOB]

    @rule(
        job=st.sampled_from([("solve", {}), ("solve", {"force": True}), ("audit", {})]),
        shards=st.integers(0, 2),
    )
    def submit(self, job, shards):
        kind, flags = job
        self.jobs.append(self.store.submitter.submit(kind, registry.get(PADS.id), RANGE | flags))
        for number in range(shards):
            self.run_shard(self.jobs[-1], number)

    @rule(pick=st.integers(0, 9), number=st.integers(0, 1))
    def work(self, pick, number):
        if waiting := self.open_jobs():
            self.run_shard(waiting[pick % len(waiting)].id, number)

    def run_shard(self, job_id, number):
        # A job that has started over keeps its earlier shards, as skipped ones.
        live = [n for n, state in enumerate(self.store.shards(job_id)) if state != "skipped"]
        if claim := self.store.claim(job_id, live[number % len(live)]):
            self.store.run(claim)
            job = self.store.job(job_id)
            if (job.state, job.verdict) == (
                "succeeded",
                "passed",
            ) and job_id not in self.damaged_under:
                assert [len(served(self.store, run)[1]) for run in RUNS] == [18, 24]

    @rule(R=st.sampled_from(ROWS), harm=st.sampled_from(DAMAGE))
    def damage(self, R, harm):
        self.store.execute(update(schema.blocks).filter_by(key=key_of((R, 6, 0))).values(harm))
        self.answered[R].clear()
        self.damaged_under.update(self.jobs)

    @rule(solver=st.integers(ORIGINAL, FORGES_A_PROOF), validator=st.integers(1, TOO_STRICT))
    def deploy(self, solver, validator):
        registry.BUILTIN[PADS.id] = puzzle = release(solver, validator)
        for job in self.open_jobs():
            if not jobs.has_versions(job, puzzle):
                self.store.do(start_over, job, puzzle)

    @precondition(lambda self: self.jobs)
    @rule(pick=st.integers(0, 9), cancel=st.booleans())
    def cancel_or_retry(self, pick, cancel):
        job = self.store.job(self.jobs[pick % len(self.jobs)])
        with contextlib.suppress(Conflict):
            if cancel:
                self.store.do(jobs.cancel, job.id)
            else:
                self.store.submitter.retry(job)

    @invariant()
    def what_is_served_is_valid_and_stays_served(self):
        validator = registry.get(PADS.id).validator_version
        for run in RUNS:
            replayed_by, found = served(self.store, run)
            answers = {number: result for number, result in found.items() if result["solvable"]}
            for result in answers.values():
                assert PADS.validate(result["answer"].tolist(), **result["params"]).valid
            lost = self.answered[run.group[0]] - answers.keys()
            if validator == TOO_STRICT:
                lost.discard(releases.UNLUCKY)
            assert not lost or replayed_by != validator
            self.answered[run.group[0]] |= answers.keys()


def test_any_sequence_of_operations_keeps_the_promises(store):
    budget = hypothesis.settings(max_examples=12, stateful_step_count=25)
    run_state_machine_as_test(lambda: Operations(store), settings=budget)


def test_a_retry_starts_over_if_the_jobs_blocks_were_withheld_meanwhile(store):
    def run_all(kind, puzzle):
        registry.BUILTIN[PADS.id] = puzzle
        return store.run_all(store.submitter.submit(kind, puzzle, RANGE))

    job_id = store.submitter.submit("solve", release(), RANGE)
    store.run(store.claim(job_id))
    store.do(jobs.cancel, job_id)
    run_all("audit", release(validator=2))
    registry.BUILTIN[PADS.id] = release()
    store.submitter.retry(store.job(job_id))
    assert store.run_all(job_id).verdict == "passed"
    assert len(served(store, RUNS[0])[1]) == 18


def test_a_commit_never_replaces_a_block_that_it_has_not_seen(store, monkeypatch):
    registry.BUILTIN[PADS.id] = release(WRONG)
    slow = store.claim(store.submitter.submit("solve", release(WRONG), RANGE))
    read = blocks.get_many

    def read_and_be_overtaken(*arguments):
        monkeypatch.setattr(blocks, "get_many", read)
        registry.BUILTIN[PADS.id] = release()
        store.run_all(store.submitter.submit("solve", release(), RANGE))
        return {}

    monkeypatch.setattr(blocks, "get_many", read_and_be_overtaken)
    with pytest.raises(Interrupted):
        store.run(slow)
    assert len(served(store, RUNS[0])[1]) == 18
