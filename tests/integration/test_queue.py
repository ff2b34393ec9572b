"""Every transition, called directly on both databases, with backdated rows instead of sleeps."""

import contextlib
import dataclasses
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, text, update

from db import schema
from db.errors import Conflict, JobNotFound, LeaseLost
from db.queue import admission, fleet, jobs, shards
from gridproof.errors import LimitExceeded
from tests.support.store import PADS
from tests.support.waiting import eventually
from workers.kinds.base import Product
from workers.kinds.sweep import planning
from workers.kinds.table import KINDS
from workers.queue import recovery
from workers.queue.scheduler import Scheduler
from workers.queue.submission import start_over


def await_a_blocked_statement(store):
    eventually(lambda: store.execute(text("SELECT 1 FROM pg_locks WHERE NOT granted")), every=0.01)


def test_a_job_succeeds_with_its_last_shard(store):
    job_id = store.submit()
    store.run(store.claim(job_id))
    partial = store.report(job_id)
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
    store.recover()
    assert store.shards(job_id)[0] == "running"


def test_a_lease_that_is_renewed_after_recovery_looked_is_left_alone(store, monkeypatch):
    job_id = store.submit()
    claim, look = store.claim(job_id), shards.expired_leases

    def look_and_renew(connection):
        found = look(connection)
        store.do(shards.renew, claim, 60)
        return found

    monkeypatch.setattr(shards, "expired_leases", look_and_renew)
    store.expire_and_recover()
    assert (store.shards(job_id)[0], store.shards(job_id, "failures")[0]) == ("running", 0)


def test_a_clock_that_is_set_back_strands_no_shard_and_revives_no_worker(store):
    job_id = store.submit()
    store.claim(job_id)
    store.do(shards.publish, job_id, 1, patience=5)
    store.check_in("dead")
    for table, end in ((schema.shards, "deadline"), (schema.workers, "alive_until")):
        store.execute(
            update(table).values({name: table.c[name] + 3600 for name in ("renewed_at", end)})
        )
    store.recover()
    assert store.shards(job_id)[:2] == ["pending"] * 2
    assert store.do(fleet.alive) == []


def test_after_a_suspend_the_scheduler_lets_workers_renew_first(store):
    job_id, scheduler = store.submit(), Scheduler(store.database, store.settings)
    store.claim(job_id)
    scheduler._recover()
    store.execute(update(schema.shards).values(deadline=0))
    scheduler._last_recovery -= 3600
    scheduler._recover()
    assert store.shards(job_id)[0] == "running"
    scheduler._grace_until = 0
    scheduler._recover()
    assert store.shards(job_id)[0] == "pending"


def test_pauses_are_no_failures_but_do_not_go_on_for_ever(store):
    job_id, pauses = store.submit(), 0
    while claim := store.claim(job_id):
        store.expire_and_recover()
        store.do(shards.uncount_failure, claim)
        pauses += 1
    assert pauses == shards.MAX_INTERRUPTIONS + store.settings.max_attempts
    assert store.job(job_id).state == "failed"


def test_handing_back_is_bounded_unless_the_work_gets_on(store):
    job_id = store.submit()
    for progressed in (True, False):
        for _ in range(shards.MAX_INTERRUPTIONS):
            assert store.job(job_id).state != "failed"
            claim = store.claim(job_id)
            store.do(shards.confirm, claim, progressed)
            store.do(shards.hand_back, claim, "interrupted", "The cause.")
            if store.job(job_id).state == "failed":
                break
        assert (store.job(job_id).state == "failed") == (not progressed)
    assert store.job(job_id).error.endswith("20 times without progress. The cause.")


