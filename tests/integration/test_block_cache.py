"""A warm cache follows the store."""

import asyncio

import pytest
from sqlalchemy import delete

import gridproof
from db import schema
from db.queue import jobs
from gridproof.errors import NotComputed
from services.api.cache import BlockCache
from tests.support.store import PADS, Store
from workers.kinds.sweep import planning

PARAMS = {"R": 5, "C": 5, "r0": 3, "c0": 2}


@pytest.fixture
def store(database, settings):
    store = Store(database, settings)
    store.cache = BlockCache(database, 2**20)
    return store


def look_up(store, params=PARAMS):
    store.cache.recheck()
    return asyncio.run(store.cache.look_up(PADS, params))


@pytest.mark.parametrize(("R", "max_bytes"), [(5, 2**20), (300, 2**20), (5, 10)])
def test_cold_and_warm_lookups_agree_with_the_solver(store, R, max_bytes):
    store.cache, params = BlockCache(store.database, max_bytes), PARAMS | {"R": R}
    store.run_all(store.submit(R=(R, R)))
    answers = [look_up(store, params)["answer"].tolist() for _ in range(3)]
    assert answers == [gridproof.solve("lilypads", **params)] * 3


def test_after_a_forced_solve_the_new_job_is_named(store):
    for _ in range(2):
        job_id = store.run_all(store.submit(R=(5, 5), force=True)).job
        assert [look_up(store)["verification"]["job"] for _ in range(2)] == [job_id] * 2


def test_a_forced_solve_that_changes_nothing_empties_the_cache_only_at_its_end(store, monkeypatch):
    monkeypatch.setattr(planning, "_SHARD_COST", 1)  # a shard for each size
    first = store.run_all(store.submit()).job
    look_up(store)
    forced = store.submit(force=True)
    store.run(store.claim(forced))
    assert look_up(store)["verification"]["job"] == first

    store.do(jobs.cancel, forced)
    assert look_up(store)["verification"]["job"] == forced


def test_a_block_that_is_solved_again_after_a_restore_empties_the_cache(store):
    store.run_all(store.submit(R=(5, 5)))
    look_up(store)
    for table in (schema.blocks, schema.jobs):
        store.execute(delete(table))
    job_id = store.run_all(store.submit(R=(5, 5))).job
    assert look_up(store)["verification"]["job"] == job_id


def test_a_restore_to_before_a_block_was_stored_empties_the_cache(store):
    store.run_all(store.submit(R=(5, 5)))
    look_up(store)
    store.execute(delete(schema.blocks))  # as in a backup from before, of the same generation
    with pytest.raises(NotComputed):
        look_up(store)
