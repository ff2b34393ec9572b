import pytest

from tests.support.api import Api
from tests.support.store import Store
from workers.kinds.sweep import planning


@pytest.fixture
def store(database, settings, monkeypatch):
    monkeypatch.setattr(planning, "_SHARD_COST", 1)  # a shard for each size
    return Store(database, settings)


@pytest.fixture
def api(tmp_path):
    """The API in this process, on an empty SQLite store and without a token."""
    with Api(tmp_path) as api:
        yield api


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def shared_api(request, tmp_path_factory):
    """The same, once on each database, and shared by the tests of a module."""
    url = request.getfixturevalue("postgres").new_database() if request.param != "sqlite" else None
    with Api(tmp_path_factory.mktemp("api"), database_url=url) as api:
        yield api
