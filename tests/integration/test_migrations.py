import subprocess
import sys
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

import db
from db import generation, migrate
from db.connection.database import Database
from db.errors import NewerStore, StoreRefused, StoreUnavailable
from db.schema import metadata
from gridproof.settings.model import Settings
from tests.release.store import BUSY_STORES, restore

MIGRATE_ON_CUE = """
import sys, alembic.command, sqlalchemy.dialects.postgresql, psycopg
from db.migrate import open_database
from gridproof.settings.model import Settings
print(flush=True)
sys.stdin.read()
open_database(Settings(home=sys.argv[1], database_url=sys.argv[2] or None))
"""


@pytest.mark.parametrize("name", ["sqlite", "postgresql"])
def test_the_migrations_lead_from_the_first_release_to_the_schema(name, embedded, request):
    restore(BUSY_STORES / f"1.0.0/{name}.gz", embedded, request)
    with embedded.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    scripts = ScriptDirectory(Path(db.__file__).with_name("migrations"))
    assert scripts.get_heads() == [migrate.HEAD]


def test_several_processes_migrate_an_empty_database_at_once(settings):
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", MIGRATE_ON_CUE, settings.home, url]
    racers = [subprocess.Popen(command, **pipes) for _ in range(3)]
    for racer in racers:
        with racer.stdout:
            racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    with migrate.open_database(settings) as database, database.read() as connection:
        assert generation.current(connection) == 0


def test_a_database_from_a_newer_release_is_refused(settings, database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(NewerStore, match=r"newer release.*9999.*Upgrade gridproof"):
        migrate.open_database(settings)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "gridproof.db").write_text("not a database " * 100)
    with pytest.raises(StoreUnavailable, match="not a database"):
        migrate.open_database(Settings(home=tmp_path))
    assert (tmp_path / "gridproof.db").read_text() == "not a database " * 100


def test_the_short_postgres_scheme_works_as_typed(postgres, tmp_path):
    url = postgres.new_database().replace("postgresql://", "postgres://")
    with migrate.open_database(Settings(home=tmp_path, database_url=url)) as database:
        assert database.file is None


@pytest.mark.parametrize(
    ("table", "revision"),
    [("alembic_version", "ae1027a6acf"), ("alembic_version", migrate.HEAD), ("jobs", "")],
)
def test_another_applications_database_is_named_and_left_alone(settings, table, revision):
    with Database(settings) as database:
        with database.write() as connection:
            connection.exec_driver_sql(
                f"CREATE TABLE {table} AS SELECT '{revision}' AS version_num"
            )
        with pytest.raises(StoreRefused, match=f"another application's table '{table}'"):
            migrate.open_database(settings)
        with database.read() as connection:
            assert inspect(connection).get_table_names() == [table]
