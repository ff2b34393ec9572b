"""What managed databases, poolers and laptops do to a connection."""

import math
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from db.connection import postgresql
from db.connection.database import Database
from db.errors import StoreRefused, StoreTimeout, StoreUnavailable
from db.migrate import open_database
from gridproof.errors import InvalidInput
from gridproof.settings.model import Settings
from tests.support.relay import Relay
from tests.support.servers import PASSWORD, PgBouncer, Postgres, free_port, via
from tests.support.waiting import eventually


def opened(url):
    return open_database(Settings(database_url=url))


def name_of(url):
    return url.rpartition("/")[2]


def read(database, query="SELECT generation FROM store", **options):
    with database.read(**options) as connection:
        return connection.scalar(text(query))


def write(database, query="UPDATE store SET generation = generation + 1 RETURNING 1", **options):
    with database.write(**options) as connection:
        return connection.scalar(text(query))


def works(use, database):
    try:
        use(database)
    except StoreUnavailable:
        return False
    return True


def test_a_silent_server_is_given_up_and_then_found_again(postgres):
    with Relay(postgres) as relay, opened(via(relay, postgres.new_database())) as database:
        with pytest.raises(StoreTimeout, match="no answer"), database.write(0.5) as connection:  # noqa: PT012
            connection.execute(text("UPDATE store SET generation = 7"))
            relay.go_silent()
        with pytest.raises(StoreTimeout):
            read(database)
        with pytest.raises(StoreUnavailable) as refusal:
            read(database)
        assert refusal.type is StoreUnavailable  # it did not wait for a timeout of its own
        relay.resume()
        eventually(lambda: works(write, database))
        assert read(database) == 1


def test_a_long_statement_needs_a_longer_timeout(postgres, monkeypatch):
    with opened(postgres.new_database()) as database:
        monkeypatch.setattr(postgresql, "_STATEMENT_SECONDS", 0.1)
        slow = "SELECT 1 FROM pg_sleep(0.5)"
        assert write(database, slow, timeout=math.inf) == read(database, slow, timeout=60) == 1
        with pytest.raises(StoreTimeout):
            read(database, slow)


def test_a_held_lock_stops_writers_but_not_readers(settings, database):
    with open_database(settings) as other, other.write() as holder:
        holder.execute(text("UPDATE store SET generation = 7"))
        with pytest.raises(StoreTimeout, match="lock"):
            write(database, timeout=1)
        assert read(database) == 0
    eventually(lambda: works(write, database))
    assert read(database) == 8


def test_a_read_only_database_serves_reads_and_recovers(postgres):
    url = postgres.new_database()
    opened(url).close()
    postgres.execute(f"ALTER DATABASE {name_of(url)} SET default_transaction_read_only = on")
    with opened(url) as database:
        with pytest.raises(StoreUnavailable, match="read-only") as raised:
            write(database)
        assert raised.type is not StoreRefused
        assert read(database) == 0
        postgres.execute(f"ALTER DATABASE {name_of(url)} RESET default_transaction_read_only")
        assert not works(write, database)  # a session keeps its default, so it must be replaced
        assert write(database) == 1


def test_nothing_is_left_in_a_poolers_sessions(postgres):
    with PgBouncer(postgres, 2) as pooler, opened(via(pooler, postgres.new_database())) as database:
        with ThreadPoolExecutor(4) as threads:
            assert sum(threads.map(write, [database] * 60)) == read(database) == 60
        for _ in range(2):
            assert read(database, "SELECT count(*) FROM pg_prepared_statements") == 0
            assert read(database, "SELECT count(*) FROM pg_settings WHERE source = 'session'") == 0


def test_writers_wait_for_each_other_whatever_the_default_isolation(postgres):
    url = postgres.new_database()
    level = "default_transaction_isolation = 'repeatable read'"
    postgres.execute(f"ALTER DATABASE {name_of(url)} SET {level}")
    with opened(url) as database, ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(write, [database] * 60)) == read(database) == 60


def test_other_encodings(postgres):
    with opened(postgres.new_database("ENCODING SQL_ASCII TEMPLATE template0")) as database:
        assert write(database, "UPDATE store SET identity = '5×5 ✓' RETURNING identity") == "5×5 ✓"
    with opened(postgres.new_database("ENCODING LATIN1 TEMPLATE template0")) as database:
        assert read(database, "SELECT '5×5'") == "5×5"
        with pytest.raises(InvalidInput, match="encoding cannot hold"):
            read(database, "SELECT '✓'")


