"""Every transition, called directly on both databases, with backdated rows instead of sleeps."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, update

from db import fleet, jobs, pruning, schema, shards
from db.errors import Conflict, JobNotFound, LeaseLost, TooManyJobs
from db.jobs import JobOptions
from gridproof import registry
from workers.kinds.sweep import planning
from workers.queue import recovery, running
from workers.queue.dispatch import dispatch
from workers.queue.names import BUILTIN_QUEUE
from workers.queue.reporting import report_of
from workers.queue.submission import Submitter
from workers.runtime.broker import Broker

PADS = registry.get("lilypads")


class Store:
    def __init__(self, database, settings):
        self.database, self.settings = database, settings
        self.submitter = Submitter(database, settings)

    def do(self, function, *arguments, **options):
        with self.database.write() as connection:
            return function(connection, *arguments, **options)

    def execute(self, statement):
        with self.database.write() as connection:
            result = connection.execute(statement)
            return result.scalars().all() if result.returns_rows else None

    def submit(self, R=(5, 10), force=False):
        return self.submitter.submit("solve", PADS, {"R": R, "C": (5, 5), "force": force})

    def single(self):
        return self.submitter.submit("solve", PADS, {"R": (9, 9), "C": (9, 9), "block": 0})

    def shards(self, job_id, column="state"):
        query = select(schema.shards.c[column]).where(schema.shards.c.job_id == job_id)
        return self.execute(query.order_by(schema.shards.c.number))

    def claim(self, job_id, number=0):
        shard_id = self.shards(job_id, "id")[number]
        with self.database.write() as connection:
            job = shards.job_of_claimable(connection, shard_id)
            return job and shards.claim(connection, job, shard_id, "worker", 60)

    def run(self, claim):
        running.run(self.database, self.settings, claim, checkpoint=lambda: None)

    def run_all(self, job_id):
        for number in range(len(self.shards(job_id))):
            if claim := self.claim(job_id, number):
                self.run(claim)
        return report_of(self.do(jobs.get, job_id, findings=True))

    def job(self, job_id):
        return self.do(jobs.get, job_id)

    def check_in(self, worker, queues=(BUILTIN_QUEUE,), **newer):
        versions = {PADS.id: jobs.versions_of(PADS) | newer}
        self.do(fleet.check_in, worker, 60, state="ready", queues=queues, versions=versions)

    def expire_and_recover(self):
        self.execute(update(schema.shards).values(deadline=0))
        recovery.recover_overdue(self.database, self.settings)

    def blocks(self):
        return self.execute(select(func.count()).select_from(schema.blocks))[0]


@pytest.fixture
def store(database, settings, monkeypatch):
    monkeypatch.setattr(planning, "_SHARD_COST", 1)  # a shard for each size
    return Store(database, settings)


def test_a_job_succeeds_with_its_last_shard(store):
    job_id = store.submit()
    store.run(store.claim(job_id))
    partial = report_of(store.do(jobs.get, job_id, findings=True))
    assert (store.job(job_id).state, store.job(job_id).done) == ("running", 25)
    assert (partial.verdict, partial.solved, partial.missing) == ("incomplete", 25, 200)
    assert store.run_all(job_id).verdict == "passed"
    assert (store.job(job_id).state, store.job(job_id).done) == ("succeeded", 225)


def test_of_many_claims_on_one_shard_one_wins(store):
    job_id = store.submit()
    with ThreadPoolExecutor(6) as pool:
        claims = list(pool.map(lambda _: store.claim(job_id), range(6)))
    assert sum(claim is not None for claim in claims) == 1


def test_a_late_commit_stores_nothing_and_a_repeated_one_counts_once(store):
    job_id = store.submit()
    late = store.claim(job_id)
    store.expire_and_recover()
    current = store.claim(job_id)
    with pytest.raises(LeaseLost):
        store.run(late)
    assert (store.blocks(), store.job(job_id).done) == (0, 0)
    store.run(current)
    with pytest.raises(LeaseLost):
        store.run(current)
    assert (store.blocks(), store.job(job_id).done) == (1, 25)


def test_a_live_lease_is_left_alone(store):
    job_id = store.submit()
    claim = store.claim(job_id)
    store.execute(update(schema.shards).values(deadline=0))
    store.do(shards.renew, claim, 60)
    recovery.recover_overdue(store.database, store.settings)
    assert store.shards(job_id)[0] == "running"


def test_attempts_are_bounded_and_retry_goes_on_with_what_is_left(store):
    job_id = store.submit()
    store.run(store.claim(job_id, 1))
    for _ in range(store.settings.max_attempts):
        assert store.claim(job_id)
        store.expire_and_recover()
    job = store.job(job_id)
    assert (job.state, job.error_code) == ("failed", "worker_lost")
    assert "lease ran out" in job.error
    assert store.claim(job_id, 2) is None

    store.do(jobs.retry, job_id, 10)
    assert store.shards(job_id)[:3] == ["pending", "done", "pending"]
    assert (store.run_all(job_id).solved, store.job(job_id).error) == (225, None)


def test_cancel_racing_with_recovery_and_commit_never_revives_the_job(store):
    def commit(claim):
        with contextlib.suppress(LeaseLost):
            store.run(claim)

    for _ in range(10):
        job_id = store.submit(force=True)
        claims = [store.claim(job_id, number) for number in range(3)]
        store.execute(update(schema.shards).values(deadline=0))
        with ThreadPoolExecutor(3) as pool:
            racers = [
                pool.submit(recovery.recover_overdue, store.database, store.settings),
                pool.submit(commit, claims[2]),
                pool.submit(store.do, jobs.cancel, job_id),
            ]
        assert [racer.exception() for racer in racers] == [None] * 3
        store.expire_and_recover()
        assert store.job(job_id).state == "cancelled"
        assert set(store.shards(job_id)) <= {"stopped", "done"}
        assert store.job(job_id).done == 35 * store.shards(job_id).count("done")


def test_an_attempt_from_before_a_cancel_cannot_commit_after_the_retry(store):
    job_id = store.submit()
    old = store.claim(job_id)
    store.do(jobs.cancel, job_id)
    store.do(jobs.retry, job_id, 10)
    with pytest.raises(LeaseLost):
        store.run(old)


def test_a_finished_job_can_be_neither_cancelled_nor_retried(store):
    job_id = store.submit(R=(5, 5))
    store.run_all(job_id)
    with pytest.raises(Conflict):
        store.do(jobs.cancel, job_id)
    with pytest.raises(Conflict):
        store.do(jobs.retry, job_id, 10)


def test_racing_requests_respect_the_key_and_the_limit_on_open_jobs(store):
    submitter = Submitter(store.database, store.settings.model_copy(update={"max_open_jobs": 3}))

    def submit(key):
        with contextlib.suppress(TooManyJobs):
            return submitter.submit("solve", PADS, {"R": (5, 5), "C": (5, 5)}, JobOptions(key))

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(submit, ["same"] * 6))) == 1
        assert sum(job_id is not None for job_id in pool.map(submit, [None] * 6)) == 2
    single = {"R": (9, 9), "C": (9, 9), "block": 0}
    assert submitter.submit("solve", PADS, single) == store.single()


@pytest.fixture
def broker(settings):
    with contextlib.closing(Broker(settings)) as broker:
        yield broker


def test_dispatch_keeps_few_in_flight_lets_single_answers_pass_and_republishes(store, broker):
    job_id = store.submit()
    dispatch(store.database, broker, 10)
    assert "published" not in store.shards(job_id)  # there is no worker yet

    store.check_in("worker")
    for _ in range(2):
        dispatch(store.database, broker, 10)
        assert store.shards(job_id) == ["published"] * 2 + ["pending"] * 4

    single = store.single()
    dispatch(store.database, broker, 10)
    assert store.shards(single) == ["published"]

    store.expire_and_recover()
    assert store.shards(job_id) == ["pending"] * 6


def test_pruning_keeps_answers_the_reports_behind_them_and_open_jobs(store):
    superseded = store.submit(R=(5, 5))
    store.run_all(superseded)
    backing = store.submit(R=(5, 5), force=True)
    store.run_all(backing)
    store.execute(update(schema.jobs).values(finished_at=1))
    recent = store.submit(R=(5, 5))
    store.run_all(recent)
    still_open = store.submit(R=(6, 6))

    store.do(pruning.prune, keep_days=30)
    assert {job.id for job in store.do(jobs.newest)} == {backing, recent, still_open}
    assert (store.blocks(), store.shards(superseded)) == (1, [])
    with pytest.raises(JobNotFound):
        store.job(superseded)
