"""Empty stores, copied from one that is migrated once. Migrating takes longer than most tests."""

import functools
import secrets
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg

from db.migrate import open_database
from gridproof.settings.model import Settings


def put_empty_store(settings):
    """Give a home an empty SQLite store, unless it has a store already."""
    if settings.database_url is None and not (file := settings.home / "gridproof.db").exists():
        settings.make_home()
        file.touch(mode=0o600)
        file.write_bytes(_sqlite_template())
        with closing(sqlite3.connect(file)) as connection, connection:
            connection.execute(_new_identity())


def new_empty_store(postgres):
    """The URL of an empty store on that server."""
    url = postgres.new_database(f"TEMPLATE {_postgresql_template(postgres)}")
    with psycopg.connect(url) as connection:
        connection.execute(_new_identity())
    return url


def _new_identity():
    return f"UPDATE store SET identity = '{secrets.token_hex(8)}'"


@functools.cache
def _sqlite_template():
    with tempfile.TemporaryDirectory() as home:
        open_database(Settings(home=home)).close()
        return Path(home, "gridproof.db").read_bytes()


@functools.cache
def _postgresql_template(postgres):
    url = postgres.new_database()
    open_database(Settings(home=postgres.folder, database_url=url)).close()
    return url.rpartition("/")[2]
