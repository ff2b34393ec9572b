import contextlib
import gc
import os
import signal
import tempfile

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from xdist.scheduler import LoadScopeScheduling

from db.migrate import open_database
from gridproof.settings.model import Settings
from tests.support.forking import ForkServer
from tests.support.servers import Postgres, Redis
from tests.support.stack import Stack
from tests.support.templates import new_empty_store, put_empty_store

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")

# No test may reach the store or the server that the developer has configured.
for name in list(os.environ):
    if name.startswith("GRIDPROOF_") and not name.startswith("GRIDPROOF_TEST_"):
        del os.environ[name]

# Otherwise each new process would compile every module that has been edited since `make`.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# A shell's background jobs ignore Ctrl-C, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

BOTH_STACKS = ["embedded", "servers"]

# The longest go first, so that no process is left working alone at the end.
_FOLDERS = ["dashboard", "release", "acceptance", "integration"]


class _ByFile(LoadScopeScheduling):
    """Tests that share a stack go to one process: those of a file, and all of the dashboard's."""

    def _split_scope(self, nodeid):
        return "dashboard" if nodeid.startswith("tests/dashboard/") else nodeid.partition("::")[0]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return _ByFile(config, log)


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(_FOLDERS)}
    items.sort(key=lambda item: places.get(item.path.parent.name, len(places)))


def pytest_collection_finish():
    """All that has been imported stays, so the collector need not keep going through it."""
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(scope="session", autouse=True)
def _fork_server():
    # The path of a socket must be short, and pytest's own temporary folders are not.
    with tempfile.TemporaryDirectory() as folder, ForkServer(folder):
        yield


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@contextlib.contextmanager
def _stack(request, folder):
    if request.param == "embedded":
        with Stack(folder) as stack:
            yield stack
        return
    url = new_empty_store(request.getfixturevalue("postgres"))
    with Redis() as redis, Stack(folder, database_url=url, broker_url=redis.url) as stack:
        stack.redis = redis
        yield stack


@pytest.fixture
def embedded(tmp_path):
    """An empty home with SQLite for database and broker. Nothing is running yet."""
    with Stack(tmp_path) as stack:
        yield stack


@pytest.fixture(params=BOTH_STACKS)
def stack(request, tmp_path):
    """The same, once embedded and once on PostgreSQL and Redis."""
    with _stack(request, tmp_path) as stack:
        yield stack


@pytest.fixture(scope="module", params=BOTH_STACKS)
def shared_stack(request, tmp_path_factory):
    """The same, shared by the tests of a module."""
    with _stack(request, tmp_path_factory.mktemp("shared")) as stack:
        yield stack


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    """The database that they name has no tables yet, unless the test also asks for `database`."""
    is_migrated, url = "database" in request.fixturenames, None
    if request.param == "postgresql":
        postgres = request.getfixturevalue("postgres")
        url = new_empty_store(postgres) if is_migrated else postgres.new_database()
    settings = Settings(home=tmp_path, database_url=url)
    if is_migrated:
        put_empty_store(settings)
    return settings


@pytest.fixture
def database(settings):
    with open_database(settings) as database:
        yield database
