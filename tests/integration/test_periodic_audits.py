from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import TypeAdapter, ValidationError
from sqlalchemy import literal

from db.connection import sql
from db.queue import jobs
from gridproof.catalogue import Catalogue
from gridproof.errors import NotComputed
from services.api.inputs import IdempotencyKey
from tests.support.store import Store
from workers.queue.upkeep import submit_audits

HOUR = 3600


@pytest.fixture
def store(database, settings):
    return Store(database, settings)


@pytest.fixture
def audits_at(store, monkeypatch):
    """Let four processes look at once, at this time, and return all audits."""

    def at(seconds):
        monkeypatch.setattr(sql, "NOW", literal(seconds))
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: submit_audits(store.submitter, Catalogue(), HOUR), range(4)))
        return store.do(jobs.newest, kind=["audit"])

    return at


def test_what_is_stored_is_audited_once_a_period_and_never_piles_up(store, audits_at):
    with pytest.raises(NotComputed, match="Nothing is stored"):
        audits_at(0)
    store.run_all(store.submit(R=(2, 3)))

    (first,) = audits_at(10)
    assert (first.puzzle, first.labels) == ("lilypads", {"periodic": "true"})
    assert len(audits_at(5 * HOUR)) == 1
    report = store.run_all(first.id)
    assert (report.verdict, report.solved) == ("passed", 25)
    assert len(audits_at(HOUR - 1)) == 1
    assert len(audits_at(5 * HOUR)) == 2

    with pytest.raises(ValidationError):
        TypeAdapter(IdempotencyKey).validate_python(first.idempotency_key)
