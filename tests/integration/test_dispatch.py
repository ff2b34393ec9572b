"""Which shards are published, how many at a time, and for which workers."""

import contextlib

import pytest
from sqlalchemy import select, update

from db import schema
from db.queue import fleet, jobs, shards
from workers.kinds.queues import queue_for
from workers.kinds.table import KINDS
from workers.queue import status
from workers.queue.broker import Broker
from workers.queue.dispatch import Dispatcher


@pytest.fixture
def dispatcher(database, settings):
    with contextlib.closing(Broker(settings)) as broker:
        yield Dispatcher(database, broker, 10)


def test_dispatch_keeps_few_in_flight_lets_single_answers_pass_and_republishes(store, dispatcher):
    job_id = store.submit()
    dispatcher.dispatch()
    assert "published" not in store.shards(job_id)  # there is no worker yet

    store.check_in("worker")
    for _ in range(2):
        dispatcher.dispatch()
        assert store.shards(job_id) == ["published"] * 2 + ["pending"] * 4

    single = store.single()
    dispatcher.dispatch()
    assert store.shards(single) == ["published"]

    store.expire_and_recover()
    assert store.shards(job_id) == ["pending"] * 6


def test_dispatch_waits_for_a_worker_with_the_jobs_versions(store, dispatcher):
    job_id = store.submit()
    store.check_in("newer", solver_version=2)
    dispatcher.dispatch()
    assert "published" not in store.shards(job_id)
    reason = store.do(status.views, [store.job(job_id)], None)[0].waiting
    assert reason.code == "version_mismatch"
    assert (
        "needs lilypads with solver 1 and validator 1, but the workers have solver 2"
        in reason.message
    )


def test_a_plug_ins_single_answers_keep_to_its_share_of_the_workers(store, dispatcher, monkeypatch):
    monkeypatch.setattr(KINDS["solve"], "queue", lambda _: queue_for("plug-in"))
    singles = [store.single(R) for R in (7, 8, 9)]
    for worker in "ab":
        store.check_in(worker, queues=["gridproof.plug-in"])
    dispatcher.dispatch()
    assert [store.shards(job_id) for job_id in singles] == [["published"], ["pending"], ["pending"]]


@pytest.mark.parametrize("queue", ["lilypads", "plug-in"])  # two shards in flight, or one
def test_one_submitters_many_jobs_do_not_starve_anothers(store, dispatcher, monkeypatch, queue):
    monkeypatch.setattr(KINDS["solve"], "queue", lambda _: queue_for(queue))
    store.check_in("worker", queues=[queue_for(queue).name])
    for _ in range(10):
        store.submit(R=(5, 5), submitted_by="many")
    dispatcher.dispatch()
    single, served = store.submit(submitted_by="one"), []
    while store.job(single).state != "succeeded":
        published = select(schema.shards.c.id).filter_by(state="published")
        oldest = store.execute(published.order_by(schema.shards.c.renewed_at))[0]
        claim = store.do(shards.claim, oldest, "worker", 60)
        store.run(claim)
        served.append(claim.job.submitted_by)
        dispatcher.dispatch()
    assert served[-12:] == ["many", "one"] * 6
    assert len(served) <= 13


def test_a_pause_lets_running_shards_finish_and_starts_no_others(store, dispatcher):
    job_id = store.submit()
    store.check_in("worker")
    dispatcher.dispatch()
    running = store.claim(job_id)
    store.do(fleet.pause)
    store.run(running)
    dispatcher.dispatch()
    assert store.claim(job_id, 1) is None  # its message was sent before the pause
    assert store.shards(job_id) == ["done"] + ["pending"] * 5
    assert store.do(status.views, [store.job(job_id)], None)[0].waiting.code == "paused"

    store.execute(update(schema.jobs).values(updated_at=1))
    assert (store.do(jobs.seconds_without_progress), store.do(jobs.stalled, 20)) == (0, [])
    store.do(fleet.resume)
    assert store.do(jobs.seconds_without_progress) < 20
    assert store.do(jobs.stalled, 20) == []
    dispatcher.dispatch()
    assert store.shards(job_id)[1:3] == ["published"] * 2
