"""Open the database, bringing its schema up to date first."""

import math
import secrets
from pathlib import Path

from sqlalchemy import Connection, func, insert, inspect, select, text

from db.connection.database import Database
from db.errors import NewerStore, StoreRefused
from db.schema import metadata, store
from gridproof import __version__
from gridproof.errors import excerpt
from gridproof.settings.model import Settings

_SCRIPTS = Path(__file__).with_name("migrations")
#: The last migration. Reading it from the files' names spares most starts the import of Alembic.
HEAD = max(script.name[:4] for script in _SCRIPTS.glob("versions/[0-9]*.py"))
_ADVISORY_LOCK = int.from_bytes(b"gridprf")
_FIRST_TABLES = {"alembic_version", "store", "blocks", "jobs", "shards"}


def open_database(settings: Settings) -> Database:
    database = Database(settings)
    try:
        with database.read() as connection:
            current = _revision(connection) == HEAD
        if not current:
            # Alembic takes no lock. On SQLite the transaction is one; PostgreSQL needs its own.
            with database.write(timeout=math.inf) as connection:
                if database.file is None:
                    connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
                _upgrade(connection)
    except BaseException:
        database.close()
        raise
    return database


def _revision(connection: Connection) -> str | None:
    """None for a database that has none of our tables yet."""
    tables = set(inspect(connection).get_table_names())
    if not tables.issuperset(_FIRST_TABLES):
        if taken := tables & {"alembic_version", *metadata.tables}:
            raise StoreRefused(
                f"This database holds another application's table {min(taken)!r}. "
                "Give gridproof a database or a schema of its own."
            )
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _upgrade(connection: Connection) -> None:
    revision = _revision(connection)
    if revision == HEAD:  # Another process got here first.
        return

    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    if revision is None:
        metadata.create_all(connection)
        connection.execute(insert(store).values(id=1, generation=0, identity=secrets.token_hex(8)))
        command.stamp(config, HEAD)
        return
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if revision not in known:
        raise NewerStore(
            f"This database was written by a newer release (schema {excerpt(revision)}; "
            f"gridproof {__version__} knows up to {HEAD!r}). Upgrade gridproof to open it."
        )
    command.upgrade(config, HEAD)
