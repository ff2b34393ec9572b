"""Which shards are published, how many at a time, and for which workers."""

import contextlib

import pytest

from db.queue import fleet
from workers.kinds.table import KINDS
from workers.queue import status
from workers.queue.dispatch import Dispatcher
from workers.runtime.broker import Broker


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
    reason = status.obstacle(store.job(job_id), store.do(fleet.alive), None)
    assert reason.code == "version_mismatch"
    assert (
        "needs lilypads with solver 1 and validator 1, but the workers have solver 2"
        in reason.message
    )


def test_a_plug_ins_single_answers_keep_to_its_share_of_the_workers(store, dispatcher, monkeypatch):
    monkeypatch.setattr(KINDS["solve"], "queue", lambda _: "gridproof.plug-in")
    singles = [store.single(R) for R in (7, 8, 9)]
    for worker in "ab":
        store.check_in(worker, queues=["gridproof.plug-in"])
    dispatcher.dispatch()
    assert [store.shards(job_id) for job_id in singles] == [["published"], ["pending"], ["pending"]]
