import pytest

from gridproof import registry
from gridproof.domain import Domain
from tests.support.api import Api
from tests.support.plugins import put_on_path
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


@pytest.fixture
def domain_of(monkeypatch, tmp_path):
    def make(text, where=None):
        put_on_path(monkeypatch, tmp_path, text)
        name = next(name for name in registry.ids() if f'id="{name}"' in text)
        return Domain.select(registry.get(name), where or {})

    return make