def test_of_several_hosts_the_writable_one_is_used(postgres):
    with Postgres() as standby:
        standby.become_read_only()
        down, query = f"127.0.0.1:{free_port()}", "SELECT inet_server_port()"
        for hosts, port in (([standby, postgres], postgres.port), ([standby], standby.port)):
            listed = ",".join([down, *(f"127.0.0.1:{host.port}" for host in hosts)])
            url = f"postgresql://gridproof:{PASSWORD}@{listed}/postgres"
            with Database(Settings(database_url=url)) as database:
                assert read(database, query) == port


def test_a_silent_host_is_passed_over(postgres):
    with Relay(postgres) as relay:
        relay.go_silent()
        hosts = f"127.0.0.1:{relay.port},127.0.0.1:{postgres.port}"
        url = f"postgresql://gridproof:{PASSWORD}@{hosts}/postgres"
        with Database(Settings(database_url=url)) as database, database.read() as connection:
            assert connection.connection.driver_connection.info.port == postgres.port
        relay.resume()


def test_missing_privileges_get_one_sentence(postgres):
    postgres.execute("CREATE ROLE guest LOGIN PASSWORD 'hunter2'")
    url = postgres.new_database()
    as_guest = url.replace(f"gridproof:{PASSWORD}", "guest:hunter2")
    with pytest.raises(StoreRefused, match=r"lacks a privilege.*schema public\.$"):
        opened(as_guest)
    opened(url).close()
    with pytest.raises(StoreRefused, match=r"lacks a privilege.*table alembic_version\.$"):
        opened(as_guest)


@pytest.mark.parametrize(
    ("typed", "mistyped", "hint"),
    [
        ("/postgres", "/postgres?ssl=true", "does not support SSL"),
        ("/postgres", "/postgres?sslmode=sure", "invalid sslmode"),
        ("/postgres", "/postgres?connect_timeout=soon", "connect_timeout"),
        ("/postgres", "/postgres?hunter2=1", "that libpq knows"),
        ("/postgres", "/missing", "does not exist"),
        (PASSWORD, "hunter2%2F#?x", "authentication failed"),
        (PASSWORD, "hunter2/x", "/ as %2F"),
        (PASSWORD, "a@hunter2", "write @ as %40"),
        (PASSWORD, "a@hunter2/x", "write @ as %40"),
        (PASSWORD, "a@hunter2?x", "write @ as %40"),
        (f"{PASSWORD}@", "hunter2", "must look like"),
        (f":{PASSWORD}", "/x:hunter2", "must look like"),
    ],
)
def test_a_mistyped_url_gets_one_sentence(postgres, typed, mistyped, hint):
    with pytest.raises((StoreRefused, InvalidInput), match=hint) as raised:
        opened(postgres.url("postgres").replace(typed, mistyped))
    assert "hunter2" not in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("rest", "name"),
    [
        ("me%40az:p%40%2F@h/d", "host=h dbname=d"),
        ("[::1]:1,b:2?ssl=true", "host=::1,b port=1,2"),
        ("/d?host=/run/pg&password=hunter2", "host=/run/pg dbname=d"),
    ],
)
def test_a_database_is_named_without_its_password(rest, name):
    with Database(Settings(database_url=f"postgres://{rest}")) as database:  # it does not connect
        assert database.name == f"PostgreSQL {name}"


def test_a_new_sqlite_file_is_private_wherever_it_is(tmp_path):
    with opened(f"sqlite:///{tmp_path}/store.db") as database:
        assert database.file.stat().st_mode & 0o777 == 0o600


def test_a_copy_of_a_store_has_another_identity(settings, postgres, tmp_path):
    with open_database(settings) as first, open_database(settings) as again:
        identity = first.identity()
        assert again.identity() == identity
    if settings.database_url:
        url = postgres.new_database(f"TEMPLATE {name_of(settings.database_url.get_secret_value())}")
    else:
        url = f"sqlite:///{shutil.copy(first.file, tmp_path / 'copy.db')}"
    with opened(url) as copy:
        assert copy.identity() != identity


def test_a_deleted_or_replaced_file_is_noticed(tmp_path):
    settings = Settings(home=tmp_path / "home")
    with open_database(settings) as database:
        assert read(database) == 0
        shutil.rmtree(settings.home)
        for use in (read, write, Database.require_room):
            with pytest.raises(StoreUnavailable, match="was deleted"):
                use(database)
        open_database(settings).close()
        with pytest.raises(StoreUnavailable, match="was replaced"):
            read(database)


def test_an_old_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StoreRefused, match=r"needs 3\.35"):
        open_database(Settings(home=tmp_path))
