"""Which jobs the queue accepts: idempotency keys, and each submitter's limit on open jobs."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from db.errors import IdempotencyConflict, TooManyJobs
from db.queue import jobs
from db.queue.jobs import JobOptions
from tests.support.store import PADS
from workers.kinds.sweep import planning
from workers.queue.submission import Submitter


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


def test_a_key_belongs_to_its_sender(store):
    own = [
        store.submit((R, R), idempotency_key="k", submitted_by=by) for R, by in enumerate("ab", 1)
    ]
    operators = store.submit((1, 1), idempotency_key="k")
    assert len({*own, operators}) == 3
    assert store.submit((1, 1), idempotency_key="k", submitted_by="a") == own[0]
    with pytest.raises(IdempotencyConflict, match=own[1]):
        store.submit((1, 1), idempotency_key="k", submitted_by="b")


def test_one_submitter_cannot_fill_the_queue_for_others(store):
    store.submitter = Submitter(
        store.database, store.settings.model_copy(update={"max_open_jobs": 2})
    )
    cancelled = store.submit(submitted_by="greedy")
    store.do(jobs.cancel, cancelled)
    for submitter in ("greedy", "greedy", "other", None, None):
        store.submit(submitted_by=submitter)
    with pytest.raises(TooManyJobs):
        store.submit(submitted_by="greedy")
    with pytest.raises(TooManyJobs):
        store.submitter.retry(store.job(cancelled))


def test_a_full_queue_is_noticed_before_planning(store, monkeypatch):
    store.submit()
    monkeypatch.setattr(planning, "of_range", None)
    submitter = Submitter(store.database, store.settings.model_copy(update={"max_open_jobs": 1}))
    with pytest.raises(TooManyJobs):
        submitter.submit("solve", PADS, {})