def test_a_shard_may_give_way_or_settle_the_job(store, monkeypatch):
    def run(attempt):
        covered, settles = turns.pop(0)
        findings = KINDS["solve"].findings_model()
        ((first, _),), shard = attempt.claim.shard.work, attempt.claim.shard
        split = planning.divided(shard, covered, [(*first[:-1], first[-1] + covered)])
        return Product(findings, split=split, skip_later=settles)

    turns = [(10, False), (5, True)]
    monkeypatch.setattr(KINDS["solve"], "run", run)
    job_id = store.submit(R=(5, 6))
    store.run(store.claim(job_id))
    rest = store.claim(job_id, 1)
    assert (rest.number, store.job(job_id).done) == (0, 10)
    assert rest.shard.work == [[[5, 5, 10], [5, 5, 24]]]
    store.run(rest)
    assert store.shards(job_id) == ["done", "done", "skipped", "skipped"]
    job = store.job(job_id)
    assert (job.state, job.done, job.verdict) == ("succeeded", 15, "incomplete")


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

    store.do(admission.retry, job_id, 10)
    assert store.shards(job_id)[:3] == ["pending", "done", "pending"]
    assert (store.run_all(job_id).solved, store.job(job_id).error) == (225, None)


def test_cancel_racing_with_recovery_and_commit_never_revives_the_job(store):
    def commit(claim):
        with contextlib.suppress(LeaseLost):
            store.run(claim)

    for _ in range(5):
        job_id = store.submit(force=True)
        claims = [store.claim(job_id, number) for number in range(3)]
        store.execute(update(schema.shards).values(deadline=0))
        with ThreadPoolExecutor(3) as pool:
            racers = [
                pool.submit(store.recover),
                pool.submit(commit, claims[2]),
                pool.submit(store.do, jobs.cancel, job_id),
            ]
        assert [racer.exception() for racer in racers] == [None] * 3
        store.expire_and_recover()
        assert store.job(job_id).state == "cancelled"
        assert set(store.shards(job_id)) <= {"stopped", "done"}
        assert store.job(job_id).done == 35 * store.shards(job_id).count("done")


@pytest.mark.parametrize("settings", ["postgresql"], indirect=True)
def test_a_cancel_waits_for_a_claim_under_way_and_ends_its_attempt(store):
    job_id = store.submit()
    shard_id = store.shards(job_id, "id")[0]
    with ThreadPoolExecutor(1) as pool, store.database.write() as connection:
        claim = shards.claim(connection, shard_id, "worker", 60)
        cancelling = pool.submit(store.do, jobs.cancel, job_id)
        await_a_blocked_statement(store)
    cancelling.result()
    assert store.execute(select(schema.attempts.c.outcome)) == ["stopped"]
    store.do(admission.retry, job_id, 10)
    with pytest.raises(LeaseLost):
        store.run(claim)
    assert store.job(job_id).state == "queued"


@pytest.mark.parametrize("settings", ["postgresql"], indirect=True)
def test_a_retry_does_not_deadlock_with_the_end_of_a_forced_job(store):
    job_id = store.submit(force=True)
    with ThreadPoolExecutor(1) as pool, store.database.write() as connection:
        jobs.get(connection, job_id, lock=True)
        retrying = pool.submit(store.do, admission.retry, job_id, 10)
        await_a_blocked_statement(store)
        jobs.cancel(connection, job_id)
    assert retrying.result()


def test_a_declined_claim_counts_as_no_attempt(store):
    job_id = store.submit()
    store.do(shards.decline, store.claim(job_id))
    assert store.execute(select(schema.attempts.c.number)) == []
    assert (store.job(job_id).state, store.claim(job_id).attempt) == ("queued", 1)


def test_an_attempt_from_before_a_cancel_cannot_commit_after_the_retry(store):
    job_id = store.submit()
    old = store.claim(job_id)
    store.do(jobs.cancel, job_id)
    store.do(admission.retry, job_id, 10)
    with pytest.raises(LeaseLost):
        store.run(old)


def test_a_finished_job_can_be_neither_cancelled_nor_retried(store):
    job_id = store.submit(R=(5, 5))
    store.run_all(job_id)
    with pytest.raises(Conflict):
        store.do(jobs.cancel, job_id)
    with pytest.raises(Conflict):
        store.do(admission.retry, job_id, 10)


