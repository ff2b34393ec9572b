import pytest

from tests.support.store import Store
from workers.kinds.sweep import planning


@pytest.fixture
def store(database, settings, monkeypatch):
    monkeypatch.setattr(planning, "_SHARD_COST", 1)  # a shard for each size
    return Store(database, settings)
