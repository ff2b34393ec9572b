import contextlib
import io

import pytest
from pydantic import SecretStr
from sqlalchemy import insert, select, text, update

from db import copying, generation, schema
from db.errors import Conflict, DamagedBlock
from db.migrate import open_database
from db.queue import jobs
from db.queue.jobs import JobOptions
from db.results import blocks, lookup, storing
from db.results.addressing import key_of
from gridproof.errors import NotComputed
from tests.support.store import PADS, Store, sizes_sql, within


@pytest.fixture
def source(database, settings):
    """Something in every table, and a job that is half done."""
    hooked = settings.model_copy(update={"webhook_url": SecretStr("http://127.0.0.1/unused")})
    store = Store(database, hooked)
    store.run_all(store.submit())
    upload, options = io.BytesIO(b"R,C,r0,c0,answer\n1,1,0,0,0 0\n"), JobOptions(labels={"a": "é"})
    store.run_all(store.submitter.submit("grade", PADS, {}, options, upload))
    token = {"name": "ci", "digest": b"\0\1", "role": "read", "created_at": 0.1 + 0.2}
    store.execute(insert(schema.tokens).values(token))
    store.open_job = store.submit(R=(11, 12))
    store.claim(store.open_job)
    return store


@pytest.fixture
def target(settings, postgres, tmp_path):
    """The settings of an empty database of the other kind."""
    url = f"sqlite:///{tmp_path}/copy.db" if settings.database_url else postgres.new_database()
    return settings.model_copy(update={"database_url": SecretStr(url)})


def contents(database):
    tables = [t for t in schema.metadata.sorted_tables if t.name not in ("store", "workers")]
    with database.read() as connection:
        return {t.name: sorted(map(tuple, connection.execute(select(t))), key=str) for t in tables}


def copy(source, target, on_progress=lambda *_: None):
    return copying.copy_store(source.database, target, on_progress)


def test_a_copy_is_whole_and_goes_on_working(source, target):
    def die(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        copy(source, target, die)
    copied = copy(source, target)
    assert all(copied.rows.values())
    assert not copied.source_changed
    with pytest.raises(Conflict, match="not empty"):
        copy(source, target)

    with open_database(target) as database:
        assert contents(database) == contents(source.database)
        moved, identity = Store(database, target), select(schema.store.c.identity)
        assert moved.execute(identity) != source.execute(identity)
        moved.expire_and_recover()
        assert moved.run_all(source.open_job).verdict == "passed"
        assert moved.run_all(moved.submit(R=(13, 13))).verdict == "passed"


def test_a_source_in_use_is_copied_as_it_was_at_one_moment(source, target, monkeypatch):
    before, add = contents(source.database), copying._Tally.add

    def meanwhile(*_):
        source.do(jobs.cancel, source.open_job)

    def add_and_write(*arguments):
        meanwhile()
        add(*arguments)

    if source.database.file is None:  # SQLite makes writers wait while it is being read
        monkeypatch.setattr(copying._Tally, "add", add_and_write)
    assert copy(source, target, meanwhile).source_changed
    with open_database(target) as database:
        assert contents(database) == before


def test_a_copy_that_differs_is_not_kept(source, target, monkeypatch):
    def spoil(connection):
        connection.execute(
            update(schema.blocks).filter_by(key=key_of((7, 5, 0))).values(payload=b"spoilt")
        )

    monkeypatch.setattr(copying, "_continue_numbering", spoil)
    with pytest.raises(copying.CopyFailed, match="copy of blocks differs"):
        copy(source, target)
    with open_database(target) as database:
        assert not any(contents(database).values())


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_what_only_sqlite_can_hold(source, target):
    source.execute(update(schema.attempts).values(error="a\0b"))
    source.execute(text(f"UPDATE blocks SET payload = 'text' WHERE {sizes_sql((7, 5))}"))
    with pytest.raises(DamagedBlock, match="lilypads is damaged"):
        copy(source, target)
    storing.delete_results(source.database, PADS.id, within(R=(7, 7)))
    assert copy(source, target).rows["blocks"] == 5


def test_deleting_takes_exactly_the_range_and_frees_its_space(database, settings, monkeypatch):
    def is_stored(R, C):
        with contextlib.suppress(NotComputed):
            return lookup.look_up(database, PADS, {"R": R, "C": C, "r0": 0, "c0": 0})

    monkeypatch.setattr(blocks, "_KEYS_PER_STATEMENT", 7)
    store = Store(database, settings)
    store.run_all(store.submitter.submit("solve", PADS, {"R": (1, 20), "C": (1, 20)}))
    before = store.do(generation.current)

    assert storing.delete_results(database, "click-on-all") == 0
    assert storing.delete_results(database, PADS.id, within(R=(3, 10**30), C=(2, 20))) == 207 * 209
    assert [bool(is_stored(*size)) for size in [(2, 20), (20, 1), (3, 2), (20, 20)]] == [1, 1, 0, 0]
    assert store.do(generation.current) != before
    assert storing.compact(database) > 100_000
    assert store.run_all(store.submit()).verdict == "passed"