def test_a_job_starts_over_once_no_worker_and_no_api_has_its_versions(store):
    job_id, newer = store.submit(), dataclasses.replace(PADS, validator_version=2)
    store.run(store.claim(job_id))
    late = store.claim(job_id, 1)

    def started_over(*apis):
        store.execute(update(schema.jobs).values(versions_seen_at=0))
        for puzzle in apis:
            recovery.restart_outdated(store.database, [puzzle])
        return store.job(job_id).validator_version == 2

    store.check_in("a")
    store.check_in("b", validator_version=2)
    assert not started_over(newer)
    store.do(fleet.remove, "a")
    assert not started_over(PADS, newer)
    assert started_over(newer)
    assert (store.job(job_id).done, store.report(job_id).verdict) == (0, "incomplete")
    assert sorted(store.shards(job_id)) == ["pending"] + ["skipped"] * 6
    with pytest.raises(LeaseLost):
        store.run(late)


def test_a_job_that_starts_over_is_held_to_the_limits_again(store):
    job = store.job(store.submit())
    store.do(start_over, job, PADS)
    store.settings = store.settings.model_copy(update={"max_steps": 10})
    with pytest.raises(LimitExceeded, match="GRIDPROOF_MAX_STEPS"):
        store.run_all(job.id)


def test_a_lost_message_is_noticed_soon_unless_workers_are_busy(store):
    job_id = store.submit()
    store.do(shards.publish, job_id, 2, patience=60)
    claim = store.claim(job_id)
    store.execute(update(schema.shards).values(renewed_at=schema.shards.c.renewed_at - 2))
    assert not recovery.requeue_unclaimed(store.database)
    store.run(claim)
    assert recovery.requeue_unclaimed(store.database)
    assert store.shards(job_id)[:2] == ["done", "pending"]


def test_a_restart_does_not_wait_for_the_lease_of_a_worker_that_is_dead_here(store):
    job_id = store.submit()
    store.check_in("worker")
    store.claim(job_id)
    recovery.requeue_from_predecessors(store.database, store.settings)
    assert store.shards(job_id)[0] == "running"
    with subprocess.Popen(["true"]) as ended:
        store.execute(update(schema.workers).values(pid=ended.pid))
    recovery.requeue_from_predecessors(store.database, store.settings)
    assert store.shards(job_id)[0] == "pending"


def test_an_attempt_that_outlives_its_deleted_job_has_lost_its_lease(store):
    job_id = store.submit()
    claim = store.claim(job_id)
    store.do(jobs.cancel, job_id)
    store.do(jobs.remove, job_id)
    with pytest.raises(LeaseLost):
        store.do(shards.fail, claim, "error", "Its blocks have no job.", 5)


def test_a_job_that_stores_more_than_was_estimated_is_stopped(store):
    job_id = store.submit()
    store.settings = store.settings.model_copy(update={"max_store_bytes": 10})
    with pytest.raises(LimitExceeded, match="GRIDPROOF_MAX_STORE_BYTES"):
        store.run(store.claim(job_id))
    assert store.blocks() == 0


def test_pruning_keeps_answers_the_reports_behind_them_and_open_jobs(store):
    superseded = store.submit(R=(5, 5))
    store.run_all(superseded)
    backing = store.submit(R=(5, 5), force=True)
    store.run_all(backing)
    store.execute(update(schema.jobs).values(finished_at=1))
    recent = store.submit(R=(5, 5))
    store.run_all(recent)
    still_open = store.submit(R=(6, 6))

    store.do(jobs.prune, keep_days=30)
    assert {job.id for job in store.do(jobs.newest)} == {backing, recent, still_open}
    assert (store.blocks(), store.shards(superseded)) == (1, [])
    with pytest.raises(JobNotFound):
        store.job(superseded)
